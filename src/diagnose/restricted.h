#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/phrase.h"
#include "model/run.h"

// Restricted words. A reader who may not see their topic gets `otherwise`.
namespace runlens {

inline constexpr std::string_view kHiddenRun = "a run in another namespace";

// For words with references in them, which the functions below would lose.
Phrase Restrict(const Phrase& words, Restricted restricted);

Phrase AboutNodes(std::string text, std::string_view otherwise = "");
// A ClusterQueue's settings and its counts.
Phrase AboutQuota(std::string text, std::string_view otherwise = "");
// What was worked out from the run's own logs.
Phrase AboutLogs(std::string text, std::string_view otherwise = "");
Phrase AboutRunsIn(const Text& ns, std::string text);

// As Phrase::List, for the reader of a verdict on `run`. Each item starts with the name of a run. For one who may not
// see them all, neither the others' figures nor their number shows.
Phrase ListRunNames(const std::vector<Phrase>& items, const Run& run, std::size_t most = 3);
// The same for the runs of Workloads, which can be thousands: `describe` is asked only about the places that can show.
Phrase ListRunNames(std::span<const Workload* const> workloads, const Run& run, std::size_t most,
                    const std::function<Phrase(std::size_t place)>& describe);

}  // namespace runlens
