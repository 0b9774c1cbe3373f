#include "commands/cluster_work.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "app/fleet_wiring.h"
#include "app/history_wiring.h"
#include "app/metrics_wiring.h"
#include "app/notify_wiring.h"
#include "operations/multikueue/follow.h"
#include "operations/services.h"

namespace runlens {
namespace {

Result<std::unique_ptr<ServerMetrics>> StartMetrics(Arguments settings, Services& services) {
  const bool is_one_of_several = services.fleet != nullptr;
  // MultiKueue's own label of that name is about a worker.
  const auto renames_it = [](std::string_view rename) { return rename.starts_with("cluster="); };
  if (is_one_of_several && std::ranges::none_of(settings.GetAll("metrics-rename"), renames_it))
    settings.Add("metrics-rename", "cluster=worker_cluster");
  Result<Publishing> publishing = WirePublishing(settings, settings.GetAll("kueue-metrics"));
  RETURN_IF_ERROR(publishing);
  if (is_one_of_several) publishing->extra_tags.Add("cluster", services.name);
  const std::vector<std::string_view> event_namespaces = settings.GetAll("workload-events-namespace");
  const WorkloadReports reports{.events = !settings.Has("no-workload-events"),
                                .goodput = !settings.Has("no-goodput"),
                                .event_namespaces = {event_namespaces.begin(), event_namespaces.end()}};
  return std::make_unique<ServerMetrics>(services.cluster, services.history, *std::move(publishing), reports);
}

}  // namespace

Result<std::unique_ptr<ClusterWork>> ClusterWork::Start(const Arguments& settings, Services& services) {
  const Result<Arguments> own = SettingsOfCluster(settings, services);
  RETURN_IF_ERROR(own);
  Result<std::unique_ptr<ServerMetrics>> metrics = StartMetrics(*own, services);
  RETURN_IF_ERROR(metrics);
  Result<std::unique_ptr<Notifier>> notifier = WireNotifier(*own, services);
  RETURN_IF_ERROR(notifier);
  Result<std::unique_ptr<HistoryRecorder>> recorder = StartRecording(*own, services);
  RETURN_IF_ERROR(recorder);

  auto work = std::make_unique<ClusterWork>();
  work->services = &services;
  work->metrics = *std::move(metrics);
  work->recorder = *std::move(recorder);
  work->notifier = *std::move(notifier);
  Cluster& cluster = services.cluster;
  work->diagnoser = std::make_unique<FailureDiagnoser>(cluster, [self = work.get()](const DiagnosedFailure& failure) {
    self->services->changes.Touch(failure.explained.run->id);
    TellManagerOfFailure(*self->services, failure.explained);
    self->metrics->Count(failure);
    if (self->notifier != nullptr) self->notifier->NoteFailure(failure);
    if (self->recorder != nullptr) self->recorder->Note(failure.explained);
  });
  work->checker = std::make_unique<ActivityChecker>(cluster, [self = work.get()](const Explained& checked) {
    self->services->changes.Touch(checked.run->id);
    if (self->notifier != nullptr) self->notifier->NoteCheck(checked);
  });
  work->sampler = std::make_unique<GpuSampler>(
      cluster, work->recorder == nullptr ? GpuSampler::Listener()
                                         : std::bind_front(&HistoryRecorder::NoteGpuUse, work->recorder.get()));
  return work;
}

}  // namespace runlens
