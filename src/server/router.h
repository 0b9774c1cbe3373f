#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "auth/authority.h"
#include "net/http_server.h"
#include "server/caller_limiter.h"
#include "server/reply_record.h"
#include "server/route.h"

namespace runlens {

// Finds each request's route, and lets only those through who may use it.
class Router final : public HttpHandler {
 public:
  // Without an `authority`, it answers whoever names this machine's loopback and is not a page from elsewhere.
  Router(std::vector<Route> routes, std::shared_ptr<Authority> authority, CallerLimits limits = {},
         ReplyObserver observer = {});

  std::optional<ServerResponse> AnswerAtOnce(const ServerRequest& request) const override;
  ServerResponse Answer(const ServerRequest& request) const override;
  ServerResponse Refuse(const ServerRequest& request, int status, const Error& error) const override;
  void Observe(const ServerRequest& request, const ServerResponse& response, Duration took) const override;

 private:
  Result<Caller> Identify(const ServerRequest& request) const;
  ServerResponse AnswerWithinLimits(Call& call) const;
  // Fills in `call.path`.
  const Route* Find(Call& call) const;
  ServerResponse RefuseUnrouted(const ServerRequest& request) const;
  ServerResponse Follow(const Route& route, Call& call) const;
  ServerResponse Refuse(const ServerRequest& request, const Error& error) const;

  std::vector<Route> routes_;
  std::shared_ptr<Authority> authority_;
  mutable CallerLimiter limiter_;
  ReplyObserver observer_;
};

}  // namespace runlens
