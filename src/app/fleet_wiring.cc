#include "app/fleet_wiring.h"

#include <algorithm>
#include <utility>

#include "app/context_settings.h"
#include "app/settings.h"
#include "app/wiring.h"
#include "clients/kubernetes/kubeconfig_files.h"
#include "operations/fleet/answers.h"
#include "operations/services.h"
#include "sources/common/broken_source.h"

namespace runlens {
namespace {

// Beside several contexts Nomad is a cluster by itself, since its jobs are of none of them.
constexpr std::string_view kNomadName = "nomad";

bool ReadsKubernetes(const Arguments& settings) {
  return !settings.Has("demo") && !settings.Has("from") && !settings.Has("no-kubernetes");
}

Result<Arguments> SettingsOfOnlyCluster(const Arguments& settings) {
  if (!DependsOnContext(settings) && !settings.Has("all-contexts")) return settings;
  return SettingsOfContext(settings, ReadsKubernetes(settings) ? FirstContext(settings) : "");
}

Result<Arguments> SettingsOfMember(const Arguments& settings, std::string_view name, bool is_nomad) {
  return SettingsOfContext(settings, name).map([&](const Arguments& own) {
    return is_nomad ? WithArgument(own, "no-kubernetes", "true") : WithoutArgument(own, "nomad");
  });
}

Result<std::shared_ptr<Fleet>> WireOnlyCluster(const Command& command, const Arguments& settings) {
  Result<std::shared_ptr<Services>> services =
      SettingsOfOnlyCluster(settings).and_then([&](const Arguments& own) { return WireServices(command, own); });
  RETURN_IF_ERROR(services);
  // The name takes another reading of the kubeconfig, so it is left to the commands that can show it.
  constexpr std::string_view kShowName[] = {"clusters", "mcp", "serve", "usage"};
  if (ReadsKubernetes(settings) && std::ranges::count(kShowName, command.name) > 0) {
    if (std::string name = FirstContext(settings); !name.empty()) (*services)->name = std::move(name);
  }
  return std::make_shared<Fleet>(std::vector{*std::move(services)});
}

// A context that cannot be used must not hide the others, but a name that is no context is a slip.
Result<std::shared_ptr<Services>> WireMember(const Command& command, const Arguments& settings) {
  Result<std::shared_ptr<Services>> services = WireServices(command, settings);
  if (services || settings.Has("no-kubernetes")) return services;
  const auto client = OpenKubernetes(settings);
  const Result<Kubeconfig> config = Kubeconfig::Load(std::string(settings.Get("kubeconfig")));
  if (client || !config || !config->contexts.contains(std::string(settings.Get("context")))) return services;
  ClusterParts parts;
  parts.sources.push_back(MakeBrokenSource(System::kKubernetes, client.error()));
  return std::make_shared<Services>(std::move(parts));
}

Result<FleetPatience> PatienceOf(const Arguments& settings) {
  if (!settings.Has("cluster-timeout")) return FleetPatience();
  return DurationSetting(settings, "cluster-timeout").map([](Duration limit) { return FleetPatience{limit, limit}; });
}

}  // namespace

Result<std::shared_ptr<Fleet>> WireFleet(const Command& command, const Arguments& settings) {
  Result<std::vector<std::string>> names =
      ReadsKubernetes(settings) ? NamedContexts(settings) : std::vector<std::string>();
  RETURN_IF_ERROR(names);
  if (names->size() < 2) return WireOnlyCluster(command, settings);
  const Result<FleetPatience> patience = PatienceOf(settings);
  RETURN_IF_ERROR(patience);
  const std::size_t contexts = names->size();
  if (settings.Has("nomad")) {
    if (std::ranges::count(*names, kNomadName) > 0)
      return Fail(Code::kInvalid, "the context \"{}\" cannot be read beside Nomad, which takes that name", kNomadName);
    names->emplace_back(kNomadName);
  }
  std::vector<Arguments> of_clusters;
  for (const std::string& name : *names) {
    Result<Arguments> own = SettingsOfMember(settings, name, of_clusters.size() == contexts);
    RETURN_IF_ERROR(own);
    of_clusters.push_back(*std::move(own));
  }
  RETURN_IF_ERROR(CheckStoresAreApart(command, of_clusters));
  std::vector<std::shared_ptr<Services>> members;
  for (const Arguments& own : of_clusters) {
    Result<std::shared_ptr<Services>> services = WireMember(command, own);
    RETURN_IF_ERROR(services);
    (*services)->name = own.Get("context");
    members.push_back(*std::move(services));
  }
  return std::make_shared<Fleet>(std::move(members), *patience);
}

Result<Arguments> SettingsOfCluster(const Arguments& settings, const Services& services) {
  if (services.fleet == nullptr) return SettingsOfOnlyCluster(settings);
  return SettingsOfMember(settings, services.name, services.cluster.nomad() != nullptr);
}

}  // namespace runlens
