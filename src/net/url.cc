#include "net/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text/strings.h"

namespace runlens {
namespace {

struct Address {
  std::array<unsigned char, 16> bytes{};
  std::int64_t bits = 0;
};

std::optional<Address> ParseAddress(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::string terminated(text);
  Address address;
  if (inet_pton(AF_INET, terminated.c_str(), address.bytes.data()) == 1) address.bits = 32;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) address.bits = 128;
  return address.bits == 0 ? std::nullopt : std::optional(address);
}

// `range` is an address, with or without a prefix length.
bool IsInRange(const Address& address, std::string_view range) {
  const std::optional<Address> base = ParseAddress(Before(range, "/"));
  if (!base || base->bits != address.bits) return false;
  const std::int64_t prefix = Contains(range, "/") ? ParseInteger(After(range, "/")).value_or(-1) : base->bits;
  if (prefix < 0 || prefix > base->bits) return false;
  for (std::int64_t bit = 0; bit < prefix; ++bit) {
    if (((address.bytes.at(bit / 8) ^ base->bytes.at(bit / 8)) & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool MatchesEntry(const Url& url, std::string_view entry) {
  if (entry == "*") return true;
  const std::optional<Address> address = ParseAddress(url.host);
  if (address && IsInRange(*address, entry)) return true;
  if (const std::string port = ":" + url.PortOrDefault(); entry.ends_with(port)) entry.remove_suffix(port.size());
  if (address) return IsInRange(*address, entry);
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  if (entry.starts_with('.')) return url.host.ends_with(entry);
  return !entry.empty() && (url.host == entry || url.host.ends_with("." + std::string(entry)));
}

std::string EitherCase(const char* name) {
  const std::string value = Environment(name);
  return value.empty() ? Environment(ToLower(name).c_str()) : value;
}

}  // namespace

Result<Url> Url::Parse(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (text.find('\0') != std::string::npos) return Fail(Code::kInvalid, "not a valid URL");
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (code != CURLUE_OK) return Fail(Code::kInvalid, "not a valid URL ({})", ToLower(curl_url_strerror(code)));
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, 0);
    std::string copy = value == nullptr ? "" : value;
    curl_free(value);
    return copy;
  };
  return Url{.scheme = ToLower(part(CURLUPART_SCHEME)),
             .host = ToLower(part(CURLUPART_HOST)),
             .port = part(CURLUPART_PORT),
             .path = part(CURLUPART_PATH),
             .query = part(CURLUPART_QUERY)};
}

std::string Url::PortOrDefault() const {
  if (!port.empty()) return port;
  if (scheme.starts_with("socks")) return "1080";
  return scheme == "https" ? "443" : "80";
}

std::optional<std::string_view> LoginIn(std::string_view url) {
  const std::string_view authority = Before(After(url, "://"), "/");
  const std::size_t at = authority.rfind('@');
  return at == std::string_view::npos ? std::nullopt : std::optional(authority.substr(0, at));
}

bool BypassesProxy(const Url& url, std::string_view no_proxy) {
  const std::string entries = "localhost,127.0.0.0/8,::1," + ToLower(no_proxy);
  return std::ranges::any_of(Split(entries, ','),
                             [&](std::string_view entry) { return MatchesEntry(url, Trim(entry)); });
}

std::string ProxyFromEnvironment(const Url& url) {
  if (BypassesProxy(url, EitherCase("NO_PROXY"))) return "";
  return EitherCase(url.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY");
}

}  // namespace runlens
