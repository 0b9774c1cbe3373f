#pragma once

#include <memory>

#include "sources/common/source.h"

namespace runlens {

// Stands in for a source that could not be opened, so that every answer says what it lacks and why.
std::unique_ptr<Source> MakeBrokenSource(System system, Error cause);

}  // namespace runlens
