#pragma once

#include <string>
#include <string_view>

namespace runlens {

// Replaces what looks like a token, key or password with "***". For every log line that runlens quotes or stores.
// Errs towards masking, but leaves counts such as "max_tokens=4096" alone.
std::string MaskSecrets(std::string_view text);

}  // namespace runlens
