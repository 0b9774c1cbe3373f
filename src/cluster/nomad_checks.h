#pragma once

#include <stop_token>

#include "clients/nomad/client.h"
#include "model/run.h"
#include "model/verdict.h"

namespace runlens {

// Adds a failing check of one of the run's allocations to the evidence. Only the allocation's own node knows of it.
void AddFailingCheck(const NomadClient& nomad, const Run& run, Verdict& verdict, const std::stop_token& stop);

}  // namespace runlens
