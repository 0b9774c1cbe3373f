#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nodes/health.h"

namespace runlens {

// What draining a node would do to one run on it.
struct DrainEffect {
  enum class Fate : std::uint8_t {
    kLose,     // Nothing makes its pods again.
    kFail,     // The eviction counts as a failure that it cannot afford.
    kStrand,   // New pods are made, and no other node takes them all.
    kUnknown,  // What would tell was not read.
    kMove,
    kWait,  // Its pods are stopping already.
    kStay,  // A drain leaves DaemonSets and static pods alone.
  };

  Tenant tenant;
  Fate fate = Fate::kUnknown;
  std::string reason;
  std::vector<std::string> blocked_by;  // PodDisruptionBudgets, as "namespace/name".
  std::vector<std::string> slowed_by;   // Those that let its pods go only as replacements become ready.
  bool loses_data = false;              // That of an emptyDir volume.
};

inline constexpr std::string_view kFateNames[] = {"lose", "fail", "strand", "unknown", "move", "wait", "stay"};
inline std::string_view FateName(DrainEffect::Fate fate) { return kFateNames[static_cast<std::size_t>(fate)]; }

// The worst fate first. The runs compete for the room on the other nodes, the highest priority first.
std::vector<DrainEffect> ForecastDrain(const Node& node, const Snapshot& snapshot);
// The flags without which kubectl refuses to drain `node`.
std::vector<std::string_view> DrainFlags(const Node& node, const Snapshot& snapshot);

}  // namespace runlens
