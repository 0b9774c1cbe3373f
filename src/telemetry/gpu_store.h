#pragma once

#include <array>
#include <memory>
#include <stop_token>
#include <vector>

#include "model/gpu_series.h"
#include "model/pod.h"

namespace runlens {

struct GpuQuestion {
  std::vector<PodPtr> pods;
  Time now;
  Duration step;                               // The time that a point should stand for. Whole seconds.
  std::array<Duration, kGpuMeasures> spans{};  // How far back each measure is wanted. Zero: not at all.
  std::stop_token stop;

  Duration& span(GpuMeasure measure) { return spans[static_cast<std::size_t>(measure)]; }
};

// Where GPU series come from. Thread-safe.
class GpuStore {
 public:
  virtual ~GpuStore() = default;

  // The devices of those pods and no others, and only since each pod started: an earlier one can have had its name.
  // A failure is among the reading's errors, beside whatever was read.
  virtual GpuReading Read(const GpuQuestion& question) const = 0;
  // False if it gives all that it has of a measure, whatever the step and the span.
  virtual bool HeedsSpans() const { return false; }
  // True if it knows only the moments at which it was asked, so that a server has to ask it often.
  virtual bool SamplesWhenAsked() const { return false; }
};

using GpuStorePtr = std::shared_ptr<const GpuStore>;

// When `pod` got its devices.
inline Time TenancyStart(const Pod& pod) {
  if (IsSet(pod.started_at)) return pod.started_at;
  return IsSet(pod.bound_at) ? pod.bound_at : pod.created_at;
}

}  // namespace runlens
