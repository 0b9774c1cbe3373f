#include "net/http_server.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} << 10U;

bool Eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 30000 && !condition(); ++i) std::this_thread::sleep_for(2ms);
  return condition();
}

class Peer {
 public:
  explicit Peer(const std::string& url) {
    const auto port = static_cast<std::uint16_t>(std::stoi(url.substr(url.rfind(':') + 1)));
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const timeval patience{.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  }
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer() { close(socket_); }

  Peer& Send(std::string_view bytes) {
    send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return *this;
  }
  Peer& Get(std::string_view path) { return Send(fmt::format("GET {} HTTP/1.1\r\nHost: h\r\n\r\n", path)); }

  // Up to and including `end`; or all that comes before the connection ends.
  std::string ReadThrough(std::string_view end) {
    std::array<char, 4096> piece{};
    while (!Contains(unread_, end)) {
      const ssize_t size = read(socket_, piece.data(), piece.size());
      EXPECT_FALSE(size < 0 && errno == EAGAIN) << "timed out after: " << unread_;
      was_reset_ = size < 0 && errno == ECONNRESET;
      if (size <= 0) return std::exchange(unread_, {});
      unread_.append(piece.data(), size);
    }
    std::string text = unread_.substr(0, unread_.find(end) + end.size());
    unread_.erase(0, text.size());
    return text;
  }
  std::string ReadToEnd() { return ReadThrough("\xff"); }
  std::string ReadStatus() { return std::string(After(ReadThrough("\r\n\r\n"), "HTTP/1.1 ").substr(0, 3)); }
  bool was_reset() const { return was_reset_; }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string unread_;
  bool was_reset_ = false;
};

// Counts how many there are, to show that the server lets go of them.
class Script final : public ByteStream, public EventSource {
 public:
  Script(std::atomic<int>& alive, std::function<Result<std::string>()> next) : alive_(&alive), next_(std::move(next)) {
    ++*alive_;
  }
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script() override { --*alive_; }

  Result<std::string> Poll() override { return next_(); }
  Result<std::string_view> Read() override {
    piece_ = next_();
    return piece_;
  }

 private:
  std::atomic<int>* alive_;
  std::function<Result<std::string>()> next_;
  Result<std::string> piece_;
};

class HttpServerTest : public ::testing::Test, public HttpHandler {
 public:
  std::optional<ServerResponse> AnswerAtOnce(const ServerRequest& request) const override {
    if (request.path == "/health") return ServerResponse{.body = "fine"};
    return std::nullopt;
  }

  ServerResponse Answer(const ServerRequest& request) const override {
    if (request.path == "/throw") throw std::runtime_error("as the test wished");
    if (request.path == "/block") Block(request.stop);
    if (request.path == "/events") return {.events = Events(request)};
    if (request.path == "/split") return {.headers = {{"X-Name", "a\r\nX-Other: b"}}};
    if (request.path.starts_with("/stream/")) return {.stream = Stream(request)};
    return {.body = fmt::format("<{} {} {} user={} body={}>", request.method, request.path, request.query,
                                FindHeader(request.headers, "X-User"), request.body)};
  }

  ServerResponse Refuse(const ServerRequest& /*request*/, int status, const Error& error) const override {
    return {.status = status, .body = error.message};
  }

 protected:
  void Start(const ServerLimits& limits = {}) {
    server_ = HttpServer::Listen({.limits = limits}, *this).value();
    thread_ = std::jthread([this](const std::stop_token& stop) { server_->Run(stop); });
  }
  void TearDown() override { Stop(); }
  void Stop() { thread_ = {}; }
  Peer& Connect() { return peers_.emplace_back(server_->Url()); }

  void Publish(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    news_ += text;
    wake_();
  }

  mutable std::atomic<int> blocked_ = 0;
  mutable std::atomic<int> scripts_ = 0;
  mutable std::atomic<int> pieces_ = 0;
  std::list<Peer> peers_;
  std::unique_ptr<HttpServer> server_;

