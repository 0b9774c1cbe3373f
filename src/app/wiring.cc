#include "app/wiring.h"

#include <utility>

#include "app/fleet_wiring.h"
#include "app/gpu_wiring.h"
#include "app/history_wiring.h"
#include "app/log_wiring.h"
#include "app/openrl_wiring.h"
#include "app/remote_wiring.h"
#include "app/settings.h"
#include "base/allocator.h"
#include "clients/kubernetes/client.h"
#include "logs/stores.h"
#include "operations/services.h"
#include "sources/common/broken_source.h"
#include "sources/files/source.h"
#include "sources/kubernetes/source.h"
#include "sources/nomad/source.h"

namespace runlens {
namespace {

struct Sources {
  std::vector<std::unique_ptr<Source>> all;
  std::shared_ptr<KubernetesClient> kubernetes;
  NomadClientPtr nomad;
  RecordedFiles recording;
};

std::vector<std::string> Strings(const std::vector<std::string_view>& views) { return {views.begin(), views.end()}; }

Result<void> AddKubernetes(const Arguments& settings, Sources& sources) {
  if (settings.Has("no-kubernetes")) return {};
  const std::string_view wire_format = settings.Get("wire-format");
  if (!wire_format.empty() && wire_format != "json" && wire_format != "protobuf") {
    return Fail(Code::kInvalid, "--wire-format must be protobuf or json, not \"{}\"", wire_format);
  }
  const auto client = OpenKubernetes(settings);
  RETURN_IF_ERROR(client);
  sources.kubernetes = *client;
  if (*client != nullptr) sources.all.push_back(MakeKubernetesSource(*client, {.json_only = wire_format == "json"}));
  return {};
}

Result<void> AddNomad(const Arguments& settings, Sources& sources) {
  if (settings.Get("nomad").empty()) return {};
  const Result<Duration> timeout = DurationSetting(settings, "request-timeout");
  RETURN_IF_ERROR(timeout);
  const Result<NomadClientPtr> client = NomadClient::Create(std::string(settings.Get("nomad")), *timeout);
  RETURN_IF_ERROR(client);
  sources.nomad = *client;
  sources.all.push_back(MakeNomadSource(*client));
  return {};
}

// A source that is set up wrongly must not hide the other one.
Result<void> AddLiveSources(const Arguments& settings, Sources& sources) {
  const std::pair<System, Result<void>> outcomes[] = {{System::kKubernetes, AddKubernetes(settings, sources)},
                                                      {System::kNomad, AddNomad(settings, sources)}};
  for (const auto& [system, outcome] : outcomes) {
    if (outcome) continue;
    if (sources.all.empty()) return outcome;
    sources.all.push_back(MakeBrokenSource(system, outcome.error()));
  }
  return {};
}

Result<Sources> OpenSources(const Command& command, const Arguments& settings) {
  Sources sources;
  if (settings.Has("demo") || settings.Has("from")) {
    auto recording = settings.Has("demo") ? OpenDemo() : OpenFiles(Strings(settings.GetAll("from")));
    RETURN_IF_ERROR(recording);
    sources.recording = (*recording)->attachments();
    sources.all.push_back(*std::move(recording));
  } else {
    RETURN_IF_ERROR(AddLiveSources(settings, sources));
  }
  // It comes last: the first source stands for the cluster.
  Result<std::unique_ptr<Source>> openrl = WireOpenRl(settings, sources.recording);
  RETURN_IF_ERROR(openrl);
  if (*openrl != nullptr) sources.all.push_back(*std::move(openrl));
  if (!sources.all.empty()) return sources;
  const std::string lack = settings.Has("no-kubernetes") ? "there is no source but Kubernetes, which is turned off"
                                                         : "there is no kubeconfig";
  if (!command.works_from_history || HistoryLocation(command, settings, "").empty())
    return Fail(Code::kInvalid, "nothing to read: {}; name one with --kubeconfig, --nomad or --from, or try --demo",
                lack);
  sources.all.push_back(MakeBrokenSource(System::kKubernetes, {Code::kUnavailable, lack}));
  return sources;
}

Scope HomeOf(const Sources& sources, const Command& command, const Arguments& settings) {
  Scope home(settings.Get("namespace"));
  if (settings.Has("namespace") || settings.Has("all-namespaces") || command.defaults_to_all_namespaces) return home;
  for (const std::unique_ptr<Source>& source : sources.all) home.Set(source->system(), source->DefaultNamespace());
  return home;
}

Result<ActivityLimits> ActivityLimitsOf(const Arguments& settings) {
  ActivityLimits limits;
  const Result<Duration> stall_after = DurationSetting(settings, "stall-after");
  RETURN_IF_ERROR(stall_after);
  if (settings.Has("stall-after") && *stall_after < 1s)
    return Fail(Code::kInvalid, "--stall-after must be at least 1s");
  if (settings.Has("stall-after")) limits.stall_after = *stall_after;
  const Result<Duration> idle_after = DurationSetting(settings, "idle-after", limits.idle_after);
  RETURN_IF_ERROR(idle_after);
  if (*idle_after < 1s) return Fail(Code::kInvalid, "--idle-after must be at least 1s");
  limits.idle_after = *idle_after;
  return limits;
}

}  // namespace

Result<std::shared_ptr<Services>> WireServices(const Command& command, const Arguments& settings) {
  Result<Sources> sources = OpenSources(command, settings);
  RETURN_IF_ERROR(sources);
  Result<LogStorePtr> logs = WireLogStore(settings, sources->kubernetes, sources->recording);
  RETURN_IF_ERROR(logs);
  const Result<ActivityLimits> limits = ActivityLimitsOf(settings);
  RETURN_IF_ERROR(limits);
  Result<GpuStorePtr> gpu_metrics = WireGpuStore(settings, sources->kubernetes, sources->recording);
  RETURN_IF_ERROR(gpu_metrics);
  Scope home = HomeOf(*sources, command, settings);
  auto services = std::make_shared<Services>(
      ClusterParts{.sources = std::move(sources->all),
                   .home = std::move(home),
                   .kubernetes = sources->kubernetes,
                   .nomad = sources->nomad,
                   .logs = *std::move(logs),
                   .nomad_logs = sources->nomad == nullptr ? nullptr : MakeNomadStore(sources->nomad),
                   .activity_limits = *limits,
                   .gpu_metrics = *std::move(gpu_metrics),
                   .after_lists = ReleaseFreeMemory});
  RETURN_IF_ERROR(WireHistory(command, settings, *services));
  return services;
}

Result<std::shared_ptr<KubernetesClient>> OpenKubernetes(const Arguments& settings) {
  const Result<Duration> timeout = DurationSetting(settings, "request-timeout");
  RETURN_IF_ERROR(timeout);
  return KubernetesClient::Create({.kubeconfig = std::string(settings.Get("kubeconfig")),
                                   .context = std::string(settings.Get("context")),
                                   .as_user = std::string(settings.Get("as")),
                                   .as_groups = Strings(settings.GetAll("as-group")),
                                   .request_timeout = *timeout});
}

Result<Invocation::Wiring> Wire(const Command& command, const Arguments& settings) {
  Invocation::Wiring wiring{.make_fleet = [&command, settings] { return WireFleet(command, settings); }};
  if (!settings.Has("remote")) return wiring;
  if (!command.works_remotely) {
    return Fail(Code::kInvalid, "{} reads its source itself, and does not work with --remote", command.name);
  }
  Result<std::unique_ptr<Remote>> remote = WireRemote(settings);
  RETURN_IF_ERROR(remote);
  wiring.remote = *std::move(remote);
  return wiring;
}

}  // namespace runlens
