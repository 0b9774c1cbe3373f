#include <algorithm>

#include "base/json/yaml.h"
#include "model/kueue_config.h"
#include "schema/common_fields.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

constexpr std::string_view kConfigKey = "controller_manager_config.yaml";
constexpr std::size_t kMostConfigBytes = std::size_t{1} << 20U;  // As for any ConfigMap.

// Those that are read. The others, such as addresses and the paths of credentials, are not saved either.
constexpr std::string_view kNeededSettings[] = {
    "apiVersion",
    "admissionFairSharing",
    "fairSharing",
    "featureGates",
    "integrations",
    "manageJobsWithoutQueueName",
    "managedJobsNamespaceSelector",
    "resources",
    "waitForPodsReady",
};

struct ConfigDraft : KueueConfig {
  std::string yaml;
};

Result<Json> ParseConfiguration(std::string_view yaml) {
  if (yaml.size() > kMostConfigBytes) return Fail(Code::kInvalid, "is over 1 MiB");
  const Result<std::vector<Json>> documents = ParseYaml(yaml);
  if (!documents || documents->size() != 1 || !documents->front().is_object())
    return Fail(Code::kInvalid, "is not a YAML mapping");
  Json::Object needed = documents->front().members();
  std::erase_if(needed, [](const auto& member) { return std::ranges::count(kNeededSettings, member.first) == 0; });
  return Json(std::move(needed));
}

std::string NeededPartOf(std::string_view yaml) {
  const Result<Json> configuration = ParseConfiguration(yaml);
  return configuration ? configuration->Dump() : "unreadable";
}

std::vector<Text> TextsIn(const Json& list) {
  std::vector<Text> texts;
  for (const Json& item : list.items()) texts.emplace_back(item.string());
  return texts;
}

SmallMap<double> QuantitiesIn(const Json& mapping) {
  SmallMap<double> quantities;
  for (const auto& [name, value] : mapping.members())
    quantities[name] =
        std::clamp(value.is_number() ? value.number() : ParseQuantity(value.string()).value_or(0), -1e30, 1e30);
  return quantities;
}

Selector SelectorIn(const Json& json) {
  Selector selector;
  for (const auto& [key, value] : json["matchLabels"].members()) selector.labels[key] = value.string();
  for (const Json& clause : json["matchExpressions"].items())
    selector.requirements.push_back({clause["key"].string(), clause["operator"].string(), TextsIn(clause["values"])});
  return selector;
}

void ReadResourceSettings(const Json& resources, KueueSettings& settings) {
  settings.excluded_resource_prefixes = TextsIn(resources["excludeResourcePrefixes"]);
  settings.ignores_undeclared_resources = resources["quotaCheckStrategy"].string() == "IgnoreUndeclared";
  for (const Json& rule : resources["transformations"].items()) {
    settings.transformations.push_back({.input = rule["input"].string(),
                                        .replaces = rule["strategy"].string() == "Replace",
                                        .multiply_by = rule["multiplyBy"].string(),
                                        .outputs = QuantitiesIn(rule["outputs"])});
  }
}

KueueSettings SettingsIn(const Json& json) {
  KueueSettings settings;
  settings.frameworks = TextsIn(json["integrations"]["frameworks"]);
  if (settings.frameworks.empty()) settings.frameworks = {"batch/job"};
  settings.manages_jobs_without_queue = json["manageJobsWithoutQueueName"].boolean();
  if (const Json& selector = json["managedJobsNamespaceSelector"]; selector.is_object())
    settings.managed_namespaces = SelectorIn(selector);
  ReadResourceSettings(json["resources"], settings);

  // In v1beta1 a block has a switch of its own. Since then, it is on if it is there.
  const bool has_switches = json["apiVersion"].string().ends_with("/v1beta1");
  const auto is_on = [&](const Json& block) { return has_switches ? block["enable"].boolean() : block.is_object(); };
  const Json& blocks = json["waitForPodsReady"]["blockAdmission"];
  settings.blocks_until_pods_ready =
      is_on(json["waitForPodsReady"]) && (blocks.is_bool() ? blocks.boolean() : has_switches);
  settings.fair_sharing = is_on(json["fairSharing"]);
  settings.preemption_strategies = TextsIn(json["fairSharing"]["preemptionStrategies"]);

  for (const auto& [gate, value] : json["featureGates"].members()) settings.feature_gates[gate] = value.boolean();
  const Json& usage = json["admissionFairSharing"];
  const bool* gate = settings.feature_gates.Find("AdmissionFairSharing");
  settings.admission_fair_sharing = usage.is_object() && (gate == nullptr || *gate);
  settings.usage_half_life = ParseDuration(usage["usageHalfLifeTime"].string()).value_or(Duration::zero());
  settings.usage_sampling_interval = ParseDuration(usage["usageSamplingInterval"].string()).value_or(5min);
  settings.usage_weights = QuantitiesIn(usage["resourceWeights"]);
  return settings;
}

bool FinishKueueConfig(ConfigDraft& config, Reading& reading) {
  if (config.name != kKueueConfigName || config.yaml.empty()) return false;
  const Result<Json> configuration = ParseConfiguration(config.yaml);
  if (configuration) {
    config.settings = SettingsIn(*configuration);
  } else {
    reading.Complain(kConfigKey, configuration.error().message);
  }
  return true;
}

}  // namespace

ObjectSchema KueueConfigSchema() {
  const auto data = Fields<ConfigDraft>(Read<&ConfigDraft::yaml>(kConfigKey).SavedAs(NeededPartOf));
  return SchemaOf<KueueConfig, FinishKueueConfig>(Fields<ConfigDraft>(Metadata(), Nest("data", data)));
}

}  // namespace runlens
