#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "net/http_server.h"
#include "net/server/wire.h"
#include "net/server/worker_pool.h"

namespace runlens {

// One accepted socket, with or without TLS. Callbacks run later, on the I/O thread.
class Transport {
 public:
  using Done = std::function<void(bool ok, std::size_t bytes)>;

  virtual ~Transport() = default;
  virtual void Handshake(Done done) = 0;
  virtual void ReadSome(std::span<char> into, Done done) = 0;
  virtual void WriteSome(std::string_view bytes, Done done) = 0;
  virtual void EndOutput(Done done) = 0;
  // A reset tells the peer that what it got is not all.
  virtual void Close(bool reset) = 0;
  virtual std::string PeerAddress() const = 0;
  virtual std::optional<std::uint32_t> peer_user() const = 0;
  virtual std::vector<std::string> PeerChain() const = 0;
};

class Connection;

// What the connections of one server share. Only `post` and the constants are for other threads than the I/O thread.
struct ConnectionContext {
  static constexpr std::size_t kPollThreads = 4;

  const HttpHandler& handler;
  const ServerLimits limits;
  std::function<void(std::function<void()>)> post;  // To the I/O thread.
  std::function<void(const Connection*)> on_closed;
  // Apart, so that streams that wait for their source keep no request and no event waiting.
  WorkerPool answering{limits.workers};
  WorkerPool reading{limits.streams};
  WorkerPool polling{kPollThreads};
  std::size_t unanswered_requests = 0;
  std::size_t open_streams = 0;
};

// The requests of one client, answered one after another. Lives on the I/O thread.
// It goes on reading while it answers, which is how it learns that the client has gone.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Moment = std::chrono::steady_clock::time_point;

  Connection(ConnectionContext& context, std::unique_ptr<Transport> transport);

  void Start();
  // Acts on a deadline that has passed.
  void Tick(Moment now);
  // Cancels the request under way, and closes once it is answered.
  void Finish();
  void Close();
  // Since when it has been waiting for a request, if it is.
  std::optional<Moment> IdleSince() const;
  // Since when its client has taken nothing of a reply, if that is a second or more.
  std::optional<Moment> StalledSince() const;

 private:
  enum class State : std::uint8_t { kIdle, kReceiving, kWorking, kSending, kQuiet, kDraining, kClosed };

  // One request and its reply. While the state is kWorking, a worker has the request, the response and the piece.
  struct Exchange {
    std::stop_source stop;
    std::atomic<bool> woken = false;
    ServerRequest request;
    std::unique_ptr<RequestParser> parser;
    ServerResponse response;
    Result<std::string> piece;  // Of the body, or why a worker failed.
    Framing framing = Framing::kLength;
    bool streaming = false;
    bool heartbeat_due = false;
    Moment asked = std::chrono::steady_clock::now();
    Moment last_sent = asked;
  };

  void Enter(State state, std::optional<Duration> patience);
  void Receive();
  void OnReceived(bool ok, std::size_t bytes);
  void Parse();
  void Dispatch();
  std::function<void()> MakeWaker();
  void Refuse(int status, Code code, std::string message);
  void ReplaceWithRefusal(int status, const Error& error);
  void Respond();
  void Produce();
  void OnPiece();
  void EndStream();
  void ReleaseStream();
  void Send(std::string bytes);
  void SendRest();
  void AwaitRequest();
  // Runs `work` on `pool`, then `next` on the I/O thread unless the connection has closed.
  void Offload(WorkerPool& pool, std::function<void(Exchange&)> work, void (Connection::*next)());

  ConnectionContext* context_;
  std::unique_ptr<Transport> transport_;
  std::string peer_address_;
  std::vector<std::string> peer_certificates_;
  State state_ = State::kIdle;
  Moment entered_;
  Moment deadline_;
  bool receiving_ = false;
  bool input_ended_ = false;
  bool keep_alive_ = true;
  std::array<char, 4096> landing_{};
  std::string input_;
  std::string output_;
  std::size_t sent_ = 0;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace runlens
