#pragma once

#include "diagnose/inquiry.h"

namespace runlens {

// A claim that is missing or unbound keeps `pod` from every node. `message` is the scheduler's.
std::optional<Verdict> ClaimIsUnavailable(const Inquiry& inquiry, const Pod& pod, std::string_view message);
// The nodes that would suit `pod` cannot reach its volume.
Verdict VolumeIsElsewhere(const Inquiry& inquiry, const Pod& pod, std::string_view message);
// A pod that has a node cannot attach or mount a volume.
std::optional<Verdict> MountFails(const Inquiry& inquiry);

}  // namespace runlens
