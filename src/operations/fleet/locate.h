#pragma once

#include <string>
#include <vector>

#include "model/run.h"
#include "operations/fleet/answers.h"

// Finding the clusters that a question is about.
namespace runlens {

// A run that has the name which was asked for.
struct Located {
  Services* services = nullptr;
  RunPtr run;  // Null if only history has it.
  std::string run_id;
  std::string uid;
  // These two only from history.
  std::vector<Text> recorded_workloads;
  bool has_had_nodes = false;
};

struct Location {
  std::vector<Services*> clusters;  // One, unless it is a sweep.
  std::vector<std::string> errors;  // Of the clusters that could not be searched, and so may have it too.
};

// Whether `arguments` name a run, or choose a sweep.
bool NamesRuns(const Arguments& arguments);

// By the run or the sweep that the question names, with the caller's rights in each cluster. A run that exists goes
// before one that only history has. kAmbiguous, listing the choices, if several clusters have the run.
Result<Location> Locate(const FleetQuestion& question);
// kAmbiguous, listing the choices, for a sweep that is in several.
Result<Services*> OnlyClusterOf(const Location& location);

}  // namespace runlens
