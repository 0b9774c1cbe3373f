#include <algorithm>

#include "base/secrets/secrets.h"
#include "sources/nomad/decode.h"

namespace runlens {
namespace {

constexpr std::pair<std::string_view, std::string_view> kNodeFields[] = {
    {"node.datacenter", "Datacenter"}, {"node.class", "NodeClass"}, {"node.pool", "NodePool"},
    {"node.unique.name", "Name"},      {"node.unique.id", "ID"},
};

// Named as a job's constraints name them, less the "${}".
void ReadLabels(const Json& node, Labels& labels) {
  for (const auto& [key, value] : node["Attributes"].members()) labels["attr." + key] = value.string();
  for (const auto& [key, value] : node["Meta"].members()) {
    if (!key.starts_with("connect.")) labels["meta." + key] = MetaValue(key, value);
  }
  for (const auto& [label, field] : kNodeFields) {
    if (!node[field].string().empty()) labels[label] = node[field].string();
  }
}

void ReadResources(const Json& node, Node& decoded) {
  const Json& total = node["NodeResources"];
  const Json& reserved = node["ReservedResources"];
  const auto set = [&](std::string_view resource, Amount capacity, Amount kept_back) {
    decoded.capacity[resource] += capacity;
    decoded.allocatable[resource] += std::max<Amount>(capacity - kept_back, 0);
  };
  set(kNomadCpu, total["Cpu"]["CpuShares"].integer(), reserved["Cpu"]["CpuShares"].integer());
  set("memory", BytesOfMegabytes(total["Memory"]["MemoryMB"]), BytesOfMegabytes(reserved["Memory"]["MemoryMB"]));
  for (const Json& device : total["Devices"].items()) {
    if (device["Type"].string() != "gpu") continue;
    const Json::Array& cards = device["Instances"].items();
    set(kNomadGpus, std::ssize(cards),
        std::ranges::count_if(cards, [](const Json& card) { return !card["Healthy"].boolean(); }));
    decoded.labels["device.model"] = device["Name"].string();
    decoded.labels["device.vendor"] = device["Vendor"].string();
  }
}

Condition Readiness(const Json& node) {
  const std::string& status = node["Status"].string();
  Condition ready{.type = "Ready", .status = "True"};
  if (status == "ready") return ready;
  ready.status = status == "initializing" ? "False" : "Unknown";
  ready.reason = status;
  ready.message = MaskSecrets(node["StatusDescription"].string());
  ready.changed_at = FromUnixSeconds(node["StatusUpdatedAt"].integer());
  return ready;
}

}  // namespace

Node DecodeNode(const Json& node) {
  Node decoded;
  decoded.system = System::kNomad;
  decoded.uid = node["ID"].string();
  decoded.name = node["Name"].string();
  decoded.cordoned = node["SchedulingEligibility"].string() == "ineligible" || node["Drain"].boolean();
  decoded.conditions.push_back(Readiness(node));
  for (const auto& [name, driver] : node["Drivers"].members()) {
    if (!driver["Detected"].boolean() || driver["Healthy"].boolean()) continue;
    decoded.conditions.push_back({.type = "DriverUnhealthy",
                                  .status = "True",
                                  .reason = name,
                                  .message = MaskSecrets(driver["HealthDescription"].string())});
  }
  ReadLabels(node, decoded.labels);
  ReadResources(node, decoded);
  return decoded;
}

}  // namespace runlens
