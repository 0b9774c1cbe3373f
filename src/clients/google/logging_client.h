#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/json/json.h"
#include "clients/google/credentials.h"
#include "clients/google/read_quota.h"
#include "net/http_client.h"

namespace runlens {

struct EntriesRequest {
  std::string filter;
  bool newest_first = true;
  std::size_t page_size = 0;
  std::string page_token;
  bool can_wait = false;  // For the read quota, rather than fail.
  std::stop_token stop;
};

// Cloud Logging's `entries:list` on one project or log view. All its users share one read quota. Thread-safe.
class CloudLoggingClient {
 public:
  // An empty `resource` is the credentials' project, and an empty `endpoint` is Google's. Contacts nothing yet.
  static Result<std::unique_ptr<CloudLoggingClient>> Create(std::string_view resource, const std::string& endpoint);
  CloudLoggingClient(std::string resource, std::string url);

  // {"entries", "nextPageToken"}, both optional. kExpired if the page token is refused.
  Result<Json> List(const EntriesRequest& request) const;

 private:
  // `payer` is the project that the read is charged to, or empty for the credentials' own.
  Result<Json> Send(const EntriesRequest& request, const std::string& token, const std::string& resource,
                    const std::string& payer) const;

  std::string resource_;
  std::string url_;
  GoogleCredentials credentials_;
  HttpClient http_;
  mutable ReadQuota quota_;
  mutable std::atomic<std::size_t> first_payer_ = 0;  // Those before it refused to be charged.
};

}  // namespace runlens
