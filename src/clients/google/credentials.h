#pragma once

#include <stop_token>
#include <string>

#include "base/result.h"
#include "base/shared_fetch.h"
#include "base/time.h"

namespace runlens {

struct GoogleIdentity {
  std::string token;  // A secret.
  Time expires_at;
  std::string project;        // Empty if the credentials name none.
  std::string quota_project;  // For X-Goog-User-Project. Mostly empty.
};

// Application Default Credentials: the file in GOOGLE_APPLICATION_CREDENTIALS, or else gcloud's, or else the metadata
// server. Nothing is read or contacted before the first call. Thread-safe.
class GoogleCredentials {
 public:
  explicit GoogleCredentials(std::string scope) : scope_(std::move(scope)) {}

  // A token with some minutes left, and other than `rejected_token` if a new one can be had.
  Result<GoogleIdentity> Get(const std::stop_token& stop, const std::string& rejected_token = {}) const;

 private:
  std::string scope_;
  mutable SharedFetch<GoogleIdentity> identity_;
};

}  // namespace runlens
