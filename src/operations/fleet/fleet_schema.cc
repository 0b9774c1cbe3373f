#include "operations/fleet/fleet_schema.h"

#include <map>
#include <string>

#include "base/text/strings.h"
#include "operations/fleet/json_edits.h"

namespace runlens {
namespace {

constexpr std::string_view kOfMergedReply = R"({"clusters": {"$ref": "#/components/schemas/Clusters"}})";
constexpr std::string_view kOfRow = R"({"cluster": {"type": "string"}, "stale": {"type": "boolean"}})";

struct AddedFields {
  std::string_view operation;
  std::string_view path;  // Members, with dots between them. That of an array stands for its elements.
  std::string_view properties;
};

// Runs, verdicts and queues have theirs in SharedSchemas.
constexpr AddedFields kAddedFields[] = {
    {"fit", "", kOfMergedReply},
    {"fit", "results", kOfRow},
    {"history", "", kOfMergedReply},
    {"inventory", "", kOfMergedReply},
    {"inventory", "placements", kOfRow},
    {"inventory", "cluster.nodes", kOfRow},
    {"inventory", "cluster.pods", kOfRow},
    {"logs", "", kOfRow},
    {"nodes", "", kOfMergedReply},
    {"nodes", "nodes", kOfRow},
    {"queues", "", kOfMergedReply},
    {"queues", "gang_queues", kOfRow},
    {"queues", "workloads", kOfRow},
    {"runs", "", kOfMergedReply},
    {"summary", "", kOfMergedReply},
    {"top", "", kOfMergedReply},
    {"top", "", kOfRow},
    {"usage", "", kOfMergedReply},
    {"usage", "rows", kOfRow},
};

Json WithProperties(const Json& schema, std::string_view path, const Json& added) {
  if (schema["items"].is_object()) return With(schema, "items", WithProperties(schema["items"], path, added));
  Json properties = schema["properties"];
  if (path.empty()) {
    for (const auto& [name, property] : added.members()) properties = With(properties, name, property);
  } else {
    const std::string_view member = Before(path, ".");
    properties = With(properties, member, WithProperties(properties[member], After(path, "."), added));
  }
  return With(schema, "properties", properties);
}

// Each other cluster's result has the fields of the best one.
Json WithResultsElsewhere(const Json& fit) {
  const Json& results = fit["properties"]["results"];
  return WithProperties(fit, "results", Json(Json::Object{{"elsewhere", results}}));
}

std::string MakeFleetSchema(const Operation& operation) {
  Result<Json> schema = Json::Parse(operation.reply_schema);
  // It is for /openapi.json to report.
  if (!schema) return std::string(operation.reply_schema);
  for (const auto& [name, path, properties] : kAddedFields) {
    if (name == operation.name) schema = WithProperties(*schema, path, Json::Parse(properties).value_or(Json()));
  }
  return (operation.name == "fit" ? WithResultsElsewhere(*schema) : *schema).Dump();
}

}  // namespace

std::string_view FleetSchemaOf(const Operation& operation) {
  static const std::map<const Operation*, std::string> kSchemas = [] {
    std::map<const Operation*, std::string> schemas;
    for (const Operation* each : Operations()) schemas[each] = MakeFleetSchema(*each);
    return schemas;
  }();
  return kSchemas.at(&operation);
}

}  // namespace runlens
