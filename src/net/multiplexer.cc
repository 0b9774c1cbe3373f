#include "net/multiplexer.h"

#include <algorithm>
#include <cstdint>
#include <new>
#include <string>
#include <utility>

#include "base/io/gzip.h"
#include "net/curl_request.h"
#include "net/curl_waits.h"
#include "net/reply_head.h"

namespace runlens {
namespace {

constexpr std::int64_t kMostStreams = 250;
constexpr std::int64_t kMostConnectionsWithoutHttp2 = 64;
constexpr Duration kLifeOfUnclaimedReply = 1min;
// libcurl 7.88 does not always set a timer for what it has read for another stream.
constexpr Duration kLongestPoll = 50ms;
// A failure that took this long is not worth waiting for again.
constexpr Duration kSlowFailure = 3s;

CURLM* NewSharedMulti() {
  SetUpCurl();
  CURLM* multi = curl_multi_init();
  if (multi == nullptr) throw std::bad_alloc();
  curl_multi_setopt(multi, CURLMOPT_MAX_CONCURRENT_STREAMS, kMostStreams);
  curl_multi_setopt(multi, CURLMOPT_MAX_HOST_CONNECTIONS, kMostConnectionsWithoutHttp2);
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, kMostConnectionsWithoutHttp2);
  return multi;
}

}  // namespace

class Multiplexer::Transfer {
 public:
  enum class State : std::uint8_t { kNew, kRunning, kDone, kToRepeat, kFailed };

  explicit Transfer(const HttpRequest& request) : url_(request.url), headers_(request.headers) {
    if (easy_ == nullptr) throw std::bad_alloc();
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_easy_cleanup(easy_); }

  Result<void> Prepare(const HttpClientOptions& options, const TlsMaterial& material, const HttpRequest& request) {
    RETURN_IF_ERROR(request_.Apply(easy_, options, material, request));
    CurlRequest::AllowMultiplexing(easy_, request);
    head_.ReceiveFrom(easy_);
    curl_easy_setopt(easy_, CURLOPT_WRITEFUNCTION, OnBody);
    curl_easy_setopt(easy_, CURLOPT_WRITEDATA, this);
    return {};
  }

  void StartIn(CURLM* multi) {
    if (state_ != State::kNew) return;
    curl_multi_add_handle(multi, easy_);
    state_ = State::kRunning;
  }

  void EndIn(CURLM* multi, State state, Error error = {}) {
    if (state_ == State::kRunning) curl_multi_remove_handle(multi, easy_);
    curl_easy_cleanup(std::exchange(easy_, nullptr));
    if (state != State::kDone) std::string().swap(body_);
    state_ = state;
    error_ = std::move(error);
    moved_at_ = std::chrono::steady_clock::now();
  }

  void FinishIn(CURLM* multi, CURLcode result) {
    if (body_.size() > kMostSharedReplyBytes) return EndIn(multi, State::kToRepeat);
    if (result != CURLE_OK) return EndIn(multi, State::kFailed, request_.Explain(easy_, result));
    if (head_.is_complete()) return EndIn(multi, State::kDone);
    EndIn(multi, State::kFailed, {Code::kUnavailable, "the server closed the connection without a reply"});
  }

  HttpResponse TakeResponse(const HttpRequest& request) {
    const bool is_packed = head_.IsPacked(request);
    HttpResponse response = head_.Take();
    response.body = StreamOf(std::move(body_));
    if (is_packed) response.body = Gunzip(std::move(response.body));
    return response;
  }

  bool WasSent() const {
    curl_off_t microseconds = 0;
    curl_easy_getinfo(easy_, CURLINFO_PRETRANSFER_TIME_T, &microseconds);
    return microseconds > 0;
  }

  bool IsFor(const HttpRequest& request) const { return url_ == request.url && headers_ == request.headers; }
  void Abandon() { is_abandoned_ = true; }

  const CURL* easy() const { return easy_; }
  State state() const { return state_; }
  bool has_ended() const { return state_ > State::kRunning; }
  bool is_abandoned() const { return is_abandoned_; }
  const Error& error() const { return error_; }
  // When its last bytes came, or it ended.
  std::chrono::steady_clock::time_point moved_at() const { return moved_at_; }

 private:
  static std::size_t OnBody(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    auto* transfer = static_cast<Transfer*>(self);
    transfer->body_.append(bytes, size);
    transfer->moved_at_ = std::chrono::steady_clock::now();
    return transfer->body_.size() > kMostSharedReplyBytes ? 0 : size;
  }

  std::string url_;
  Fields headers_;
  CURL* easy_ = curl_easy_init();  // Null once ended.
  CurlRequest request_;
  ReplyHead head_;
  std::string body_;
  State state_ = State::kNew;
  bool is_abandoned_ = false;
  Error error_;
  std::chrono::steady_clock::time_point moved_at_;
};

Multiplexer::Multiplexer(const HttpClientOptions& options, const TlsMaterial& material)
    : options_(&options), material_(&material) {}

Multiplexer::~Multiplexer() {
  if (multi_ == nullptr) return;
  EndAll(std::nullopt);
  curl_multi_cleanup(multi_);
}

