#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "base/json/json.h"
#include "clients/nomad/access.h"
#include "net/server_clock.h"

namespace runlens {

struct NomadRequest {
  std::string path;  // With each name in it escaped.
  Fields query;
  std::stop_token stop;
  Duration idle_timeout = 30s;
  bool open_ended = false;  // A stream or a blocking query, to which --request-timeout does not apply.
};

// GET requests to one Nomad agent, and nothing else. Thread-safe.
class NomadClient {
 public:
  // Contacts nothing yet. All but the address comes from the nomad CLI's variables.
  static Result<std::shared_ptr<const NomadClient>> Create(const std::string& address, Duration request_timeout);
  NomadClient(NomadAccess access, Duration request_timeout);

  // Any status but 200 is an error, in Nomad's own words.
  Result<HttpResponse> Get(const NomadRequest& request) const;
  Result<Json> GetJson(const NomadRequest& request) const;
  // Passes on each item of a list as it arrives, page after page. Gives the index at which the list began.
  Result<std::int64_t> List(NomadRequest request, const std::function<void(const Json&)>& on_item) const;

  std::string Describe() const { return "Nomad at " + access_.shown_address; }
  // Empty for all.
  const std::string& DefaultNamespace() const { return access_.ns; }
  const ServerClock& clock() const { return clock_; }

 private:
  Error ErrorOf(HttpResponse& response) const;

  NomadAccess access_;
  Duration request_timeout_;
  HttpClient http_;
  mutable ServerClock clock_;
};

using NomadClientPtr = std::shared_ptr<const NomadClient>;

// The index of the last write that a reply has seen.
std::int64_t IndexOf(const HttpResponse& response);

}  // namespace runlens