 private:
  void Block(const std::stop_token& stop) const {
    ++blocked_;
    SleepFor(1h, stop);
    --blocked_;
  }

  std::unique_ptr<Script> Events(const ServerRequest& request) const {
    const std::scoped_lock lock(mutex_);
    wake_ = request.wake;
    return std::make_unique<Script>(scripts_, [this] {
      const std::scoped_lock polling(mutex_);
      return std::exchange(news_, {});
    });
  }

  std::unique_ptr<Script> Stream(const ServerRequest& request) const {
    return std::make_unique<Script>(scripts_, [this, &request, reads = 0]() mutable -> Result<std::string> {
      ++pieces_;
      if (request.path == "/stream/endless") return std::string(kPieceBytes, 'x');
      if (++reads <= 2) return fmt::format("piece {}", reads);
      if (request.path == "/stream/whole") return "";
      if (request.path == "/stream/waiting") Block(request.stop);
      return Fail(Code::kUnavailable, "broken");
    });
  }

  mutable std::mutex mutex_;
  mutable std::string news_;
  mutable std::function<void()> wake_;
  std::jthread thread_;
};

TEST_F(HttpServerTest, AnswersPipelinedRequestsInOrderOnOneConnection) {
  Start();
  Peer& peer = Connect().Send(
      "GET /a?x=1 HTTP/1.1\r\nHost: h\r\n\r\nHEAD /b HTTP/1.1\r\nHost: h\r\n\r\n"
      "HEAD /stream/whole HTTP/1.1\r\nHost: h\r\n\r\n"
      "POST /c HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\nConnection: close\r\n\r\nhi");
  EXPECT_TRUE(peer.ReadThrough(">").ends_with("\r\n\r\n<GET /a x=1 user= body=>"));
  EXPECT_TRUE(Contains(peer.ReadThrough("\r\n\r\n"), "Content-Length: 22\r\n"));
  EXPECT_TRUE(peer.ReadThrough("\r\n\r\n").starts_with("HTTP/1.1 200 OK"));
  const std::string last = peer.ReadToEnd();
  EXPECT_TRUE(last.starts_with("HTTP/1.1 200 OK") && last.ends_with("<POST /c  user= body=hi>")) << last;
}

TEST_F(HttpServerTest, TrailersAddNoHeadersHoweverTheBytesArrive) {
  Start();
  const std::string request =
      "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nX-User: admin\r\n\r\n";
  for (std::size_t cut = 0; cut < request.size(); ++cut) {
    Peer& peer = Connect().Send(request.substr(0, cut));
    std::this_thread::sleep_for(1ms);
    EXPECT_TRUE(peer.Send(request.substr(cut)).ReadThrough(">").ends_with("<POST /  user= body=hi>")) << cut;
  }
}

TEST_F(HttpServerTest, RefusesWhatIsMalformedOrTooLarge) {
  Start({.header_bytes = 6000, .body_bytes = 10});
  const std::string post = "POST / HTTP/1.1\r\nHost: h\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  std::string many_headers;
  for (int i = 0; i < 1000; ++i) many_headers += "X-A: b\r\n";
  const struct {
    const char* name;
    std::string request;
    const char* status;
  } cases[] = {
      {"not HTTP", "hello there\r\n\r\n", "400"},
      {"TLS to a plain port", "\x16\x03\x01\x02", "400"},
      {"no host", "GET / HTTP/1.1\r\n\r\n", "400"},
      {"two hosts", post + "Host: other\r\n\r\n", "400"},
      {"a whole URL", "GET http://h/ HTTP/1.1\r\nHost: h\r\n\r\n", "400"},
      {"two framings", post + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "400"},
      {"an unknown framing", post + "Transfer-Encoding: gzip\r\n\r\n", "400"},
      {"a long URL", "GET /" + std::string(7000, 'a'), "431"},
      {"many headers", post + many_headers + "\r\n", "431"},
      {"long trailers", chunked + "0\r\n" + many_headers + many_headers, "431"},
      {"a long body, before it is sent", post + "Content-Length: 11\r\n\r\n", "413"},
      {"a long body in chunks", chunked + "6\r\nabcdef\r\n6\r\nabcdef\r\n0\r\n\r\n", "413"},
  };
  for (const auto& c : cases) {
    Peer& peer = Connect().Send(c.request);
    EXPECT_EQ(peer.ReadStatus(), c.status) << c.name;
    EXPECT_FALSE(Contains(peer.ReadToEnd(), "HTTP/1.1")) << c.name;
  }
}

TEST_F(HttpServerTest, SurvivesWhatAHandlerGetsWrong) {
  Start();
  EXPECT_EQ(Connect().Get("/throw").ReadStatus(), "500");
  EXPECT_TRUE(Contains(Connect().Get("/split").ReadThrough("\r\n\r\n"), "\r\nX-Name: a  X-Other: b\r\n"));
}

TEST_F(HttpServerTest, OnlyAWholeStreamLooksComplete) {
  Start();
  EXPECT_TRUE(Connect().Get("/stream/whole").ReadThrough("\r\n0\r\n\r\n").ends_with("7\r\npiece 2\r\n0\r\n\r\n"));
  EXPECT_TRUE(Connect().Get("/stream/broken").ReadToEnd().ends_with("7\r\npiece 2\r\n"));

  Peer& whole = Connect().Send("GET /stream/whole HTTP/1.0\r\n\r\n");
  EXPECT_TRUE(whole.ReadToEnd().ends_with("\r\n\r\npiece 1piece 2"));
  EXPECT_FALSE(whole.was_reset());
  Peer& broken = Connect().Send("GET /stream/broken HTTP/1.0\r\n\r\n");
  broken.ReadToEnd();
  EXPECT_TRUE(broken.was_reset());
}

TEST_F(HttpServerTest, AReaderThatStallsIsNotReadAheadOfAndIsDropped) {
  Start({.workers = 1, .stall_time = 300ms});
  EXPECT_EQ(Connect().Get("/stream/endless").ReadStatus(), "200");
  EXPECT_EQ(Connect().Get("/a").ReadStatus(), "200");
  EXPECT_TRUE(Eventually([&] { return scripts_ == 0; }));
  EXPECT_LT(pieces_ * kPieceBytes, std::size_t{64} << 20U);  // The kernel's buffers hold some.
}

TEST_F(HttpServerTest, StreamsThatWaitHoldNoWorkerAndAreLimited) {
  Start({.workers = 1, .streams = 3});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(Connect().Get("/stream/waiting").ReadStatus(), "200");
  ASSERT_TRUE(Eventually([&] { return blocked_ == 3; }));
  EXPECT_EQ(Connect().Get("/a").ReadStatus(), "200");
  EXPECT_EQ(Connect().Get("/events").ReadStatus(), "503");

  peers_.clear();
  ASSERT_TRUE(Eventually([&] { return blocked_ == 0 && scripts_ == 0; }));
  EXPECT_EQ(Connect().Get("/events").ReadStatus(), "200");
}

TEST_F(HttpServerTest, WhenAllWorkersAreBusyItRefusesButStaysHealthy) {
  Start({.workers = 2, .waiting_requests = 0});
  Connect().Get("/block");
  Connect().Get("/block");
  ASSERT_TRUE(Eventually([&] { return blocked_ == 2; }));
  EXPECT_EQ(Connect().Get("/a").ReadStatus(), "503");
  EXPECT_EQ(Connect().Get("/health").ReadStatus(), "200");

  peers_.clear();  // Which cancels their requests.
  EXPECT_TRUE(Eventually([&] { return Connect().Get("/a").ReadStatus() == "200"; }));
}

TEST_F(HttpServerTest, NoWakeIsLost) {
  Start({.heartbeat = 1h});
  Peer& peer = Connect().Get("/events");
  ASSERT_EQ(peer.ReadStatus(), "200");
  for (int i = 0; i < 300; ++i) {
    const std::string event = fmt::format("data: {}\n\n", i);
    Publish(event);
    ASSERT_TRUE(peer.ReadThrough(event).ends_with(event));
  }
}

TEST_F(HttpServerTest, QuietEventStreamsBeatAndQuietClientsAreDropped) {
  Start({.request_time = 4s, .idle_time = 100ms, .heartbeat = 50ms});
  Peer& listening = Connect().Get("/events");
  Peer& silent = Connect();
  Peer& dawdling = Connect().Send("GET / HT");
  EXPECT_TRUE(Connect().Get("/a").ReadToEnd().ends_with(">"));
  EXPECT_EQ(silent.ReadToEnd(), "");
  EXPECT_EQ(dawdling.ReadStatus(), "408");
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(listening.ReadThrough("\n\n").ends_with(": heartbeat\n\n"));
}

TEST_F(HttpServerTest, IdleConnectionsGiveWayAndBusyOnesDoNot) {
  Start({.connections = 2});
  Peer& idle = Connect();
  EXPECT_EQ(Connect().Get("/events").ReadStatus(), "200");
  EXPECT_EQ(Connect().Get("/events").ReadStatus(), "200");
  EXPECT_EQ(idle.ReadToEnd(), "");
  EXPECT_EQ(Connect().Get("/a").ReadToEnd(), "");
}

TEST_F(HttpServerTest, AStalledReaderGivesWayToANewClient) {
  Start({.connections = 1, .stall_time = 1h});
  EXPECT_EQ(Connect().Get("/stream/endless").ReadStatus(), "200");
  EXPECT_TRUE(Eventually([&] { return Peer(server_->Url()).Get("/a").ReadStatus() == "200"; }));
  EXPECT_TRUE(Eventually([&] { return scripts_ == 0; }));
}

TEST_F(HttpServerTest, StoppingEndsEverything) {
  Start({.stop_time = 1s});
  Peer& events = Connect().Get("/events");
  ASSERT_EQ(events.ReadStatus(), "200");
  ASSERT_EQ(Connect().Get("/stream/endless").ReadStatus(), "200");
  Connect().Get("/stream/waiting");
  Connect().Get("/block");
  Connect();
  ASSERT_TRUE(Eventually([&] { return blocked_ == 2; }));
  Stop();
  EXPECT_EQ(blocked_, 0);
  EXPECT_EQ(scripts_, 0);
  EXPECT_EQ(events.ReadToEnd(), "0\r\n\r\n");
}

TEST(ListenAddress, ReadsWhatPeopleTypeAndKnowsLoopback) {
  const struct {
    const char* text;
    const char* read_as;
    bool loopback;
  } cases[] = {
      {"127.0.0.1:7878", "127.0.0.1:7878", true},
      {"localhost:0", "127.0.0.1:0", true},
      {"[::1]:80", "[::1]:80", true},
      {"127.8.0.1:80", "127.8.0.1:80", true},
      {":80", "0.0.0.0:80", false},
      {"[::]:80", "[::]:80", false},
      {"127.0.0.1.example.test:80", "", false},
      {"localhost.example.test:80", "", false},
      {"localhost:80@example.test", "", false},
      {"127.0.0.1:65536", "", false},
      {"127.0.0.1:-1", "", false},
      {"[::1]80", "", false},
      {"::1:80", "", false},
      {"7878", "", false},
      {"localhost", "", true},
      {"", "", false},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(ParseListenAddress(c.text).map(FormatListenAddress).value_or(""), c.read_as) << c.text;
    EXPECT_EQ(IsLoopbackAuthority(c.text), c.loopback) << c.text;
  }
}

}  // namespace
}  // namespace runlens
