#pragma once

#include <cstdint>
#include <string_view>
#include <vector>
#include "fit/rehearsal.h"

namespace runlens {

// One change to a manifest with which it would start now.
struct ManifestChange {
  enum class Kind : std::uint8_t { kQueue, kToleration, kSelector, kShape, kCount, kSize, kPriority };

  Kind kind;
  FitOutcome outcome;  // It starts or preempts.
  Phrase text;         // A sentence.
};

inline constexpr std::string_view kManifestChangeKinds[] = {"queue", "toleration", "selector", "shape",
                                                            "count", "size",       "priority"};

// The smallest change of each kind that would start `manifest`, which fared as `assessment` says when it was submitted
// to a copy of `before`. Each one is simulated.
std::vector<ManifestChange> FindChanges(const RunManifest& manifest, const Assessment& assessment,
                                        const Rehearsal& before);
// "sweep-3 and 2 more", each run once.
Phrase NameVictims(const Assessment& assessment, const Run& run, const Rehearsal& rehearsal);

}  // namespace runlens
