#pragma once

#include <string>
#include <string_view>

#include <optional>

#include "base/result.h"

namespace runlens {

// An absolute URL, less its user name, password and fragment.
struct Url {
  std::string scheme;  // In lower case.
  std::string host;    // In lower case. An IPv6 address keeps its brackets.
  std::string port;    // Empty if the URL names none.
  std::string path;
  std::string query;

  // The error does not repeat `text`, which can hold a password.
  static Result<Url> Parse(const std::string& text);

  // "host" or "host:port", as written.
  std::string Authority() const { return port.empty() ? host : host + ":" + port; }
  std::string PortOrDefault() const;
  bool is_http() const { return scheme == "http" || scheme == "https"; }
};

// The "USER:PASSWORD" of a URL, still escaped. Nothing if it has no "@" before its host.
std::optional<std::string_view> LoginIn(std::string_view url);

// Whether `url` is reached without a proxy: it is on loopback, or `no_proxy` lists it. As in Go programs, the list
// holds "*", domains, addresses and CIDR ranges, and an entry with a port matches that port alone.
bool BypassesProxy(const Url& url, std::string_view no_proxy);
// What HTTPS_PROXY, HTTP_PROXY and NO_PROXY, in either case, choose for `url`. Empty for none.
std::string ProxyFromEnvironment(const Url& url);

}  // namespace runlens
