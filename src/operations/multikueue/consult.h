#pragma once

#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "model/run.h"
#include "model/verdict.h"
#include "operations/operation.h"

// What workers say of their copies, for a manager's verdict.
namespace runlens {

// Its words are what the caller may see in that cluster.
struct CopyVerdict {
  std::string cluster;
  RunPtr run;
  Cause cause = Cause::kNone;
  std::string summary;
};

// Asks the other clusters about their copies of `run`, and adds what they say to `verdict`. Does nothing unless
// `services` is its manager and one of several. Blocks on the network.
std::vector<CopyVerdict> ConsultWorkers(Services& services, const Run& run, const Request& request, Verdict& verdict);

// The member "copies", unless there are none.
void WriteCopies(JsonWriter& json, const std::vector<CopyVerdict>& copies);

}  // namespace runlens
