#include "net/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include "base/io/gzip.h"
#include "net/curl_request.h"
#include "net/curl_waits.h"
#include "net/multiplexer.h"
#include "net/reply_head.h"

namespace runlens {
namespace {

using Moment = std::chrono::steady_clock::time_point;

constexpr std::size_t kMostIdleConnections = 16;
constexpr std::size_t kBulkBytes = 64 << 10;
constexpr Duration kShortestGather = 8ms;
constexpr Duration kLongestGather = 64ms;

// libcurl keeps a connection in the multi handle, which only one thread may use at a time.
class Connection {
 public:
  Connection() : multi_(curl_multi_init()), easy_(curl_easy_init()) {
    if (multi_ == nullptr || easy_ == nullptr) throw std::bad_alloc();
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    Detach();
    curl_easy_cleanup(easy_);
    curl_multi_cleanup(multi_);
  }

  CURLM* multi() const { return multi_; }
  CURL* easy() const { return easy_; }
  // Forgets the transfer. If that was unfinished, its socket is closed.
  void Detach() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_reset(easy_);
  }

 private:
  CURLM* multi_;
  CURL* easy_;
};

class ConnectionPool {
 public:
  std::unique_ptr<Connection> Take() {
    SetUpCurl();
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Connection>();
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  void Keep(std::unique_ptr<Connection> connection) {
    connection->Detach();
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < kMostIdleConnections) idle_.push_back(std::move(connection));
  }

  void Clear() {
    const std::scoped_lock lock(mutex_);
    idle_.clear();
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

// One request and its reply. The network is read only inside Start and Read.
class Exchange : public ByteStream {
 public:
  Exchange(std::shared_ptr<ConnectionPool> pool, const HttpRequest& request)
      : pool_(std::move(pool)),
        connection_(pool_->Take()),
        stop_(request.stop),
        timeout_(request.timeout),
        idle_timeout_(request.idle_timeout) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() override {
    if (!ended_ && head_.is_complete()) Advance();  // A reader often stops just short of the end: save the connection.
  }

  // Sends the request and waits for the headers.
  Result<HttpResponse> Start(const HttpClientOptions& options, const TlsMaterial& material,
                             const HttpRequest& request) {
    CURL* easy = connection_->easy();
    RETURN_IF_ERROR(request_.Apply(easy, options, material, request));
    head_.ReceiveFrom(easy);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, OnBody);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
    curl_multi_add_handle(connection_->multi(), easy);
    WaitUntil([&] { return head_.is_complete(); });
    is_packed_ = head_.IsPacked(request);
    if (head_.is_complete()) return head_.Take();
    return Failure(error_.value_or(Error{Code::kUnavailable, "the server closed the connection without a reply"}));
  }

  bool is_packed() const { return is_packed_; }

  Result<std::string_view> Read() override {
    if (std::exchange(handed_out_, true)) received_.clear();
    if (is_bulk() && !ended_ && received_.empty()) LetBytesGather();
    WaitUntil([&] { return !received_.empty(); });
    bytes_read_ += received_.size();
    if (received_.empty() && error_) return Failure(*error_);
    return received_;
  }

 private:
  static std::size_t OnBody(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    static_cast<Exchange*>(self)->received_.append(bytes, size);
    return size;
  }

  // Streams that someone waits on line by line are never packed.
  bool is_bulk() const { return is_packed_ && bytes_read_ > kBulkBytes; }

  // A reader that outruns the server would wake, with cold caches, for every packet. The pause grows with the time
  // already spent, so that the last one adds little to it.
  void LetBytesGather() {
    Advance();
    if (ended_ || !received_.empty()) return;
    const Duration spent = std::chrono::steady_clock::now() - started_;
    std::this_thread::sleep_for(std::clamp(spent / 25, kShortestGather, kLongestGather));
  }

  void End(std::optional<Error> error) {
    ended_ = true;
    error_ = std::move(error);
    if (!error_) pool_->Keep(std::move(connection_));
    connection_.reset();
  }

  // Does what can be done without waiting.
  void Advance() {
    int count = 0;
    if (const CURLMcode code = curl_multi_perform(connection_->multi(), &count); code != CURLM_OK) {
      End(Error{Code::kInternal, curl_multi_strerror(code)});
    } else if (const CURLMsg* done = curl_multi_info_read(connection_->multi(), &count)) {
      const CURLcode result = done->data.result;
      End(result == CURLE_OK ? std::nullopt : std::optional(request_.Explain(connection_->easy(), result)));
    }
  }

  void GiveUp(Error error) {
    pool_->Clear();  // If the peer has vanished, the idle connections to it are dead too.
    End(std::move(error));
  }

  template <typename Condition>
  void WaitUntil(const Condition& is_met) {
    const Moment waiting_since = std::chrono::steady_clock::now();
    while (!ended_ && !is_met()) {
      if (stop_.stop_requested()) return End(Error{Code::kCancelled, "cancelled"});
      if (TimeLeft(timeout_, started_) <= 0s) return GiveUp(TimedOut(timeout_));
      Advance();
      if (ended_ || is_met()) return;
      const Duration idle_left = TimeLeft(idle_timeout_, waiting_since);
      if (idle_left <= 0s) return GiveUp(NothingArrived(idle_timeout_));
      WaitForNetwork(connection_->multi(), std::min(idle_left, TimeLeft(timeout_, started_)), stop_);
    }
  }

  std::shared_ptr<ConnectionPool> pool_;
  CurlRequest request_;
  ReplyHead head_;
  std::string received_;
  std::size_t bytes_read_ = 0;
  bool is_packed_ = false;
  bool handed_out_ = false;
  bool ended_ = false;
  std::optional<Error> error_;
  std::unique_ptr<Connection> connection_;  // Null once ended. After what its callbacks use, so that it dies first.
  std::stop_token stop_;
  Duration timeout_;
  Duration idle_timeout_;
  Moment started_ = std::chrono::steady_clock::now();
};

}  // namespace

class HttpClient::Pool : public ConnectionPool {
 public:
  explicit Pool(HttpClientOptions options) : options_(std::move(options)), material_(options_.tls) {}
  const HttpClientOptions& options() const { return options_; }
  const TlsMaterial& material() const { return material_; }
  Multiplexer& multiplexer() { return multiplexer_; }

 private:
  HttpClientOptions options_;
  TlsMaterial material_;
  Multiplexer multiplexer_{options_, material_};
};

HttpClient::HttpClient(HttpClientOptions options) : pool_(std::make_shared<Pool>(std::move(options))) {}

void HttpClient::SendAhead(std::span<const HttpRequest> requests) const { pool_->multiplexer().SendAhead(requests); }

Result<HttpResponse> HttpClient::Send(const HttpRequest& request) const {
  if (request.may_share_connection) {
    if (std::optional<Result<HttpResponse>> shared = pool_->multiplexer().Send(request)) return *std::move(shared);
  }
  auto exchange = std::make_unique<Exchange>(pool_, request);
  Result<HttpResponse> response = exchange->Start(pool_->options(), pool_->material(), request);
  if (!response) return response;
  const bool is_packed = exchange->is_packed();
  response->body = std::move(exchange);
  const Checksum checksum = request.url.starts_with("https://") ? Checksum::kSkip : Checksum::kCheck;
  if (is_packed) response->body = Gunzip(std::move(response->body), checksum);
  return response;
}

}  // namespace runlens
