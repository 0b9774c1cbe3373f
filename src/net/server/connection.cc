#include "net/server/connection.h"

#include <exception>
#include <utility>

#include "base/notice.h"

namespace runlens {
namespace {

constexpr std::string_view kHeartbeat = ": heartbeat\n\n";
// Closing with unread input resets the connection, which can destroy a refusal before the client has read it.
constexpr Duration kDrainTime = 2s;

Result<std::string> NextPiece(const ServerResponse& response) {
  if (response.events) return response.events->Poll();
  const Result<std::string_view> piece = response.stream->Read();
  RETURN_IF_ERROR(piece);
  return std::string(*piece);
}

}  // namespace

Connection::Connection(ConnectionContext& context, std::unique_ptr<Transport> transport)
    : context_(&context), transport_(std::move(transport)), peer_address_(transport_->PeerAddress()) {}

void Connection::Start() {
  Enter(State::kIdle, context_->limits.request_time);
  transport_->Handshake([self = shared_from_this()](bool ok, std::size_t /*bytes*/) {
    if (!ok) return self->Close();
    self->peer_certificates_ = self->transport_->PeerChain();
    self->Receive();
  });
}

void Connection::Tick(Moment now) {
  if (now < deadline_) return;
  if (state_ == State::kQuiet) {
    exchange_->heartbeat_due = true;
    Produce();
  } else if (state_ == State::kReceiving) {
    keep_alive_ = false;
    Refuse(408, Code::kInvalid, "the request took too long to arrive");
  } else {
    Close();
  }
}

void Connection::Finish() {
  keep_alive_ = false;
  if (IdleSince()) return Close();
  if (exchange_) exchange_->stop.request_stop();
  if (state_ == State::kQuiet) EndStream();
}

void Connection::Close() {
  if (state_ == State::kClosed) return;
  Enter(State::kClosed, std::nullopt);
  transport_->Close(exchange_ && exchange_->streaming && exchange_->framing == Framing::kUntilClose);
  if (exchange_) {
    exchange_->stop.request_stop();
    ReleaseStream();
  }
  context_->on_closed(this);
}

std::optional<Connection::Moment> Connection::IdleSince() const {
  if (state_ == State::kIdle || state_ == State::kReceiving || state_ == State::kDraining) return entered_;
  return std::nullopt;
}

std::optional<Connection::Moment> Connection::StalledSince() const {
  if (state_ == State::kSending && std::chrono::steady_clock::now() - entered_ >= 1s) return entered_;
  return std::nullopt;
}

void Connection::Enter(State state, std::optional<Duration> patience) {
  state_ = state;
  entered_ = std::chrono::steady_clock::now();
  deadline_ = patience ? entered_ + *patience : Moment::max();
}

void Connection::Receive() {
  if (receiving_ || input_ended_ || state_ == State::kClosed || input_.size() >= context_->limits.header_bytes) return;
  receiving_ = true;
  transport_->ReadSome(landing_, [self = shared_from_this()](bool ok, std::size_t bytes) {
    self->receiving_ = false;
    self->OnReceived(ok, bytes);
  });
}

void Connection::OnReceived(bool ok, std::size_t bytes) {
  if (state_ == State::kClosed) return;
  if (!ok) {
    // A client that has only closed its own half can still get a reply that is ready anyway.
    input_ended_ = true;
    return Finish();
  }
  if (state_ != State::kDraining) input_.append(landing_.data(), bytes);
  if (state_ == State::kIdle || state_ == State::kReceiving) Parse();
  Receive();
}

void Connection::Parse() {
  if (input_.empty()) return;
  if (state_ == State::kIdle) {
    Enter(State::kReceiving, context_->limits.request_time);
    exchange_ = std::make_unique<Exchange>();
    exchange_->request.peer_address = peer_address_;
    exchange_->request.peer_user = transport_->peer_user();
    exchange_->parser = RequestParser::Create(exchange_->request, context_->limits);
  }
  RequestParser::Progress progress = exchange_->parser->Feed(input_);
  if (progress.refusal != 0) {
    keep_alive_ = false;
    Refuse(progress.refusal, Code::kInvalid, std::move(progress.reason));
  } else if (progress.complete) {
    keep_alive_ = exchange_->parser->KeepsAlive();
    Dispatch();
  }
}

void Connection::Dispatch() {
  ServerRequest& request = exchange_->request;
  exchange_->asked = std::chrono::steady_clock::now();
  request.peer_certificates = peer_certificates_;
  request.stop = exchange_->stop.get_token();
  request.wake = MakeWaker();
  if (std::optional<ServerResponse> response = context_->handler.AnswerAtOnce(request)) {
    exchange_->response = *std::move(response);
    return Respond();
  }
  if (context_->unanswered_requests >= context_->limits.workers + context_->limits.waiting_requests) {
    return Refuse(503, Code::kUnavailable, "the server is busy: too many requests are waiting");
  }
  ++context_->unanswered_requests;
  const auto answer = [&handler = context_->handler](Exchange& exchange) {
    exchange.response = handler.Answer(exchange.request);
  };
  Offload(context_->answering, answer, &Connection::Respond);
}

std::function<void()> Connection::MakeWaker() {
  // The caller must never come to own the connection: as the last owner it would destroy its own event source.
  return [context = context_, woken = &exchange_->woken, weak = weak_from_this()] {
    if (woken->exchange(true)) return;
    context->post([weak] {
      if (const auto self = weak.lock(); self && self->state_ == State::kQuiet) self->Produce();
    });
  };
}

void Connection::Refuse(int status, Code code, std::string message) {
  ReplaceWithRefusal(status, {code, std::move(message)});
  Respond();
}

void Connection::ReplaceWithRefusal(int status, const Error& error) {
  ServerResponse refusal = context_->handler.Refuse(exchange_->request, status, error);
  refusal.caller = std::exchange(exchange_->response, {}).caller;
  exchange_->response = std::move(refusal);
}

void Connection::Respond() {
  Exchange& exchange = *exchange_;
  if (!exchange.piece) {
    const Error error = std::exchange(exchange.piece, {}).error();
    ReplaceWithRefusal(StatusOfCode(error.code), error);
  }
  const bool with_body = exchange.request.method != "HEAD";
  if (exchange.response.stream || exchange.response.events) {
    if (context_->open_streams < context_->limits.streams) {
      exchange.framing = exchange.parser->UnderstandsChunks() ? Framing::kChunks : Framing::kUntilClose;
      exchange.streaming = with_body;
    } else {
      ReplaceWithRefusal(503, {Code::kUnavailable, "the server is busy: too many streams are open"});
    }
  }
  context_->handler.Observe(exchange.request, exchange.response, std::chrono::steady_clock::now() - exchange.asked);
  if (exchange.streaming) ++context_->open_streams;
  if (exchange.framing == Framing::kUntilClose) keep_alive_ = false;
  std::string bytes = FormatHead(exchange.response, exchange.framing, keep_alive_);
  if (with_body) bytes += exchange.response.body;
  Send(std::move(bytes));
}

void Connection::Produce() {
  const bool events = exchange_->response.events != nullptr;
  if (events && exchange_->stop.stop_requested()) return EndStream();
  exchange_->woken = false;
  const auto produce = [](Exchange& exchange) { exchange.piece = NextPiece(exchange.response); };
  Offload(events ? context_->polling : context_->reading, produce, &Connection::OnPiece);
}

void Connection::OnPiece() {
  Exchange& exchange = *exchange_;
  if (!exchange.piece) return Close();
  std::string piece = *std::move(exchange.piece);
  if (piece.empty() && exchange.response.stream) return EndStream();
  if (piece.empty() && exchange.heartbeat_due) piece = kHeartbeat;
  if (!piece.empty()) {
    exchange.heartbeat_due = false;
    exchange.last_sent = std::chrono::steady_clock::now();
    return Send(exchange.framing == Framing::kChunks ? FormatChunk(piece) : std::move(piece));
  }
  if (exchange.woken || exchange.stop.stop_requested()) return Produce();
  // Counted from the last bytes, or wakes that bring nothing would put the heartbeat off for ever.
  Enter(State::kQuiet, exchange.last_sent + context_->limits.heartbeat - std::chrono::steady_clock::now());
}

void Connection::EndStream() {
  ReleaseStream();
  Send(exchange_->framing == Framing::kChunks ? FormatChunk("") : "");
}

void Connection::ReleaseStream() {
  if (std::exchange(exchange_->streaming, false)) --context_->open_streams;
}

void Connection::Send(std::string bytes) {
  output_ = std::move(bytes);
  sent_ = 0;
  SendRest();
}

void Connection::SendRest() {
  Enter(State::kSending, context_->limits.stall_time);
  transport_->WriteSome(std::string_view(output_).substr(sent_), [self = shared_from_this()](bool ok, std::size_t n) {
    if (!ok || self->state_ == State::kClosed) return self->Close();
    self->sent_ += n;
    if (self->sent_ < self->output_.size()) return self->SendRest();
    std::string().swap(self->output_);
    if (self->exchange_->streaming) return self->Produce();
    self->AwaitRequest();
  });
}

void Connection::AwaitRequest() {
  const bool finishing = exchange_->stop.stop_requested();
  exchange_.reset();
  if (keep_alive_) {
    Enter(State::kIdle, context_->limits.idle_time);
    Parse();
  } else if (finishing) {
    Close();
  } else {
    Enter(State::kDraining, kDrainTime);
    input_.clear();
    transport_->EndOutput([self = shared_from_this()](bool /*ok*/, std::size_t /*bytes*/) {});
  }
  Receive();
}

void Connection::Offload(WorkerPool& pool, std::function<void(Exchange&)> work, void (Connection::*next)()) {
  Enter(State::kWorking, std::nullopt);
  const bool answering = &pool == &context_->answering;
  pool.Submit([self = shared_from_this(), work = std::move(work), next, answering]() mutable {
    Exchange& exchange = *self->exchange_;
    try {
      work(exchange);
    } catch (const std::exception& exception) {
      Warn(fmt::format("answer {}: {}", exchange.request.path, exception.what()));
      exchange.piece = Fail(Code::kInternal, "the server failed to answer");
    }
    // Handed over, so that a connection always ends on the I/O thread.
    const auto& post = self->context_->post;
    post([self = std::move(self), next, answering] {
      if (answering) --self->context_->unanswered_requests;
      if (self->state_ != State::kClosed) ((*self).*next)();
    });
  });
}

}  // namespace runlens
