#pragma once

#include "diagnose/inquiry.h"
#include "model/phrase.h"

namespace runlens {

// How far a run has got, without asking why: "4 of 4 pods running on gpu-1, gpu-2", "3 of 3 pods succeeded".
Phrase DescribeProgress(const Inquiry& inquiry);

// Its current pods that have not finished, with a node or without.
std::int64_t CountPresent(const Run& run);

// Only their names tell those that were injected as plain containers from the run's own.
bool IsInjectedSidecar(std::string_view container);

// A pod whose work is done, and that only a proxy or an agent keeps running. Null if there is none.
const Pod* FindPodHeldBySidecar(const Run& run);

}  // namespace runlens
