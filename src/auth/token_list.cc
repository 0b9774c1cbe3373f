#include "auth/token_list.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "auth/digest.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

std::string_view WithoutQuotes(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

Result<TokenList> TokenList::Parse(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  TokenList list;
  std::size_t number = 0;
  for (const std::string_view whole : Split(spaced, Contains(text, "\n") ? '\n' : '\r')) {
    const std::string_view line = Trim(Before(whole, " #"));
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    if (const Result<void> added = list.AddLine(line, number); !added) return Wrap(added.error(), "line {}", number);
  }
  if (list.holders_.empty()) return Fail(Code::kInvalid, "it holds no token; `openssl rand -hex 32` makes one");
  // Among other lines, a short word is more likely a heading or a name, and would let in whoever guessed it.
  if (list.has_short_token() && list.holders_.size() > 1) {
    return Fail(Code::kInvalid, "line {}: a token needs {} characters or more; a comment starts with #",
                list.short_line_, kSafeLength);
  }
  return list;
}

Result<void> TokenList::AddLine(std::string_view line, std::size_t number) {
  const bool is_named = Contains(line, ": ");
  const std::string_view name = is_named ? WithoutQuotes(Trim(Before(line, ": "))) : "";
  const std::string_view token = WithoutQuotes(is_named ? Trim(After(line, ": ")) : line);
  if (token.empty() || Contains(token, " ") || token.ends_with(':') || (is_named && name.empty())) {
    return Fail(Code::kInvalid, R"(it must be "TOKEN" or "NAME: TOKEN"; a comment starts with #)");
  }
  if (std::ranges::any_of(token, [](unsigned char c) { return c < '!' || c > '~'; })) {
    return Fail(Code::kInvalid, "the token holds a character that is not printable ASCII");
  }
  if (NameOf(token)) return Fail(Code::kInvalid, "an earlier line has the same token");
  if (token.size() < kSafeLength && short_line_ == 0) short_line_ = number;
  holders_.push_back({is_named ? std::string(name) : fmt::format("token-{}", holders_.size() + 1), Digest(token)});
  return {};
}

std::optional<std::string> TokenList::NameOf(std::string_view token) const {
  const std::string digest = Digest(token);
  const Holder* found = nullptr;
  for (const Holder& holder : holders_) {
    if (CRYPTO_memcmp(holder.digest.data(), digest.data(), digest.size()) == 0) found = &holder;
  }
  return found == nullptr ? std::nullopt : std::optional(found->name);
}

}  // namespace runlens
