#pragma once

#include <string>
#include "base/time.h"

namespace runlens {

struct PrintedLine {
  Time at;
  std::string text;  // Raw: it can hold carriage returns and escape sequences.
};

}  // namespace runlens
