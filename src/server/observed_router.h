#pragma once

#include <chrono>
#include <utility>

#include "server/router.h"
#include "server/server.h"

namespace runlens {

// Answers as `router` does, and tells `observer` of each reply.
class ObservedRouter final : public HttpHandler {
 public:
  ObservedRouter(const Router& router, ReplyObserver observer) : router_(&router), observer_(std::move(observer)) {}

  std::optional<ServerResponse> AnswerAtOnce(const ServerRequest& request) const override {
    const auto began_at = Steady::now();
    std::optional<ServerResponse> response = router_->AnswerAtOnce(request);
    if (response) Tell(request, response->status, began_at);
    return response;
  }
  ServerResponse Answer(const ServerRequest& request) const override {
    const auto began_at = Steady::now();
    ServerResponse response = router_->Answer(request);
    Tell(request, response.status, began_at);
    return response;
  }
  ServerResponse Refuse(const ServerRequest& request, int status, const Error& error) const override {
    Tell(request, status, Steady::now());
    return router_->Refuse(request, status, error);
  }

 private:
  using Steady = std::chrono::steady_clock;

  void Tell(const ServerRequest& request, int status, Steady::time_point began_at) const {
    if (observer_) observer_(router_->PatternOf(request), status, Steady::now() - began_at);
  }

  const Router* router_;
  ReplyObserver observer_;
};

}  // namespace runlens
