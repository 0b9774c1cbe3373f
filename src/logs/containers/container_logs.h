#pragma once

#include <cstddef>
#include <cstdint>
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
  // These three only save work: a source may give more than they ask for.
  Time since;
  std::optional<std::size_t> tail_lines;
  std::optional<std::size_t> max_bytes;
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

  // Whether the start of the log of the container's run after so many `restarts` was moved out of Open's reach.
  // Nothing if that cannot be told.
  virtual std::optional<bool> WasRotated(const Pod& /*pod*/, std::string_view /*container*/, std::int32_t /*restarts*/,
                                         const std::stop_token& /*stop*/) const {
    return std::nullopt;
  }
};

// Adds merging, paging and following to `logs`.
LogStorePtr StoreOfContainerLogs(std::unique_ptr<const ContainerLogs> logs);

}  // namespace runlens
