#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/batch.h"
#include "model/lookup.h"

namespace runlens {

// Objects that an answer needs.
struct Need {
  Kind kind = Kind::kPod;
  std::string ns;  // Empty for all namespaces. Ignored for a cluster-wide kind.

  bool operator==(const Need&) const = default;
};

struct SourceRequest {
  std::vector<Need> needs;
  // Where all namespaces are forbidden, this one is read instead. Both collections are then reported.
  std::string fallback_ns;
  bool consistent = false;  // Never an older state from a cache: for verdicts that CI acts on.
  std::stop_token stop;
  // Read only: the kinds that later reads may need, in any namespace. A source may ask for them now, and reports none.
  std::vector<Kind> likely_next;

  // All of these can be called from several threads at once.
  std::function<void(Batch)> on_batch;
  std::function<void(std::size_t objects)> on_progress;  // Optional: some more objects of a list have arrived.
  std::function<void()> on_synced;  // Watch only, once: each collection has been reported, read or not.
};

// Turns one system's objects into changes of the model. Failures are reported as coverage, never dropped.
// Thread-safe.
class Source {
 public:
  virtual ~Source() = default;

  virtual System system() const = 0;
  // The system whose pods do the work of its runs.
  virtual System host() const { return system(); }
  // An overlay has only records of runs, for all namespaces at once, and no pods or nodes of its own.
  bool is_overlay() const { return host() != system(); }
  // For messages: `cluster "east"`, `the bundled demo`.
  virtual std::string Describe() const = 0;
  // The namespace to use when the user names none. Empty for all.
  virtual std::string DefaultNamespace() const = 0;
  // For recorded data, the moment that stands for "now". A recording hands over all that it has,
  // whatever is needed, and never changes.
  virtual std::optional<Time> RecordedAt() const { return std::nullopt; }
  // What to add to this machine's time to get that of the system's server. Nothing until that has answered.
  // The times in a source's coverage are this machine's.
  virtual std::optional<Duration> ClockOffset() const { return std::nullopt; }

  // What it does not list: see Lookup. Nothing is no error.
  virtual Result<std::vector<LookedUp>> LookUp(const Lookup& /*lookup*/, const std::stop_token& /*stop*/) { return {}; }

  // Reports each collection of the needed kinds once.
  virtual void Read(const SourceRequest& request) = 0;
  // Does the same, and then reports changes until `request.stop` is requested.
  virtual void Watch(const SourceRequest& request) = 0;
};

}  // namespace runlens
