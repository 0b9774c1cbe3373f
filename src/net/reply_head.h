#pragma once

#include <curl/curl.h>

#include <cstddef>
#include <string_view>

#include "net/http_client.h"

namespace runlens {

// Gathers the status and the headers of one reply from libcurl. For HttpClient alone. Must outlive the transfer.
class ReplyHead {
 public:
  void ReceiveFrom(CURL* easy);

  bool is_complete() const { return is_complete_; }
  // Whether a body follows, and is gzip.
  bool IsPacked(const HttpRequest& request) const;
  // Without a body.
  HttpResponse Take() { return std::move(response_); }

 private:
  static std::size_t OnLine(char* bytes, std::size_t one, std::size_t size, void* self);
  bool Add(std::string_view line);

  HttpResponse response_;
  std::size_t bytes_ = 0;
  bool is_complete_ = false;
};

}  // namespace runlens
