#pragma once

#include <string>
#include <string_view>

namespace runlens {

// SHA-256, as bytes: what is kept in place of a token.
std::string Digest(std::string_view text);

}  // namespace runlens
