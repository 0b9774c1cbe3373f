#pragma once

#include <span>
#include <string>
#include <string_view>

namespace runlens {

// Replaces what looks like a token, key or password with "***". For every message and log line that runlens
// quotes, stores or sends, and before any cut. Errs towards masking, but leaves "max_tokens=4096" alone.
// Takes linear time, and changes nothing in its own result.
std::string MaskSecrets(std::string_view text);

// The same for one container's lines, oldest first, and so for a private key that spans several. They can begin or
// end in its middle.
void MaskSecretsInLines(std::span<std::string> lines);

}  // namespace runlens
