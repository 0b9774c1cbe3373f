#pragma once

#include <string>
#include <string_view>

#include "net/http_client.h"

namespace runlens {

// Where the nomad CLI goes without NOMAD_ADDR.
inline constexpr std::string_view kLocalNomadAgent = "http://127.0.0.1:4646";

// How to reach one Nomad agent.
struct NomadAccess {
  std::string base_url;
  std::string shown_address;  // Without credentials.
  std::string token;
  std::string basic_auth;  // "user:password"
  std::string region;
  std::string ns;  // Empty for all.
  HttpClientOptions http;
};

// `address` is http://, https:// or unix://. The rest is read from the variables that the nomad CLI reads.
Result<NomadAccess> FindNomadAccess(const std::string& address);

}  // namespace runlens
