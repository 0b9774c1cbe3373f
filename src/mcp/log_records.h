#pragma once

#include <cstddef>

#include "base/json.h"

namespace runlens {

// Masks a private key that was printed over several `records`, which are newest first and can begin in its middle.
void MaskKeyLines(Json::Array& records);

// Cuts each message to `max_bytes`, so that one line cannot take a page. Returns how many it cut.
std::size_t CutLongMessages(Json::Array& records, std::size_t max_bytes);

}  // namespace runlens
