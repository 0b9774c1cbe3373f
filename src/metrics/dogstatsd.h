#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "metrics/datagrams.h"

namespace runlens {

struct Delivery {
  std::int64_t sent = 0;  // Messages. Nothing is acknowledged, so over UDP they may still be lost.
  std::int64_t dropped = 0;
  Result<void> outcome;

  std::vector<std::string> problems() const {
    return outcome ? std::vector<std::string>() : std::vector{outcome.error().message};
  }
};

// A DogStatsD server. It connects afresh for each batch, so that it follows an Agent that restarts or moves.
// Thread-safe.
class Dogstatsd {
 public:
  // "udp://HOST[:PORT]", or a path after "unix://", "unixgram://" or "unixstream://". Contacts nothing.
  static Result<Dogstatsd> Create(const std::string& address);

  Datagrams NewBatch() const;
  // Drops the rest of `batch` once the server refuses it, has taken nothing for a second, or is so slow that it would
  // put off the next scrape. UDP has no flow control, so there a large batch is spread over as much as `spread`.
  Delivery Send(const Datagrams& batch, Duration spread, const std::stop_token& stop) const;

 private:
  enum class Transport : std::uint8_t { kUdp, kUnixEither, kUnixDatagram, kUnixStream };
  class Connection;

  Dogstatsd() = default;
  Result<void> Connect(Connection& connection) const;

  std::string address_;
  Transport transport_ = Transport::kUdp;
  std::string place_;  // A host or a path.
  std::string port_;
};

}  // namespace runlens
