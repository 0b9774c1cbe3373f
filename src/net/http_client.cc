#include "net/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include "base/io/gzip.h"
#include "base/text/strings.h"
#include "net/curl_request.h"
#include "net/descriptor_limit.h"

namespace runlens {
namespace {

using Moment = std::chrono::steady_clock::time_point;

constexpr std::size_t kMostIdleConnections = 16;
constexpr std::size_t kBulkBytes = 64 << 10;
constexpr Duration kShortestGather = 8ms;
constexpr Duration kLongestGather = 64ms;
constexpr std::size_t kMostHeaderBytes = std::size_t{1} << 20U;

void SetUpProcess() {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  RaiseDescriptorLimit();
}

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
    static std::once_flag once;
    std::call_once(once, SetUpProcess);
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

bool IsPacked(const HttpRequest& request, const HttpResponse& response) {
  const bool has_body =
      request.method != "HEAD" && response.status != 204 && FindHeader(response.headers, "Content-Length") != "0";
  return has_body && EqualsIgnoringCase(FindHeader(response.headers, "Content-Encoding"), "gzip");
}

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
    if (!ended_ && headers_done_) Advance();  // A reader often stops just short of the end: save the connection.
  }

  // Sends the request and waits for the headers.
  Result<HttpResponse> Start(const HttpClientOptions& options, const TlsMaterial& material,
                             const HttpRequest& request) {
    CURL* easy = connection_->easy();
    RETURN_IF_ERROR(request_.Apply(easy, options, material, request));
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, OnHeader);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, this);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, OnBody);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
    curl_multi_add_handle(connection_->multi(), easy);
    WaitUntil([&] { return headers_done_; });
    is_packed_ = IsPacked(request, response_);
    if (headers_done_) return std::move(response_);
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
  static std::size_t OnHeader(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    return static_cast<Exchange*>(self)->AddHeader({bytes, size}) ? size : 0;
  }

  static std::size_t OnBody(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    static_cast<Exchange*>(self)->received_.append(bytes, size);
    return size;
  }

  bool AddHeader(std::string_view line) {
    if (headers_done_) return true;  // A trailer.
    if (line.starts_with("HTTP/")) {
      response_.status = static_cast<int>(ParseInteger(After(line, " ").substr(0, 3)).value_or(0));
      response_.headers.clear();
    } else if (Trim(line).empty()) {
      headers_done_ = response_.status >= 200;
    } else {
      response_.headers.emplace_back(Before(line, ":"), Trim(After(line, ":")));
    }
    header_bytes_ += line.size();
    return header_bytes_ <= kMostHeaderBytes;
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

  void GiveUp(std::string_view words, Duration limit) {
    pool_->Clear();  // If the peer has vanished, the idle connections to it are dead too.
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
    End(Error{Code::kUnavailable,
              fmt::format("{} {}", words, limit < 1s ? fmt::format("{}ms", milliseconds) : FormatAge(limit))});
  }

  void WaitForNetwork(Duration longest) {
    CURLM* multi = connection_->multi();
    const std::stop_callback wake(stop_, [multi] { curl_multi_wakeup(multi); });
    curl_multi_poll(multi, nullptr, 0, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(longest).count()),
                    nullptr);
  }

  template <typename Condition>
  void WaitUntil(const Condition& is_met) {
    const Moment waiting_since = std::chrono::steady_clock::now();
    const auto left = [](Duration limit, Moment since) -> Duration {
      if (limit == Duration::zero()) return 1h;
      return std::min<Duration>(limit - (std::chrono::steady_clock::now() - since), 1h);
    };
    while (!ended_ && !is_met()) {
      if (stop_.stop_requested()) return End(Error{Code::kCancelled, "cancelled"});
      if (left(timeout_, started_) <= 0s) return GiveUp("timed out after", timeout_);
      Advance();
      if (ended_ || is_met()) return;
      const Duration idle_left = left(idle_timeout_, waiting_since);
      if (idle_left <= 0s) return GiveUp("timed out: nothing arrived for", idle_timeout_);
      WaitForNetwork(std::max<Duration>(0s, std::min(idle_left, left(timeout_, started_))));
    }
  }

  std::shared_ptr<ConnectionPool> pool_;
  CurlRequest request_;
  HttpResponse response_;
  std::string received_;
  std::size_t header_bytes_ = 0;
  std::size_t bytes_read_ = 0;
  bool is_packed_ = false;
  bool headers_done_ = false;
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

 private:
  HttpClientOptions options_;
  TlsMaterial material_;
};

HttpClient::HttpClient(HttpClientOptions options) : pool_(std::make_shared<Pool>(std::move(options))) {}

Result<HttpResponse> HttpClient::Send(const HttpRequest& request) const {
  auto exchange = std::make_unique<Exchange>(pool_, request);
  Result<HttpResponse> response = exchange->Start(pool_->options(), pool_->material(), request);
  if (!response) return response;
  const bool is_packed = exchange->is_packed();
  response->body = std::move(exchange);
  if (is_packed) response->body = Gunzip(std::move(response->body));
  return response;
}

}  // namespace runlens