void Multiplexer::SendAhead(std::span<const HttpRequest> requests) {
  const std::scoped_lock lock(mutex_);
  std::vector<TransferPtr> earlier = std::exchange(unclaimed_, {});
  for (const HttpRequest& request : requests) {
    const auto sent = std::ranges::find_if(earlier, [&](const TransferPtr& one) { return one && one->IsFor(request); });
    unclaimed_.push_back(sent == earlier.end() ? Begin(request) : std::move(*sent));
  }
  unclaimed_.insert(unclaimed_.end(), earlier.begin(), earlier.end());
  std::erase(unclaimed_, nullptr);
}

std::optional<Result<HttpResponse>> Multiplexer::Send(const HttpRequest& request) {
  std::unique_lock lock(mutex_);
  const TransferPtr transfer = TakeOrBegin(request);
  if (transfer == nullptr) return std::nullopt;
  const auto asked_at = std::chrono::steady_clock::now();
  const Result<void> waited = Await(*transfer, request, lock);
  changed_.notify_all();  // Another caller has to take over.
  if (!waited) {
    transfer->Abandon();
    is_retired_ |= waited.error().code != Code::kCancelled;  // The peer may have vanished.
    return Failure(waited.error());
  }
  if (transfer->state() == Transfer::State::kDone) return transfer->TakeResponse(request);
  // Some proxies fail only with HTTP/2, and it hides why a handshake was refused.
  const bool is_slow = std::chrono::steady_clock::now() - asked_at >= kSlowFailure;
  if (transfer->state() == Transfer::State::kFailed && is_slow) return Failure(transfer->error());
  return std::nullopt;
}

Multiplexer::TransferPtr Multiplexer::Begin(const HttpRequest& request) {
  if (is_retired_) return nullptr;
  if (multi_ == nullptr) multi_ = NewSharedMulti();
  auto transfer = std::make_shared<Transfer>(request);
  if (!transfer->Prepare(*options_, *material_, request)) return nullptr;
  unfinished_.push_back(transfer);
  if (is_polling_) curl_multi_wakeup(multi_);
  return transfer;
}

Multiplexer::TransferPtr Multiplexer::TakeOrBegin(const HttpRequest& request) {
  const auto oldest = std::chrono::steady_clock::now() - kLifeOfUnclaimedReply;
  std::erase_if(unclaimed_, [&](const TransferPtr& one) { return one->has_ended() && one->moved_at() < oldest; });
  const auto sent = std::ranges::find_if(unclaimed_, [&](const TransferPtr& one) { return one->IsFor(request); });
  if (sent == unclaimed_.end()) return Begin(request);
  TransferPtr transfer = std::move(*sent);
  unclaimed_.erase(sent);
  return transfer;
}

Result<void> Multiplexer::Await(const Transfer& transfer, const HttpRequest& request,
                                std::unique_lock<std::mutex>& lock) {
  const auto asked_at = std::chrono::steady_clock::now();
  while (!transfer.has_ended()) {
    if (request.stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");
    if (!is_polling_) Advance();
    if (transfer.has_ended()) break;
    const Duration left = TimeLeft(request.timeout, asked_at);
    if (left <= 0s) return Failure(TimedOut(request.timeout));
    const Duration idle_left = TimeLeft(request.idle_timeout, std::max(asked_at, transfer.moved_at()));
    if (idle_left <= 0s) return Failure(NothingArrived(request.idle_timeout));
    const Duration longest = std::min(left, idle_left);
    if (is_polling_) {
      changed_.wait_for(lock, request.stop, longest, [&] { return transfer.has_ended() || !is_polling_; });
      continue;
    }
    is_polling_ = true;
    lock.unlock();
    WaitForNetwork(multi_, std::min(longest, kLongestPoll), request.stop);
    lock.lock();
    is_polling_ = false;
  }
  return {};
}

void Multiplexer::Advance() {
  for (const TransferPtr& transfer : unfinished_) {
    if (transfer->is_abandoned()) transfer->EndIn(multi_, Transfer::State::kFailed);
    transfer->StartIn(multi_);
  }
  int count = 0;
  if (const CURLMcode code = curl_multi_perform(multi_, &count); code != CURLM_OK)
    EndAll(Error{Code::kInternal, curl_multi_strerror(code)});
  std::optional<Error> no_connection;
  bool any_too_long = false;
  while (const CURLMsg* done = curl_multi_info_read(multi_, &count)) {
    Transfer& transfer = **std::ranges::find(unfinished_, done->easy_handle, &Transfer::easy);
    const bool was_sent = transfer.WasSent();
    transfer.FinishIn(multi_, done->data.result);
    any_too_long |= transfer.state() == Transfer::State::kToRepeat;
    if (transfer.state() != Transfer::State::kFailed) continue;
    is_retired_ = true;
    if (!was_sent) no_connection = transfer.error();
  }
  // Or else each of the rest would try to connect in its turn, or wait behind what is left of the long reply.
  if (no_connection || any_too_long) EndAll(no_connection);
  if (std::erase_if(unfinished_, [](const TransferPtr& one) { return one->has_ended(); }) > 0) changed_.notify_all();
}

void Multiplexer::EndAll(const std::optional<Error>& error) {
  is_retired_ = true;
  const Transfer::State state = error ? Transfer::State::kFailed : Transfer::State::kToRepeat;
  for (const TransferPtr& transfer : unfinished_) {
    if (!transfer->has_ended()) transfer->EndIn(multi_, state, error.value_or(Error()));
  }
}

}  // namespace runlens
