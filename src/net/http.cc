#include "net/http.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text/strings.h"

namespace runlens {
namespace {

struct StatusRow {
  int status;
  Code code;
};

// In either direction the first match wins.
constexpr StatusRow kStatuses[] = {
    {400, Code::kInvalid},     {401, Code::kUnauthenticated}, {403, Code::kForbidden}, {404, Code::kNotFound},
    {409, Code::kAmbiguous},   {410, Code::kExpired},         {422, Code::kInvalid},   {429, Code::kRateLimited},
    {503, Code::kUnavailable}, {503, Code::kCancelled},
};

}  // namespace

std::string_view FindHeader(const Fields& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (EqualsIgnoringCase(key, name)) return value;
  }
  return {};
}

std::string EscapeUrl(std::string_view text) {
  // As they are, these two would move within the path.
  if (text == "." || text == "..") return text == "." ? "%2E" : "%2E%2E";
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || c == '-' || c == '.' || c == '_' || c == '~') {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

Result<std::string> UnescapeUrl(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      plain += text[at];
      continue;
    }
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned byte = 0;
    if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
      return Fail(Code::kInvalid, "\"%{}\" is not a URL escape", digits);
    }
    plain += static_cast<char>(byte);
    at += 2;
  }
  return plain;
}

std::string EncodeQuery(const Fields& parameters) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : parameters) pairs.push_back(EscapeUrl(name) + "=" + EscapeUrl(value));
  return Join(pairs, "&");
}

Result<Fields> ParseQuery(std::string_view query) {
  std::string spaced(query);
  std::ranges::replace(spaced, '+', ' ');
  Fields parameters;
  for (const std::string_view pair : Split(spaced, '&')) {
    if (pair.empty()) continue;
    Result<std::string> name = UnescapeUrl(Before(pair, "="));
    RETURN_IF_ERROR(name);
    Result<std::string> value = UnescapeUrl(After(pair, "="));
    if (!value) return Wrap(value.error(), "parameter {}", *name);
    parameters.emplace_back(*std::move(name), *std::move(value));
  }
  return parameters;
}

Code CodeOfStatus(int status) {
  const auto* row = std::ranges::find(kStatuses, status, &StatusRow::status);
  return row == std::end(kStatuses) ? Code::kUnavailable : row->code;
}

int StatusOfCode(Code code) {
  const auto* row = std::ranges::find(kStatuses, code, &StatusRow::code);
  return row == std::end(kStatuses) ? 500 : row->status;
}

}  // namespace runlens
