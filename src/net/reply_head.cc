#include "net/reply_head.h"

#include "base/text/strings.h"

namespace runlens {

void ReplyHead::ReceiveFrom(CURL* easy) {
  response_.sent_at = SystemNow();
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, OnLine);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, this);
}

bool ReplyHead::IsPacked(const HttpRequest& request) const {
  const bool has_body = request.method != "HEAD" && response_.status != 204 && response_.status != 304 &&
                        FindHeader(response_.headers, "Content-Length") != "0";
  return has_body && EqualsIgnoringCase(FindHeader(response_.headers, "Content-Encoding"), "gzip");
}

std::size_t ReplyHead::OnLine(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
  return static_cast<ReplyHead*>(self)->Add({bytes, size}) ? size : 0;
}

bool ReplyHead::Add(std::string_view line) {
  constexpr std::size_t kMostHeaderBytes = std::size_t{1} << 20U;
  if (is_complete_) return true;  // A trailer.
  if (line.starts_with("HTTP/")) {
    response_.status = static_cast<int>(ParseInteger(After(line, " ").substr(0, 3)).value_or(0));
    response_.headers.clear();
  } else if (Trim(line).empty()) {
    is_complete_ = response_.status >= 200;
    response_.received_at = SystemNow();
  } else {
    response_.headers.emplace_back(Before(line, ":"), Trim(After(line, ":")));
  }
  bytes_ += line.size();
  return bytes_ <= kMostHeaderBytes;
}

}  // namespace runlens
