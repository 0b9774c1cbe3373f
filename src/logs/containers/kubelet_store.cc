#include <functional>
#include <utility>

#include "base/text/strings.h"
#include "clients/kubernetes/client.h"
#include "logs/containers/container_logs.h"
#include "logs/containers/kubelet_files.h"
#include "logs/stores.h"

namespace runlens {
namespace {

// A silent connection may be a dead one. Opening it again loses nothing.
constexpr Duration kFollowIdleTimeout = 2min;
constexpr std::size_t kMostLinesOfShortTail = 2000;

bool LacksTimestamp(std::string_view line) { return !line.empty() && (line.front() < '0' || line.front() > '9'); }

// A runtime stores a long line in pieces, and `sinceTime` chooses among the pieces. So a reply can open with the rest
// of an earlier line, without a timestamp. This skips it.
class FromFirstWholeLine : public ByteStream {
 public:
  using Opener = std::function<Result<std::unique_ptr<ByteStream>>()>;

  FromFirstWholeLine(std::unique_ptr<ByteStream> body, Opener open_uncut)
      : body_(std::move(body)), open_uncut_(std::move(open_uncut)) {}

  Result<std::string_view> Read() override {
    Result<std::string_view> piece = body_->Read();
    if (std::exchange(has_begun_, true) || !piece || !LacksTimestamp(*piece)) return piece;
    while (piece && !piece->empty() && !Contains(*piece, "\n")) piece = body_->Read();
    RETURN_IF_ERROR(piece);
    if (piece->empty()) {
      // With no newline it may be the kubelet's complaint instead, which the uncut log would repeat.
      Result<std::unique_ptr<ByteStream>> uncut = open_uncut_();
      RETURN_IF_ERROR(uncut);
      body_ = std::move(*uncut);
      return body_->Read();
    }
    const std::string_view rest = After(*piece, "\n");
    return rest.empty() ? body_->Read() : rest;
  }

 private:
  std::unique_ptr<ByteStream> body_;
  Opener open_uncut_;
  bool has_begun_ = false;
};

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
    if (!piece->empty() || !LacksTimestamp(unfinished_)) return piece;
    return Fail(unfinished_.starts_with("unable to retrieve container logs") ? Code::kNotFound : Code::kUnavailable,
                "the kubelet says: {}", unfinished_);
  }

 private:
  static constexpr std::size_t kMostQuoted = 300;

  std::unique_ptr<ByteStream> body_;
  std::string unfinished_;  // The start of the last line.
};

Failure Explain(const Error& error, std::string_view ns) {
  switch (error.code) {
    case Code::kForbidden:
      return Fail(error.code, "{}; ask for a role with `get` on pods/log in namespace {}", error.message, ns);
    // A 400 says that the container has not started, has no earlier run, or was cleaned up.
    case Code::kInvalid:
      return Fail(Code::kNotFound, "{}", error.message);
    default:
      return Failure(error);
  }
}

class KubeletLogs : public ContainerLogs {
 public:
  explicit KubeletLogs(std::shared_ptr<const KubernetesClient> client) : client_(std::move(client)), files_(client_) {}

  std::string Name() const override { return "kubernetes"; }

  Result<std::unique_ptr<ByteStream>> Open(const Pod& pod, std::string_view container,
                                           const ContainerLogRequest& request) const override {
    if (client_ == nullptr) return Fail(Code::kUnavailable, "there is no Kubernetes cluster to read it from");
    if (pod.node.empty()) return Fail(Code::kNotFound, "the pod has no node");
    ApiRequest get{.path = fmt::format("/api/v1/namespaces/{}/pods/{}/log", EscapeUrl(pod.ns), EscapeUrl(pod.name)),
                   .query = {{"container", std::string(container)}, {"timestamps", "true"}},
                   .accept = "*/*",
                   .open_ended = request.follow,
                   .stop = request.stop,
                   .is_long = !request.tail_lines || *request.tail_lines > kMostLinesOfShortTail};
    if (request.previous) get.query.emplace_back("previous", "true");
    if (request.tail_lines) get.query.emplace_back("tailLines", std::to_string(*request.tail_lines));
    if (request.max_bytes) get.query.emplace_back("limitBytes", std::to_string(*request.max_bytes));
    if (request.follow) {
      get.query.emplace_back("follow", "true");
      get.idle_timeout = kFollowIdleTimeout;
    }
    Result<std::unique_ptr<ByteStream>> body =
        request.since >= Time(1s) ? FetchSince(get, pod.ns, request.since) : Fetch(get, pod.ns);
    RETURN_IF_ERROR(body);
    return std::make_unique<KubeletStream>(std::move(*body));
  }

  std::optional<bool> WasRotated(const Pod& pod, std::string_view container, std::int32_t restarts,
                                 const std::stop_token& stop) const override {
    return files_.WasRotated(pod, container, restarts, stop);
  }

 private:
  Result<std::unique_ptr<ByteStream>> Fetch(const ApiRequest& get, const Text& ns) const {
    Result<HttpResponse> response = client_->Get(get);
    if (!response) return Explain(response.error(), ns);
    return std::move(response->body);
  }

  Result<std::unique_ptr<ByteStream>> FetchSince(const ApiRequest& uncut, const Text& ns, Time since) const {
    ApiRequest cut = uncut;
    cut.query.emplace_back("sinceTime", FormatRfc3339(since));
    Result<std::unique_ptr<ByteStream>> body = Fetch(cut, ns);
    RETURN_IF_ERROR(body);
    return std::make_unique<FromFirstWholeLine>(std::move(*body), [this, uncut, ns] { return Fetch(uncut, ns); });
  }

  std::shared_ptr<const KubernetesClient> client_;
  KubeletFiles files_;
};

}  // namespace

Result<LogStorePtr> OpenKubeletStore(std::string_view /*argument*/, const LogStoreOptions& options) {
  return StoreOfContainerLogs(std::make_unique<KubeletLogs>(options.kubernetes));
}

LogStorePtr KubeletIfAny(const LogStoreOptions& options) {
  return options.kubernetes == nullptr ? nullptr : *OpenKubeletStore({}, options);
}

}  // namespace runlens
