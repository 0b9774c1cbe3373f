#include "net/http_client.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "base/text/strings.h"
#include "net/url.h"

namespace runlens {
namespace {

using namespace std::string_literals;

// Answers each request with the next of `replies`, byte for byte, on one connection at a time.
class RawServer {
 public:
  enum class Then : bool { kClose, kHang };

  explicit RawServer(std::vector<std::string> replies, Then then = Then::kClose)
      : replies_(std::move(replies)), then_(then), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), 0);
    listen(listener_, 4);
    getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size);
    url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::thread([this] { Serve(); });
  }
  RawServer(const RawServer&) = delete;
  RawServer& operator=(const RawServer&) = delete;
  ~RawServer() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  const std::string& url() const { return url_; }
  int connections() const { return connections_; }
  std::string received() {
    const std::scoped_lock lock(mutex_);
    return received_;
  }

 private:
  void Serve() {
    std::size_t next = 0;
    for (int peer = 0; (peer = accept(listener_, nullptr, nullptr)) >= 0; close(peer)) {
      ++connections_;
      while ((next < replies_.size() || then_ == Then::kHang) && Receive(peer)) {
        const std::string reply = next < replies_.size() ? replies_[next++] : "";
        send(peer, reply.data(), reply.size(), MSG_NOSIGNAL);
      }
    }
  }

  bool Receive(int peer) {
    std::array<char, 4096> buffer{};
    const ssize_t size = read(peer, buffer.data(), buffer.size());
    const std::scoped_lock lock(mutex_);
    if (size > 0) received_.append(buffer.data(), size);
    return size > 0;
  }

  std::vector<std::string> replies_;
  Then then_;
  int listener_;
  std::string url_;
  std::atomic<int> connections_ = 0;
  std::mutex mutex_;
  std::string received_;
  std::thread thread_;
};

std::string Ok(const std::string& body, std::string_view headers = "") {
  return fmt::format("HTTP/1.1 200 OK\r\n{}Content-Length: {}\r\n\r\n{}", headers, body.size(), body);
}

// The body, or the message of the error.
std::string Fetch(const HttpClient& client, const HttpRequest& request) {
  const Result<std::string> body =
      client.Send(request).and_then([](const HttpResponse& response) { return ReadAll(*response.body, 1 << 24); });
  return body ? *body : body.error().message;
}

constexpr std::string_view kChunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n";

TEST(HttpClient, TellsAWholeReplyFromABrokenOne) {
  const std::string packed = "\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8\x04\0\xac\x2a\x93\xd8\x02\0\0\0"s;
  const std::string cut = "the connection closed before the reply was complete";
  const struct {
    const char* name;
    std::string reply;
    std::string want;
  } cases[] = {
      {"with a length", Ok("hi"), "hi"},
      {"chunked", std::string(kChunked) + "0\r\n\r\n", "hi"},
      {"after an interim reply", "HTTP/1.1 103 Early Hints\r\n\r\n" + Ok("hi"), "hi"},
      {"gzipped", Ok(packed, "Content-Encoding: gzip\r\n"), "hi"},
      {"empty but labelled gzip", Ok("", "Content-Encoding: gzip\r\n"), ""},
      {"gzip cut short", Ok(packed.substr(0, 16), "Content-Encoding: gzip\r\n"), "the gzip data is cut short"},
      {"short of its length", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhi", cut},
      {"without the last chunk", std::string(kChunked), cut},
      {"nothing at all", "", "the server closed the connection without a reply"},
      {"another protocol", "SSH-2.0-OpenSSH\r\n", "the reply is not HTTP"},
  };
  for (const auto& c : cases) {
    const RawServer server({c.reply});
    EXPECT_EQ(Fetch(HttpClient(), {.url = server.url()}), c.want) << c.name;
  }
}

TEST(HttpClient, ReusesAConnectionAndForgetsTheEarlierRequest) {
  RawServer server({Ok("one"), Ok("two")});
  const HttpClient client;
  EXPECT_EQ(Fetch(client, {.method = "POST", .url = server.url(), .headers = {{"X-Once", "1"}}, .body = "b"}), "one");
  const std::size_t first = server.received().size();
  EXPECT_EQ(Fetch(client, {.url = server.url() + "/two"}), "two");
  EXPECT_EQ(server.connections(), 1);
  EXPECT_TRUE(server.received().substr(first).starts_with("GET /two "));
  EXPECT_FALSE(Contains(server.received().substr(first), "X-Once"));
}

TEST(HttpClient, HandsOutALargeBodyInBoundedPiecesAfterTheClientIsGone) {
  const RawServer server({Ok(std::string(16 << 20, 'x'))});
  const Result<HttpResponse> response = HttpClient().Send({.url = server.url()});
  ASSERT_TRUE(response);
  std::size_t total = 0;
  for (auto piece = response->body->Read(); piece && !piece->empty(); piece = response->body->Read()) {
    EXPECT_LE(piece->size(), 4U << 20U);
    total += piece->size();
  }
  EXPECT_EQ(total, 16U << 20U);
}

TEST(HttpClient, GivesUpOnASilentServer) {
  const RawServer server({}, RawServer::Then::kHang);
  EXPECT_EQ(Fetch(HttpClient(), {.url = server.url(), .timeout = 30ms}), "timed out after 30ms");
  EXPECT_EQ(Fetch(HttpClient(), {.url = server.url(), .idle_timeout = 30ms}), "timed out: nothing arrived for 30ms");
}

TEST(HttpClient, StopsWaitingWhenAsked) {
  const RawServer server({std::string(kChunked)}, RawServer::Then::kHang);
  std::stop_source stop;
  const Result<HttpResponse> response =
      HttpClient().Send({.url = server.url(), .idle_timeout = 0s, .stop = stop.get_token()});
  ASSERT_TRUE(response);
  EXPECT_EQ(response->body->Read().value_or("failed"), "hi");
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(20ms);
    stop.request_stop();
  });
  EXPECT_EQ(response->body->Read().error().code, Code::kCancelled);
}

