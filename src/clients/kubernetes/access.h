#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "net/http_client.h"

namespace runlens {

// A program that prints credentials.
struct ExecPlugin {
  enum class Terminal : std::uint8_t { kNever, kIfAvailable, kAlways };

  std::string api_version;
  std::string command;
  std::vector<std::string> arguments;
  Fields environment;
  std::string install_hint;
  Terminal terminal = Terminal::kIfAvailable;
  std::string cluster_json;  // What it is told of the cluster. Empty for nothing.
};

// A secret that is given in place, or in a file that can change. The file wins.
struct Secret {
  std::string value;
  std::string file;

  bool is_set() const { return !value.empty() || !file.empty(); }
};

struct ClusterUser {
  std::string description;  // `user "ana"`
  Secret token;
  Secret certificate;
  Secret key;
  std::string basic_auth;  // "name:password"
  std::optional<ExecPlugin> plugin;
  std::string renewal_hint;  // How to get a new token.
};

// All that it takes to talk to one API server.
struct ClusterAccess {
  std::string description;  // `cluster "east"`
  std::string server;       // With its path prefix, and without a closing slash.
  std::string ns = "default";
  HttpClientOptions http;  // Without the client certificate, which is the user's.
  bool compress = true;
  ClusterUser user;
  Fields impersonation;  // Headers.
};

}  // namespace runlens
