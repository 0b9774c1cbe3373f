#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "logs/store.h"

namespace runlens {

struct ContainerLogRequest {
  bool previous = false;
  bool follow = false;
  // These two only save work: a source may give more than they ask for.
  Time since;
  std::optional<std::size_t> tail_lines;
  std::stop_token stop;
};

// A place that keeps one stream of text for each container, as the kubelet does. Thread-safe.
class ContainerLogs {
 public:
  virtual ~ContainerLogs() = default;

  virtual std::string Name() const = 0;
  // Saved files: cheap to read whole, but perhaps edited, and with more in them than a pod's status suggests.
  virtual bool IsRecording() const { return false; }

  // Lines in the form of `kubectl logs --timestamps`. One without a timestamp gets that of the line before it.
  // kNotFound if there is no such log. The stream must not outlive this object.
  virtual Result<std::unique_ptr<ByteStream>> Open(const Pod& pod, std::string_view container,
                                                   const ContainerLogRequest& request) const = 0;
};

// Adds merging, paging and following to `logs`.
LogStorePtr StoreOfContainerLogs(std::unique_ptr<const ContainerLogs> logs);

}  // namespace runlens
