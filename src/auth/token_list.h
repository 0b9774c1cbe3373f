#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace runlens {

// The tokens of `--auth token:FILE`, kept only as digests.
class TokenList {
 public:
  static constexpr std::size_t kSafeLength = 16;

  // Each line is "TOKEN" or "NAME: TOKEN", and "#" starts a comment. An error names the line, and never quotes it.
  static Result<TokenList> Parse(std::string_view text);

  // Takes the same time wherever `token` differs from a listed one, and whichever it matches.
  std::optional<std::string> NameOf(std::string_view token) const;
  // Only a file's sole token can be shorter than kSafeLength.
  bool has_short_token() const { return short_line_ != 0; }

 private:
  struct Holder {
    std::string name;
    std::string digest;
  };

  Result<void> AddLine(std::string_view line, std::size_t number);

  std::vector<Holder> holders_;
  std::size_t short_line_ = 0;
};

}  // namespace runlens
