#include "logs/containers/kubelet_files.h"

#include "base/json/json.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

// The kubelet serves this folder under /logs/.
constexpr std::string_view kServedFolder = "/var/log/";
constexpr std::size_t kMostKubeletReplyBytes = std::size_t{1} << 20U;
constexpr std::size_t kMostRememberedNodes = 10'000;
constexpr Duration kKubeletPatience = 5s;
constexpr Duration kAskAgainAfter = 10min;

}  // namespace

std::optional<bool> KubeletFiles::WasRotated(const Pod& pod, std::string_view container, std::int32_t restarts,
                                             const std::stop_token& stop) const {
  const Result<std::string> pods = FolderOfPods(pod.node, stop);
  if (!pods) return std::nullopt;
  const std::string folder = EscapeUrl(fmt::format("{}_{}_{}", pod.ns, pod.name, pod.uid));
  const Result<std::string> listing =
      Get(pod.node, fmt::format("logs/{}/{}/{}/", *pods, folder, EscapeUrl(container)), stop);
  // It is a page of links: "0.log", and "0.log.20260105-100000" for each rotated file.
  if (!listing || !Contains(*listing, fmt::format(">{}.log", restarts))) return std::nullopt;
  return Contains(*listing, fmt::format(">{}.log.", restarts));
}

Result<std::string> KubeletFiles::Get(const Text& node, std::string_view path, const std::stop_token& stop) const {
  if (const std::scoped_lock lock(mutex_); SystemNow() < refused_until_) return Fail(Code::kForbidden, "forbidden");
  const Result<HttpResponse> response =
      client_->Get({.path = fmt::format("/api/v1/nodes/{}/proxy/{}", EscapeUrl(node), path),
                    .accept = "*/*",
                    .idle_timeout = kKubeletPatience,
                    .stop = stop});
  if (!response && response.error().code == Code::kForbidden) {
    const std::scoped_lock lock(mutex_);
    refused_until_ = SystemNow() + kAskAgainAfter;
  }
  RETURN_IF_ERROR(response);
  return ReadAll(*response->body, kMostKubeletReplyBytes);
}

// Below kServedFolder.
Result<std::string> KubeletFiles::FolderOfPods(const Text& node, const std::stop_token& stop) const {
  if (const std::scoped_lock lock(mutex_); folders_.contains(node)) return folders_.at(node);
  const Result<std::string> text = Get(node, "configz", stop);
  RETURN_IF_ERROR(text);
  const Json settings = Json::Parse(*text).value_or(Json());
  std::string folder = settings["kubeletconfig"]["podLogsDir"].string();
  if (folder.empty()) folder = "/var/log/pods";  // It is a setting since Kubernetes 1.30.
  if (!folder.starts_with(kServedFolder)) return Fail(Code::kNotFound, "the kubelet does not serve {}", folder);
  const std::scoped_lock lock(mutex_);
  if (folders_.size() == kMostRememberedNodes) folders_.clear();
  return folders_[node] = EscapeUrl(folder.substr(kServedFolder.size()));
}

}  // namespace runlens
