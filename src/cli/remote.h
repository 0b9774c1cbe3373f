#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "net/http_client.h"
#include "operations/changes.h"
#include "operations/operation.h"

namespace runlens {

// Asks a running `runlens serve`. Its refusals come back as the errors that a local answer would have given.
class Remote {
 public:
  static Result<std::unique_ptr<Remote>> Create(std::string_view url, Duration timeout);
  Remote(std::string url, Duration timeout) : url_(std::move(url)), timeout_(timeout) {}

  Result<Reply> Ask(std::string_view operation, const Arguments& arguments, const std::stop_token& stop) const;
  // Connects again, with a warning, whenever a stream that was open breaks.
  Result<void> FollowChanges(const Arguments& arguments,
                             const std::function<Result<void>(const ChangeEvent&)>& on_event,
                             const std::stop_token& stop) const;

 private:
  Result<Reply> Get(std::string_view route, const Arguments& arguments, bool open_ended,
                    const std::stop_token& stop) const;

  std::string url_;
  Duration timeout_;
  HttpClient client_;
};

}  // namespace runlens
