#pragma once

#include <string>
#include <string_view>
#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {

// What a store of logs or metrics said, bounded and safe to show.
inline std::string QuoteStore(std::string_view said) {
  constexpr std::size_t kMaxQuotedBytes = 300;
  return std::string(CutAtCharacter(MaskSecrets(Printable(Trim(said))), kMaxQuotedBytes));
}

}  // namespace runlens
