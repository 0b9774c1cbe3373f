#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "net/http_server.h"

// HTTP/1.1 as bytes: requests in, responses out.
namespace runlens {

// Reads one request, wherever its pieces happen to end.
class RequestParser {
 public:
  struct Progress {
    bool complete = false;
    int refusal = 0;  // If not zero, the status to refuse with. The connection is then of no more use.
    std::string reason;
  };

  // Fills in `request`, which must outlive the parser.
  static std::unique_ptr<RequestParser> Create(ServerRequest& request, const ServerLimits& limits);
  virtual ~RequestParser() = default;

  // Removes from `input` what it could use. It leaves less than `header_bytes` of an incomplete request there.
  virtual Progress Feed(std::string& input) = 0;
  // Once complete.
  virtual bool KeepsAlive() const = 0;
  virtual bool UnderstandsChunks() const = 0;
};

enum class Framing : std::uint8_t { kLength, kChunks, kUntilClose };

// The status line and the headers. A line break in a header becomes a space.
std::string FormatHead(const ServerResponse& response, Framing framing, bool keep_alive);
// An empty `piece` gives the chunk that ends a body.
std::string FormatChunk(std::string_view piece);

}  // namespace runlens
