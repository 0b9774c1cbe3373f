#include "operations/runs/openrl_fields.h"

#include <algorithm>
#include <map>

#include "operations/runs/run_row.h"

namespace runlens {
namespace {

void WriteRecordFields(JsonWriter& json, const OpenRlSettings& record) {
  json.FieldOrNull("display_name", record.display_name).Field("model", record.base_model);
  json.FieldOrNull("recipe_name", record.recipe_name).Field("fine_tuning_type", record.fine_tuning_type);
  json.Field("client_status", record.client_status);
  json.ArrayField("session_ids", record.session_ids).Field("session_live", record.has_live_session);
  json.Key("settings").BeginObject().Field("openrl.fine_tuning_type", record.fine_tuning_type);
  json.Field("openrl.weight_sync", record.weight_sync).Field("openrl.trainer_backend", record.trainer_backend);
  json.FieldOrNull("openrl.recipe", record.recipe).Field("openrl.exclusive", record.exclusive);
  json.Field("openrl.sampler_replicas", record.sampler_replicas).Field("openrl.trainer_gpus", record.trainer_gpus);
  json.Field("openrl.trainer_cp", record.trainer_cp).EndObject();
}

}  // namespace

void WriteOpenRlFields(JsonWriter& json, const RunFacts& facts) {
  json.FieldOrNull("runtime", facts.runtime).Field("shared_runtime", facts.shares_runtime);
  if (facts.openrl) return WriteRecordFields(json, *facts.openrl);
  for (const char* key : {"display_name", "model", "recipe_name", "fine_tuning_type", "client_status"})
    json.Key(key).Null();
  json.Key("session_ids").Raw("[]").Key("settings").Raw("{}");
}

std::vector<OpenRlPlacement> PlacementsOf(std::span<const RunRow> rows) {
  std::map<std::pair<Text, Text>, OpenRlPlacement> by_name;
  for (const RunRow& row : rows) {
    for (const OwnerPtr& owner : row.run->owners) {
      const OpenRlWorkload* workload = AsOpenRlWorkload(owner.get());
      if (workload == nullptr || !IsSet(workload->placed_at) || IsSet(workload->released_at) ||
          workload->is_deleting()) {
        continue;
      }
      by_name.try_emplace({owner->ns, owner->name}, OpenRlPlacement{owner})
          .first->second.run_ids.push_back(row.run->id);
    }
  }
  std::vector<OpenRlPlacement> placements;
  for (auto& [name, placement] : by_name) {
    std::ranges::sort(placement.run_ids);
    placements.push_back(std::move(placement));
  }
  return placements;
}

void WritePlacement(JsonWriter& json, const OpenRlPlacement& placement) {
  const OpenRlWorkload& workload = *AsOpenRlWorkload(placement.workload.get());
  json.BeginObject().Field("namespace", workload.ns).Field("name", workload.name).Field("role", workload.role);
  json.FieldOrNull("node", workload.node).FieldOrNull("pod", workload.pod).ArrayField("gpu_uuids", workload.gpu_uuids);
  json.Field("placed_at", ExactUnixSeconds(workload.placed_at));
  json.ArrayField("run_ids", placement.run_ids).EndObject();
}

}  // namespace runlens
