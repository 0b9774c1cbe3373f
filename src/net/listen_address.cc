#include "net/listen_address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <array>
#include <optional>

#include "base/text/strings.h"

namespace runlens {
namespace {

using AddressBytes = std::array<unsigned char, sizeof(in6_addr)>;

std::optional<AddressBytes> ParseIp(int family, std::string_view text) {
  AddressBytes bytes{};
  if (inet_pton(family, std::string(text).c_str(), bytes.data()) != 1) return std::nullopt;
  return bytes;
}

struct Authority {
  std::string_view host;
  std::optional<std::uint16_t> port;
};

std::optional<Authority> ParseAuthority(std::string_view text) {
  const bool bracketed = text.starts_with('[') && Contains(text, "]");
  const std::string_view host = bracketed ? Before(text.substr(1), "]") : Before(text, ":");
  const std::string_view rest = text.substr(host.size() + (bracketed ? 2 : 0));
  if (rest.empty()) return Authority{.host = host};
  const std::optional<std::int64_t> port = ParseInteger(rest.substr(1));
  if (!rest.starts_with(':') || !port || *port < 0 || *port > UINT16_MAX) return std::nullopt;
  return Authority{.host = host, .port = static_cast<std::uint16_t>(*port)};
}

}  // namespace

Result<ListenAddress> ParseListenAddress(std::string_view text) {
  const std::optional<Authority> authority = ParseAuthority(Trim(text));
  if (!authority || !authority->port) {
    return Fail(Code::kInvalid, "\"{}\" is not an address and a port, such as 127.0.0.1:7878 or [::1]:7878", text);
  }
  std::string_view ip = authority->host;
  if (ip.empty()) ip = "0.0.0.0";
  if (EqualsIgnoringCase(ip, "localhost")) ip = "127.0.0.1";
  if (!ParseIp(AF_INET, ip) && !ParseIp(AF_INET6, ip)) {
    return Fail(Code::kInvalid, "\"{}\" is neither an IP address nor localhost", ip);
  }
  return ListenAddress{.ip = std::string(ip), .port = *authority->port};
}

std::string FormatListenAddress(const ListenAddress& address) {
  if (Contains(address.ip, ":")) return fmt::format("[{}]:{}", address.ip, address.port);
  return fmt::format("{}:{}", address.ip, address.port);
}

bool IsLoopbackHost(std::string_view host) {
  if (const std::optional<AddressBytes> v4 = ParseIp(AF_INET, host)) return v4->front() == IN_LOOPBACKNET;
  return EqualsIgnoringCase(host, "localhost") || ParseIp(AF_INET6, host) == ParseIp(AF_INET6, "::1");
}

bool IsLoopbackAuthority(std::string_view authority) {
  const std::optional<Authority> parsed = ParseAuthority(authority);
  return parsed && IsLoopbackHost(parsed->host);
}

}  // namespace runlens
