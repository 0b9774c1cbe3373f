#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "model/openrl.h"
#include "model/run_facts.h"

// What OpenRL's own inventory has, and its clients expect of ours.
namespace runlens {

// For any run; one that has no record gets nulls.
void WriteOpenRlFields(JsonWriter& json, const RunFacts& facts);

// A Workload of OpenRL that holds GPUs now.
struct OpenRlPlacement {
  OwnerPtr workload;
  std::vector<std::string> run_ids;  // Those that it serves, sorted.
};

struct RunRow;
// Those of the runs in `rows`, by namespace and name.
std::vector<OpenRlPlacement> PlacementsOf(std::span<const RunRow> rows);
void WritePlacement(JsonWriter& json, const OpenRlPlacement& placement);

}  // namespace runlens
