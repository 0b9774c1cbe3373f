#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/secrets/secret_finders.h"

namespace runlens {

bool IsNeverSecret(std::string_view value) {
  static const LazyRE2 kStandIn = {
      R"(\**|\.+|-?\d+\.\d+(?:e-?\d+|[a-zA-Z%/]{0,4})|\d+[mun]?s|<[^<>]{1,40}>?|\[[A-Z]{3,8}\]?|\[|\{|%s|)"
      R"(\$[A-Z][A-Z_]*\d?|\$[({].*|\{\{.*|\{[a-z_.]+\}?|)"
      R"((?i:none|null|nil|true|false|yes|no|unset|undefined|required|missing|enabled|disabled|redacted)|)"
      R"(str|int|bool|bytes|Optional\[[\w.]+\]?|torch\.\w+)"};
  static const LazyRE2 kPath = {R"((?:~|\.\.?|/[\w.-]+|(?:file|s3|gs):/)/[\w./-]*)"};
  return RE2::FullMatch(value, *kStandIn) || (RE2::FullMatch(value, *kPath) && !LooksLikeBase64(value));
}

bool LooksGenerated(std::string_view value) {
  constexpr std::ptrdiff_t kLongRun = 16;
  while (!value.empty()) {
    const std::string_view run(value.begin(), std::ranges::find_if_not(value, absl::ascii_isalnum));
    const std::ptrdiff_t digits = std::ranges::count_if(run, absl::ascii_isdigit);
    if (std::ssize(run) >= kLongRun && digits >= 2 && digits < std::ssize(run)) return true;
    value.remove_prefix(std::min(run.size() + 1, value.size()));
  }
  return false;
}

// Two in five of its characters are capitals. A path has few, and a hexadecimal digest has only one case.
bool LooksLikeBase64(std::string_view value) {
  return value.size() >= 16 && std::ranges::count_if(value, absl::ascii_isupper) * 7 >= std::ssize(value) &&
         std::ranges::any_of(value, absl::ascii_islower) && value.find_first_of("._-") == std::string_view::npos;
}

bool LooksLikePassword(std::string_view value) {
  static const LazyRE2 kNameOrPairs = {R"([a-z0-9]+(?:_[a-z0-9]+)+|.*(?: |=[^=]).*)"};
  const auto has = [&](bool (*is_kind)(unsigned char)) { return std::ranges::any_of(value, is_kind); };
  const bool is_mixed = (has(absl::ascii_isalpha) && has(absl::ascii_isdigit)) ||
                        (has(absl::ascii_islower) && std::ranges::count_if(value, absl::ascii_isupper) >= 3);
  return value.size() >= 7 && is_mixed && !IsPlainWord(value) && !RE2::FullMatch(value, *kNameOrPairs);
}

bool IsPlainWord(std::string_view value) {
  static const LazyRE2 kWord = {"[A-Za-z][a-z]{0,15}(?:[A-Z][a-z]{2,15}){0,4}[.:]?"};
  return RE2::FullMatch(value, *kWord);
}

}  // namespace runlens
