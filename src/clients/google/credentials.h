#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <utility>

#include "base/result.h"
#include "base/shared_fetch.h"
#include "base/time.h"

namespace runlens {

struct GoogleIdentity {
  std::string token;  // A secret.
  Time expires_at;
  std::string project;        // Empty if the credentials name none.
  std::string quota_project;  // For X-Goog-User-Project. Mostly empty.
  bool is_user = false;       // A person's login, which has no project of its own to charge its reads to.
};

// A refresh token of a credentials file, and the one that Google has given in its place. Both are secrets.
using RenewedTokens = std::map<std::string, std::string>;

// Application Default Credentials: the file in GOOGLE_APPLICATION_CREDENTIALS, or else gcloud's, or else the metadata
// server. Nothing is read or contacted before the first call. Thread-safe.
class GoogleCredentials {
 public:
  // gcloud is slow to tell its project, so it is asked only for a caller that `needs_project`, or to find one to
  // charge.
  GoogleCredentials(std::string scope, bool needs_project) : scope_(std::move(scope)), needs_project_(needs_project) {}

  // A token with some minutes left, and other than `rejected_token` if a new one can be had.
  Result<GoogleIdentity> Get(const std::stop_token& stop, const std::string& rejected_token = {}) const;

 private:
  std::string scope_;
  bool needs_project_;
  mutable RenewedTokens renewed_;  // Used only within a fetch.
  mutable SharedFetch<GoogleIdentity> identity_;
};

}  // namespace runlens
