#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "clients/kubernetes/client.h"
#include "model/pod.h"

namespace runlens {

// The names of a node's log files, which alone prove that a log was rotated. Listing them takes `get` on nodes/proxy,
// which few have, so a refusal is remembered for a while. Thread-safe.
class KubeletFiles {
 public:
  explicit KubeletFiles(std::shared_ptr<const KubernetesClient> client) : client_(std::move(client)) {}

  // As ContainerLogs::WasRotated.
  std::optional<bool> WasRotated(const Pod& pod, std::string_view container, std::int32_t restarts,
                                 const std::stop_token& stop) const;

 private:
  Result<std::string> Get(const Text& node, std::string_view path, const std::stop_token& stop) const;
  Result<std::string> FolderOfPods(const Text& node, const std::stop_token& stop) const;

  std::shared_ptr<const KubernetesClient> client_;
  mutable std::mutex mutex_;
  mutable std::map<Text, std::string> folders_;  // By node.
  mutable Time refused_until_;
};

}  // namespace runlens
