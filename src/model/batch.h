#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/object.h"

namespace runlens {

// What one list request covers.
struct Collection {
  System system = System::kKubernetes;
  Kind kind = Kind::kPod;
  std::string resource;  // As kubectl names it: "pods", "workloads.kueue.x-k8s.io". Unique within its system.
  std::string ns;        // Empty for all namespaces, and for a cluster-wide kind.

  bool operator==(const Collection&) const = default;
};

// How far a collection can be trusted. Absence is evidence only when the list was complete.
struct Coverage {
  enum class State : std::uint8_t {
    kComplete,
    kNotInstalled,  // Its CRD is absent, which is normal: there are no such objects.
    kStale,         // It was read, but has not been current since `since`.
    kUnread,        // It never was read: forbidden, unreachable, or left out of a file.
  };

  Collection collection;
  State state = State::kComplete;
  Time since;
  // For kStale and kUnread. The message gives the cause alone, so that the collections that one outage
  // hit can be reported in one line. It is empty for a kind that a file merely does not have.
  Error error;
  std::vector<std::string> skipped;  // A line for each odd object that could not be read.
  // For kComplete, of pods or nodes from a file: it may have been saved for some namespaces or nodes only.
  bool may_be_partial = false;
};

// Changes to one collection, applied as a whole.
struct Batch {
  Coverage coverage;                // Takes the place of the collection's earlier coverage.
  bool replaces = false;            // A list: the collection's objects that are not in `upserts` are gone.
  std::vector<ObjectPtr> removals;  // Matched by namespace and name, and applied first.
  std::vector<ObjectPtr> upserts;
};

}  // namespace runlens
