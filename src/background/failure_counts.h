#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "inventory/snapshot.h"
#include "model/cause.h"

namespace runlens {

class PrometheusWriter;

// Failures by namespace and cause. Thread-safe.
class FailureCounts {
 public:
  void Add(const Text& ns, Cause cause, Time now);
  // With a zero for each that may come, since Prometheus sees no increase in a series that begins at one.
  void Write(const Snapshot& snapshot, PrometheusWriter& out);

 private:
  struct OfNamespace {
    std::map<Cause, std::int64_t> by_cause;
    Time seen_at;
  };

  std::mutex mutex_;
  std::map<Text, OfNamespace> namespaces_;
};

}  // namespace runlens
