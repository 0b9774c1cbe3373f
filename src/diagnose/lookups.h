#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include "base/result.h"
#include "model/event.h"
#include "model/gpu_series.h"
#include "model/lookup.h"
#include "model/run.h"

namespace runlens {

// What rules have asked to be looked up for one run, and what came of it.
class Lookups {
 public:
  // Empty until it has been read.
  std::span<const LookedUp> Get(const Lookup& lookup);
  // About what has that kind and name, newest first.
  std::vector<const Event*> EventsOf(const Text& kind, const Text& ns, const Text& name);
  // Those that were asked for since the last call. Each is given once.
  std::vector<Lookup> TakeWanted();
  void Put(const Lookup& lookup, Result<std::vector<LookedUp>> found);

  // The series of the run's GPUs, less those of pods that it no longer has. Empty until they have been read.
  const GpuReading& GpusOf(const Run& run);
  bool wants_gpus() const { return are_gpus_wanted_ && !gpus_; }
  void PutGpus(GpuReading reading) { gpus_ = std::move(reading); }

  // A line for each cause that kept something from being read.
  const std::vector<std::string>& errors() const { return errors_; }

 private:
  std::map<std::pair<Lookup::What, Text>, std::vector<LookedUp>> found_;
  std::vector<Lookup> wanted_;
  std::vector<std::string> errors_;
  bool are_gpus_wanted_ = false;
  std::optional<GpuReading> gpus_;
};

// `subject` is a pod, an owner, a Workload, a gang or a claim.
Lookup LookupOf(Lookup::What what, const Object& subject);

}  // namespace runlens
