#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/text/strings.h"
#include "clients/kubernetes/client.h"
#include "model/batch.h"

namespace runlens::testing {

struct Reply {
  std::string body;
  std::optional<Error> refusal;  // In place of a response.
  std::optional<Error> cut;      // After the body.
  std::string content_type = "application/json";
};

inline Reply Refused(Code code, std::string message) { return {.refusal = Error{code, std::move(message)}}; }
inline Reply Forbidden() { return Refused(Code::kForbidden, R"(x is forbidden: User "u" cannot list resource "x")"); }
inline Reply Down() { return Refused(Code::kUnavailable, "cannot reach S: connection refused"); }

inline std::string Item(std::string_view name, int version = 1) {
  return fmt::format(R"({{"metadata":{{"name":"{0}","namespace":"a","uid":"{0}","resourceVersion":"{1}"}}}})", name,
                     version);
}

inline Reply ListOf(const std::vector<std::string>& names, int version = 1, std::string_view next_page = "") {
  std::vector<std::string> items;
  items.reserve(names.size());
  for (const std::string& name : names) items.push_back(Item(name));
  return {fmt::format(R"({{"kind":"List","metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
                      version, next_page, Join(items, ","))};
}

// Aggregated discovery of one group. `versions` is a JSON list.
inline Reply Groups(std::string_view group = "other.example", std::string_view versions = "[]") {
  return {fmt::format(R"({{"kind":"APIGroupDiscoveryList","items":[{{"metadata":{{"name":"{}"}},"versions":{}}}]}})",
                      group, versions)};
}

// "pods/a complete =x,y -z": the collection, its state, what replaces or changes it, and what is removed.
inline std::string Summary(const Batch& batch) {
  constexpr const char* kStates[] = {"complete", "not installed", "stale", "unread"};
  const Coverage& coverage = batch.coverage;
  std::string text(Before(coverage.collection.resource, "."));
  if (!coverage.collection.ns.empty()) text += "/" + coverage.collection.ns;
  text += fmt::format(" {}", kStates[static_cast<int>(coverage.state)]);
  if (!coverage.error.message.empty()) text += fmt::format(" ({})", coverage.error.message);
  if (batch.replaces) text += " =";
  for (const ObjectPtr& object : batch.removals) text += " -" + object->name.str();
  for (const ObjectPtr& object : batch.upserts) text += " +" + object->name.str();
  return text;
}

// Gives each path its replies in order; watches go by "watch <path>". When they run out, a list repeats the last one
// and a watch stays open and silent. A path without replies is not found.
class ScriptedClient : public KubernetesClient {
 public:
  using Script = std::map<std::string, std::deque<Reply>>;

  explicit ScriptedClient(Script script) : script_(std::move(script)) {}

  Result<HttpResponse> Get(const ApiRequest& request) const override {
    std::optional<Reply> reply = Next(request);
    while (!reply && SleepFor(1h, request.stop)) {
    }
    if (!reply) return Fail(Code::kCancelled, "cancelled");
    if (reply->refusal) return Failure(*reply->refusal);
    std::unique_ptr<ByteStream> end = reply->cut ? std::make_unique<Broken>(*reply->cut) : StreamOf("");
    return HttpResponse{200, {{"Content-Type", reply->content_type}}, Prepend(reply->body, std::move(end))};
  }
  std::string Describe() const override { return "a script"; }
  std::string DefaultNamespace() const override { return "a"; }

  // Those for `key`, or all.
  std::vector<ApiRequest> Requests(std::string_view key = "") const {
    const std::scoped_lock lock(mutex_);
    std::vector<ApiRequest> requests = requests_;
    std::erase_if(requests, [&](const ApiRequest& request) { return !key.empty() && KeyOf(request) != key; });
    return requests;
  }
  // The value of one parameter in each request for `key`.
  std::vector<std::string> Sent(std::string_view key, std::string_view parameter) const {
    std::vector<std::string> values;
    for (const ApiRequest& request : Requests(key)) values.emplace_back(FindHeader(request.query, parameter));
    return values;
  }

 private:
  class Broken : public ByteStream {
   public:
    explicit Broken(Error error) : error_(std::move(error)) {}
    Result<std::string_view> Read() override { return Failure(error_); }

   private:
    Error error_;
  };

  static std::string KeyOf(const ApiRequest& request) { return (request.open_ended ? "watch " : "") + request.path; }

  std::optional<Reply> Next(const ApiRequest& request) const {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
    std::deque<Reply>& replies = script_[KeyOf(request)];
    if (replies.empty()) return request.open_ended ? std::nullopt : std::optional(Refused(Code::kNotFound, "no path"));
    Reply reply = replies.front();
    if (request.open_ended || replies.size() > 1) replies.pop_front();
    return reply;
  }

  mutable std::mutex mutex_;
  mutable Script script_;
  mutable std::vector<ApiRequest> requests_;
};

}  // namespace runlens::testing
