#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace runlens {

struct RedisAddress {
  std::string host;  // An IPv6 address has no brackets.
  int port = 6379;
  std::int64_t database = 0;
  std::string user;
  std::string password;

  // redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]. The error repeats no part of `url`.
  static Result<RedisAddress> Parse(std::string_view url);

  // Without the user and the password.
  std::string ToString() const;
};

}  // namespace runlens