TEST(HttpClient, RefusesWhatIsNoPlainRequest) {
  const RawServer server({Ok("hi")});
  EXPECT_EQ(Fetch(HttpClient(), {.url = "file:///nothing"}), "the URL must start with http:// or https://");
  EXPECT_EQ(Fetch(HttpClient(), {.url = server.url(), .headers = {{"A", "1\r\nB: 2"}}}),
            "the A header holds a line break");
  EXPECT_EQ(server.connections(), 0);
}

HttpRequest Shared(std::string url, Fields headers = {}) {
  return {.url = std::move(url), .headers = std::move(headers), .may_share_connection = true};
}

TEST(SendAhead, GivesEachReplyOnceAndOnlyToTheSameRequest) {
  const auto closing = [](const char* body) { return Ok(body, "Connection: close\r\n"); };
  const RawServer server({closing("ahead"), closing("other"), closing("again")});
  const HttpClient client;
  const HttpRequest request = Shared(server.url(), {{"Authorization", "old"}});
  client.SendAhead({&request, 1});
  client.SendAhead({&request, 1});
  EXPECT_EQ(Fetch(client, Shared(server.url(), {{"Authorization", "new"}})), "other");
  EXPECT_EQ(Fetch(client, request), "ahead");
  EXPECT_EQ(Fetch(client, request), "again");
}

TEST(SendAhead, AsksAgainForAReplyThatIsLongOrBroken) {
  for (const std::string& first : {Ok(std::string(kMostSharedReplyBytes + 1, 'x')), "SSH-2.0-OpenSSH\r\n"s}) {
    const RawServer server({first, Ok("by itself")});
    const HttpClient client;
    const HttpRequest request = Shared(server.url());
    client.SendAhead({&request, 1});
    EXPECT_EQ(Fetch(client, request), "by itself");
  }
}

TEST(SendAhead, EndsEachWaitByItsOwnLimit) {
  const RawServer server({}, RawServer::Then::kHang);
  const HttpClient client;
  std::stop_source stop;
  std::vector<HttpRequest> requests(3, Shared(server.url()));
  requests[0].stop = stop.get_token();
  requests[1].timeout = 30ms;
  requests[2].idle_timeout = 30ms;
  client.SendAhead(requests);
  const std::jthread patient([&] { EXPECT_EQ(Fetch(client, requests[0]), "cancelled"); });
  EXPECT_EQ(Fetch(client, requests[1]), "timed out after 30ms");
  EXPECT_EQ(Fetch(client, requests[2]), "timed out: nothing arrived for 30ms");
  stop.request_stop();
}

TEST(BypassesProxy, FollowsTheRulesOfGo) {
  const struct {
    const char* url;
    const char* no_proxy;
    bool want;
  } cases[] = {
      {"https://127.0.0.9:6443", "", true},
      {"https://[::1]:6443", "", true},
      {"https://LOCALHOST", "", true},
      {"https://api.example", "", false},
      {"https://api.example", "*", true},
      {"https://api.corp.example", "other, Corp.Example", true},
      {"https://notcorp.example", "corp.example", false},
      {"https://corp.example", ".corp.example", false},
      {"https://a.corp.example", "*.corp.example", true},
      {"https://corp.example", "corp.example:443", true},
      {"https://corp.example:6443", "corp.example:443", false},
      {"https://192.0.2.77", "192.0.2.64/26", true},
      {"https://192.0.2.128", "192.0.2.64/26", false},
      {"https://192.0.2.1:6443", "192.0.2.1:6443", true},
      {"https://192.0.2.1", "2.1,192.0.2.1/99", false},
      {"https://[2001:db8::5]", "2001:db8::/32", true},
  };
  for (const auto& c : cases) EXPECT_EQ(BypassesProxy(*Url::Parse(c.url), c.no_proxy), c.want) << c.url << c.no_proxy;
}

}  // namespace
}  // namespace runlens
