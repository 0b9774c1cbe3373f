#pragma once

#include <cstddef>

#include "base/json/json.h"

namespace runlens {

// A private key can take several of `records`, which are newest first, so they are masked together.
Json::Array WithSecretsMasked(Json::Array records);

// Cuts each message to `max_bytes`, so that one line cannot take a page. Returns how many it cut.
std::size_t CutLongMessages(Json::Array& records, std::size_t max_bytes);

}  // namespace runlens
