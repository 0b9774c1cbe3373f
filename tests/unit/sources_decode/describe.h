#pragma once

#include <string>

#include "model/object.h"

namespace runlens::testing {

// Every field of an object that is not empty or zero, as `name=value`, so that tests can compare and search it.
// Of a time, only the minutes and seconds are shown.
std::string Describe(const Object& object);

}  // namespace runlens::testing
