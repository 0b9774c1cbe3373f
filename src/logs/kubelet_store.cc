#include "clients/kubernetes/client.h"
#include "logs/container_logs.h"
#include "logs/stores.h"

namespace runlens {
namespace {

// A silent connection may be a dead one. Opening it again loses nothing.
constexpr Duration kFollowIdleTimeout = 2min;

// The kubelet reports a failure that comes after its 200 as a last line, without a timestamp or a newline.
class KubeletStream : public ByteStream {
 public:
  explicit KubeletStream(std::unique_ptr<ByteStream> body) : body_(std::move(body)) {}

  Result<std::string_view> Read() override {
    Result<std::string_view> piece = body_->Read();
    RETURN_IF_ERROR(piece);
    const std::size_t newline = piece->rfind('\n');
    if (newline != std::string_view::npos) unfinished_.clear();
    unfinished_ += piece->substr(newline + 1, kMostQuoted - unfinished_.size());
    const bool is_complaint = !unfinished_.empty() && (unfinished_.front() < '0' || unfinished_.front() > '9');
    if (!piece->empty() || !is_complaint) return piece;
    return Fail(unfinished_.starts_with("unable to retrieve container logs") ? Code::kNotFound : Code::kUnavailable,
                "the kubelet says: {}", unfinished_);
  }

 private:
  static constexpr std::size_t kMostQuoted = 300;

  std::unique_ptr<ByteStream> body_;
  std::string unfinished_;  // The start of the last line.
};

Failure Explain(const Error& error, const Pod& pod) {
  switch (error.code) {
    case Code::kForbidden:
      return Fail(error.code, "{}; ask for a role with `get` on pods/log in namespace {}", error.message, pod.ns);
    // A 400 says that the container has not started, has no earlier run, or was cleaned up.
    case Code::kInvalid:
      return Fail(Code::kNotFound, "{}", error.message);
    default:
      return Failure(error);
  }
}

class KubeletLogs : public ContainerLogs {
 public:
  explicit KubeletLogs(std::shared_ptr<const KubernetesClient> client) : client_(std::move(client)) {}

  std::string Name() const override { return "kubernetes"; }

  Result<std::unique_ptr<ByteStream>> Open(const Pod& pod, std::string_view container,
                                           const ContainerLogRequest& request) const override {
    if (client_ == nullptr) return Fail(Code::kUnavailable, "there is no Kubernetes cluster to read it from");
    if (pod.node.empty()) return Fail(Code::kNotFound, "the pod has no node");
    ApiRequest get{.path = fmt::format("/api/v1/namespaces/{}/pods/{}/log", EscapeUrl(pod.ns), EscapeUrl(pod.name)),
                   .query = {{"container", std::string(container)}, {"timestamps", "true"}},
                   .accept = "*/*",
                   .open_ended = request.follow,
                   .stop = request.stop};
    if (request.previous) get.query.emplace_back("previous", "true");
    if (request.since >= Time(1s)) get.query.emplace_back("sinceTime", FormatRfc3339(request.since));
    if (request.tail_lines) get.query.emplace_back("tailLines", std::to_string(*request.tail_lines));
    if (request.follow) {
      get.query.emplace_back("follow", "true");
      get.idle_timeout = kFollowIdleTimeout;
    }
    Result<HttpResponse> response = client_->Get(get);
    if (!response) return Explain(response.error(), pod);
    return std::make_unique<KubeletStream>(std::move(response->body));
  }

 private:
  std::shared_ptr<const KubernetesClient> client_;
};

}  // namespace

Result<LogStorePtr> OpenKubeletStore(std::string_view /*argument*/, const LogStoreOptions& options) {
  return StoreOfContainerLogs(std::make_unique<KubeletLogs>(options.kubernetes));
}

LogStorePtr KubeletIfAny(const LogStoreOptions& options) {
  return options.kubernetes == nullptr ? nullptr : *OpenKubeletStore({}, options);
}

}  // namespace runlens
