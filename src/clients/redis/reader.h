#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "clients/redis/address.h"

namespace runlens {

// One connection, which can send nothing but AUTH, SELECT, SCAN and GET. No error holds the password.
// Not thread-safe, and of no more use once a call has failed.
class RedisReader {
 public:
  // `timeout` bounds the connecting, and each wait for a reply.
  static Result<RedisReader> Connect(const RedisAddress& address, Duration timeout, const std::stop_token& stop);

  RedisReader(RedisReader&& other) noexcept;
  RedisReader& operator=(RedisReader&& other) noexcept;
  ~RedisReader();

  // What follows `prefix` in each key that has it: sorted, and each once. `prefix` must hold no wildcard.
  Result<std::vector<std::string>> Scan(std::string_view prefix);

  // Hands over the value at `prefix` + each of `ids`, or an error for a key that holds no string.
  // A key that is gone is left out. The view dies when `on_value` returns.
  using OnValue = std::function<void(const std::string& id, const Result<std::string_view>& value)>;
  Result<void> Get(std::string_view prefix, std::span<const std::string> ids, const OnValue& on_value);

 private:
  class Connection;

  explicit RedisReader(std::unique_ptr<Connection> connection);

  std::unique_ptr<Connection> connection_;
};

}  // namespace runlens
