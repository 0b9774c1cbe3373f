#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>
#include "model/object.h"

namespace runlens {

// Schedulers that place all of a run's pods or none. The first two have queues of their own.
enum class GangScheduler : std::uint8_t { kVolcano, kKai, kOther };

inline std::string_view SchedulerName(GangScheduler scheduler) {
  constexpr std::string_view kNames[] = {"Volcano", "KAI", "its gang scheduler"};
  return kNames[static_cast<std::size_t>(scheduler)];
}

// A PodGroup of any scheduler. KAI's reasons for not placing it are among its conditions, as Unschedulable.
struct Gang : ObjectOf<Kind::kGang> {
  GangScheduler scheduler = GangScheduler::kOther;
  Text queue;
  Text phase;  // KAI has none.
  std::int32_t min_member = 0;
  Resources min_resources;
};

// In cores, bytes or devices. KAI hands out fractions of a GPU.
struct GangQuota {
  Text resource;
  std::optional<double> guaranteed;  // Volcano's guarantee, KAI's quota. Nothing if it has none, or for KAI no bound.
  std::optional<double> deserved;    // Volcano's.
  std::optional<double> limit;       // Volcano's capability, KAI's limit. Nothing if it is unlimited.
  double allocated = 0;
  double not_preemptible = 0;  // Of that, under KAI.
};

// A Queue of Volcano or KAI.
struct GangQueue : ObjectOf<Kind::kGangQueue> {
  GangScheduler scheduler = GangScheduler::kOther;
  Text parent;
  Text state;  // Volcano's: Open, Closing or Closed.
  std::optional<std::int32_t> weight;
  std::optional<std::int32_t> priority;
  std::vector<GangQuota> quotas;  // By resource. KAI's GPUs are "nvidia.com/gpu".

  bool is_closed() const { return state == "Closed" || state == "Closing"; }
};

}  // namespace runlens
