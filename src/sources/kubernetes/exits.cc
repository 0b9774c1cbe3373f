#include "sources/kubernetes/exits.h"

#include "base/time_limit.h"

namespace runlens {
namespace {

bool LogEnds(const KubernetesClient& client, const Pod& pod, std::string_view container, const std::stop_token& stop) {
  TimeLimit limit(stop);
  const auto asked_at = std::chrono::steady_clock::now();
  const Result<HttpResponse> log =
      client.Get({.path = fmt::format("/api/v1/namespaces/{}/pods/{}/log", EscapeUrl(pod.ns), EscapeUrl(pod.name)),
                  .query = {{"container", std::string(container)}, {"follow", "true"}, {"tailLines", "1"}},
                  .accept = "*/*",
                  .open_ended = true,
                  .idle_timeout = 5s,
                  .stop = limit.token()});
  // A node that is slow to answer is slow to learn of an exit, too.
  limit.EndAfter(300ms + (std::chrono::steady_clock::now() - asked_at) * 5);
  while (log) {
    const Result<std::string_view> piece = log->body->Read();
    if (!piece || piece->empty()) return piece.has_value();
  }
  return false;
}

}  // namespace

bool HasAlreadyExited(const KubernetesClient& client, const Pod& pod, std::string_view container,
                      const std::stop_token& stop) {
  // The kubelet asks the runtime when a log is opened and then only once a second, and the runtime lags too.
  constexpr int kAsks = 2;
  for (int ask = 0; ask < kAsks; ++ask) {
    if (LogEnds(client, pod, container, stop)) return true;
  }
  return false;
}

}  // namespace runlens
