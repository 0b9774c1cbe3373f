#include "net/server/wire.h"

#include <algorithm>
#include <array>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <ctime>
#include <iterator>

#include "base/text/strings.h"

namespace runlens {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using BeastText = boost::beast::string_view;

constexpr int kHttp11 = 11;

class BeastParser final : public RequestParser, private http::basic_parser<true> {
 public:
  BeastParser(ServerRequest& request, const ServerLimits& limits) : request_(&request), limits_(&limits) {
    // Beast applies its header limit to each call and not at all to trailers, so Feed does the counting.
    header_limit(UINT32_MAX);
    body_limit(limits.body_bytes);
  }

  Progress Feed(std::string& input) override {
    error_code error;
    std::size_t used = 0;
    while (!error && !is_done() && used < input.size()) {
      const bool in_header = !is_header_done();
      const std::size_t bytes = put(boost::asio::const_buffer(input.data() + used, input.size() - used), error);
      used += bytes;
      if (in_header) header_bytes_ += bytes;
    }
    input.erase(0, used);

    if (error == http::error::body_limit) {
      return {.refusal = 413, .reason = fmt::format("the request's body is over {} bytes", limits_->body_bytes)};
    }
    if (error && error != http::error::need_more) return Malformed(error.message());
    if (header_bytes_ + (is_done() ? 0 : input.size() + 1) > limits_->header_bytes) {
      return {.refusal = 431, .reason = fmt::format("the URL and headers are over {} bytes", limits_->header_bytes)};
    }
    return is_done() ? CheckWhole() : Progress{};
  }

  bool KeepsAlive() const override { return keeps_alive_; }
  bool UnderstandsChunks() const override { return version_ >= kHttp11; }

 private:
  static Progress Malformed(std::string_view why) {
    return {.refusal = 400, .reason = fmt::format("not a valid HTTP request: {}", why)};
  }

  std::ptrdiff_t CountHeaders(std::string_view name) const {
    return std::ranges::count_if(request_->headers, [&](const auto& h) { return EqualsIgnoringCase(h.first, name); });
  }

  // Refuses what a proxy in front might have read differently.
  Progress CheckWhole() const {
    if (!request_->path.starts_with('/')) return Malformed("the path does not start with a slash");
    const std::ptrdiff_t hosts = CountHeaders("Host");
    if (hosts > 1 || (hosts == 0 && version_ >= kHttp11)) return Malformed("it needs one Host header");
    if (CountHeaders("Transfer-Encoding") > 0 &&
        !EqualsIgnoringCase(FindHeader(request_->headers, "Transfer-Encoding"), "chunked")) {
      return Malformed("the only transfer encoding is chunked");
    }
    return {.complete = true};
  }

  void on_request_impl(http::verb /*verb*/, BeastText method, BeastText target, int version,
                       error_code& /*error*/) override {
    request_->method = method;
    request_->path = Before(target, "?");
    request_->query = After(target, "?");
    version_ = version;
  }
  void on_field_impl(http::field /*field*/, BeastText name, BeastText value, error_code& /*error*/) override {
    // Trailers arrive here too. A proxy that strips identity headers may pass those on.
    if (!past_header_) request_->headers.emplace_back(name, value);
  }
  void on_header_impl(error_code& /*error*/) override {
    past_header_ = true;
    keeps_alive_ = keep_alive();
  }
  std::size_t on_body_impl(BeastText piece, error_code& /*error*/) override {
    request_->body.append(piece);
    return piece.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, BeastText piece, error_code& error) override {
    return on_body_impl(piece, error);
  }
  void on_response_impl(int /*status*/, BeastText /*reason*/, int /*version*/, error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, error_code& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, BeastText /*extensions*/, error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  ServerRequest* request_;
  const ServerLimits* limits_;
  std::size_t header_bytes_ = 0;
  int version_ = kHttp11;
  bool past_header_ = false;
  bool keeps_alive_ = false;
};

void AppendHeader(std::string& head, std::string_view name, std::string_view value) {
  const auto start = std::ssize(head);
  head.append(name).append(": ").append(value);
  std::replace_if(head.begin() + start, head.end(), [](char c) { return c == '\r' || c == '\n' || c == '\0'; }, ' ');
  head += "\r\n";
}

std::string HttpDate() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", gmtime_r(&now, &parts))};
}

}  // namespace

std::unique_ptr<RequestParser> RequestParser::Create(ServerRequest& request, const ServerLimits& limits) {
  return std::make_unique<BeastParser>(request, limits);
}

std::string FormatHead(const ServerResponse& response, Framing framing, bool keep_alive) {
  const std::string_view reason = http::obsolete_reason(static_cast<http::status>(response.status));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
  AppendHeader(head, "Date", HttpDate());
  for (const auto& [name, value] : response.headers) AppendHeader(head, name, value);
  if (framing == Framing::kLength) AppendHeader(head, "Content-Length", std::to_string(response.body.size()));
  if (framing == Framing::kChunks) AppendHeader(head, "Transfer-Encoding", "chunked");
  AppendHeader(head, "Connection", keep_alive ? "keep-alive" : "close");
  return head += "\r\n";
}

std::string FormatChunk(std::string_view piece) { return fmt::format("{:x}\r\n{}\r\n", piece.size(), piece); }

}  // namespace runlens
