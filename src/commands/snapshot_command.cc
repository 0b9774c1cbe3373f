#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <set>
#include <utility>

#include <functional>
#include "app/gpu_wiring.h"
#include "app/log_wiring.h"
#include "app/openrl_wiring.h"
#include "base/io/borrowed_stream.h"
#include "base/io/files.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/invocation.h"
#include "cluster/look_up.h"
#include "cluster/read_gpus.h"
#include "cluster/read_runs.h"
#include "commands/commands.h"
#include "commands/run_selection.h"
#include "logs/save_logs.h"
#include "model/openrl.h"
#include "sources/files/inputs.h"
#include "sources/files/manifest.h"
#include "sources/files/recorder.h"
#include "sources/files/snapshot_draft.h"
#include "sources/files/snapshot_writer.h"
#include "sources/files/source.h"
#include "sources/kubernetes/raw_lists.h"
#include "sources/openrl/saved_records.h"
#include "telemetry/device_table.h"
#include "telemetry/saved_series.h"

namespace runlens {
namespace {

constexpr auto kKeep = Recorder::Keep::kObjectsAndJson;

struct Taken {
  Recording recording;
  std::string source;           // For messages.
  std::string ns;               // The one that the user asks about; empty for all.
  std::vector<PodPtr> pods;     // Of the runs that the user asks about.
  std::optional<Batch> openrl;  // Its records.
  GpuStorePtr gpu_metrics;
  GpuReading gpus;
  Source* live = nullptr;        // Null for files.
  std::vector<Coverage> failed;  // What could not be read just now, though the user may read it.
};

bool HasFailed(const Coverage& coverage) {
  return coverage.state == Coverage::State::kUnread && coverage.error.code != Code::kForbidden;
}

Result<Taken> TakeFromCluster(Invocation& invocation) {
  const Result<Services*> services = invocation.services();
  RETURN_IF_ERROR(services);
  const Cluster& cluster = (*services)->cluster;
  if ((*services)->cluster.kubernetes() == nullptr)
    return Fail(Code::kInvalid, "a snapshot needs a Kubernetes cluster or --from");
  Source& source = **std::ranges::find(cluster.sources(), System::kKubernetes, &Source::system);
  // A run's id names its namespace, which may be the only one that the user can read.
  const std::vector<std::string_view> id = Split(invocation.arguments().Get("run"), '/');
  const bool follows_id = id.size() > 2 && invocation.arguments().GetAll("run").size() == 1;
  const std::string ns = cluster.ScopeOf(follows_id ? id.front() : "").NamespaceIn(System::kKubernetes);

  Recorder recorder(kKeep);
  const auto add_list = [&](const RawList& list) {
    ShowProgress("reading " + list.collection.resource);
    return recorder.AddDescribed(list.collection.resource, Borrow(*list.body));
  };
  // What holds up a run can be in any namespace.
  const RawListRequest request{.ns = invocation.arguments().Has("run") ? "" : ns,
                               .fallback_ns = ns.empty() ? source.DefaultNamespace() : ns,
                               .on_list = add_list};
  std::vector<Coverage> coverage = ReadRawLists(*(*services)->cluster.kubernetes(), request);
  ClearProgress();
  std::vector<Coverage> failed;
  std::ranges::copy_if(coverage, std::back_inserter(failed), HasFailed);
  const Time now = SystemNow() + (*services)->cluster.kubernetes()->ClockOffset().value_or(Duration::zero());
  recorder.AddManifest({now, std::move(coverage)});
  return std::move(recorder).Finish().map([&](Recording&& all) {
    return Taken{.recording = std::move(all),
                 .source = source.Describe(),
                 .ns = ns,
                 .gpu_metrics = cluster.gpu_metrics(),
                 .live = &source,
                 .failed = std::move(failed)};
  });
}

Result<Taken> Take(Invocation& invocation) {
  const Arguments& settings = invocation.settings();
  if (!settings.Has("demo") && !settings.Has("from")) return TakeFromCluster(invocation);
  const std::vector<std::string_view> given = settings.GetAll("from");
  const std::vector<std::string> paths(given.begin(), given.end());
  Result<Recording> recording = settings.Has("demo") ? RecordDemo(kKeep) : RecordFiles(paths, kKeep);
  RETURN_IF_ERROR(recording);
  const Result<GpuStorePtr> gpu_metrics = WireGpuStore(settings, nullptr, recording->attachments);
  RETURN_IF_ERROR(gpu_metrics);
  return Taken{.recording = *std::move(recording),
               .source = InputNames(paths),
               .ns = std::string(settings.Get("namespace")),
               .gpu_metrics = *gpu_metrics};
}

Result<void> TakeOpenRl(const Arguments& settings, Taken& taken) {
  const Result<std::unique_ptr<Source>> source = WireOpenRl(settings, taken.recording.attachments);
  RETURN_IF_ERROR(source);
  if (*source == nullptr) return {};
  (*source)->Read({.needs = {{Kind::kOwner}}, .on_batch = [&](Batch batch) { taken.openrl = std::move(batch); }});
  const bool is_live = !settings.Get("openrl").empty();
  if (is_live && taken.openrl && HasFailed(taken.openrl->coverage)) taken.failed.push_back(taken.openrl->coverage);
  return {};
}

// Keeps the pods of `runs` for their logs, and their records of OpenRL.
void KeepPartsOf(const std::vector<RunPtr>& runs, Taken& taken) {
  std::set<const Pod*> seen;  // Runs of OpenRL share pods.
  std::vector<ObjectPtr> records;
  for (const RunPtr& run : runs) {
    for (const RunPod& member : run->pods) {
      if (seen.insert(member.pod.get()).second) taken.pods.push_back(member.pod);
    }
    if (RecordOf(*run) == nullptr) continue;
    // The workers that told its namespace may be left out.
    auto record = std::make_shared<OpenRlRecord>(*RecordOf(*run));
    record->worker_namespace = run->ns;
    records.push_back(std::move(record));
  }
  if (taken.openrl) taken.openrl->upserts = std::move(records);
}

Result<void> WritePart(const std::string& path, std::string_view bytes) {
  const Result<void> written = WriteFile(path, bytes);
  if (!written) return Fail(Code::kInvalid, "write {}: {}", path, written.error().message);
  return {};
}

Result<void> WriteOptionalParts(const Taken& taken, const std::filesystem::path& folder) {
  if (taken.openrl) RETURN_IF_ERROR(WritePart(folder / kOpenRlFile, FormatOpenRlRecords(*taken.openrl)));
  if (taken.gpus.devices.empty() && taken.gpus.errors.empty()) return {};
  return WritePart(folder / kGpuSeriesFile, FormatGpuSeries(taken.gpus));
}

Result<std::vector<RunPtr>> KeepWanted(Taken& taken, const Cluster& cluster,
                                       const std::vector<std::string_view>& wanted_runs) {
  const Scope scope(taken.ns);
  const Snapshot snapshot = cluster.TakeSnapshot();
  RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, scope));

  std::vector<RunPtr> runs;
  for (const std::string_view wanted : wanted_runs) {
    const Result<FoundRun> found = FindRun(snapshot, wanted, scope);
    RETURN_IF_ERROR(found);
    if (std::ranges::count(runs, found->run) == 0) runs.push_back(found->run);
  }
  for (const std::string& gap : cluster.Gaps(snapshot, RunKinds(), scope)) Warn(gap);
  if (!runs.empty()) {
    KeepRuns(taken.recording, snapshot, runs);
  } else {
    if (!taken.ns.empty()) KeepNamespace(taken.recording, taken.ns);
    snapshot.ForEachRun([&](const RunPtr& run) {
      if (!run->is_background && scope.Contains(run->system, run->ns)) runs.push_back(run);
      return true;
    });
  }
  return runs;
}

// What `why` would read for each of `runs`.
GpuReading TakeGpus(const Cluster& cluster, const std::vector<RunPtr>& runs) {
  GpusOfRuns read = ReadGpus(cluster, runs, GpuDetail::kWhole, {});
  for (const std::string& error : read.errors) Warn(error);
  GpuReading all{.errors = std::move(read.errors)};
  for (std::vector<GpuDevice>& devices : read.devices) std::ranges::move(devices, std::back_inserter(all.devices));
  // Runs of OpenRL share pods.
  std::ranges::sort(all.devices, ComesBefore);
  all.devices.erase(std::ranges::unique(all.devices, std::not_fn(ComesBefore)).begin(), all.devices.end());
  return all;
}

// Keeps what was asked for, and warns of what could not be read.
Result<void> Narrow(Taken& taken, const std::vector<std::string_view>& wanted_runs) {
  const Scope scope(taken.ns);
  std::vector<std::unique_ptr<Source>> sources;
  sources.push_back(MakeRecordedSource(taken.source, taken.recording));
  if (taken.openrl) sources.push_back(MakeSavedOpenRlSource(*taken.openrl));
  Cluster cluster({.sources = std::move(sources), .home = scope, .gpu_metrics = taken.gpu_metrics});
  cluster.Fetch(AllKinds(), Scope(), {});
  const Result<std::vector<RunPtr>> runs = KeepWanted(taken, cluster, wanted_runs);
  RETURN_IF_ERROR(runs);
  std::vector<std::string> errors;
  taken.recording.asides =
      LookUpWhatExplains(cluster, taken.live != nullptr ? *taken.live : *cluster.sources().front(), *runs, errors);
  for (const std::string& error : errors) Warn(error);
  KeepPartsOf(*runs, taken);
  taken.gpus = TakeGpus(cluster, *runs);
  return {};
}

Result<SavedLogs> WriteLogs(Invocation& invocation, Taken& taken, const std::string& folder) {
  std::vector<PodPtr> pods = std::move(taken.pods);
  // A recording is not opened a second time: it may have come from standard input.
  const Result<LogStorePtr> store =
      taken.live == nullptr
          ? WireLogStore(invocation.settings(), nullptr, taken.recording.attachments)
          : invocation.services().map([](Services* services) { return services->cluster.LogsOf(System::kKubernetes); });
  RETURN_IF_ERROR(store);
  if (invocation.arguments().GetBoolean("no-logs")) pods.clear();
  ShowProgress("reading the logs of " + Count(std::ssize(pods), "pod"));
  Result<SavedLogs> saved = SaveLogs(**store, pods, folder);
  ClearProgress();
  RETURN_IF_ERROR(saved);
  for (const std::string& problem : saved->problems) Warn(problem);
  return saved;
}

// Empty if nothing failed.
std::string DescribeFailed(const std::vector<Coverage>& failed) {
  if (failed.empty()) return "";
  const std::string others = failed.size() > 1 ? " and " + Count(std::ssize(failed) - 1, "other list") : "";
  return fmt::format("could not read {}{}: {}", failed.front().collection.resource, others,
                     failed.front().error.message);
}

Result<ExitCode> SaveSnapshot(Invocation& invocation) {
  const std::string folder(invocation.arguments().Get("dir"));
  const std::vector<std::string_view> wanted_runs = invocation.arguments().GetAll("run");
  RETURN_IF_ERROR(CheckSnapshotFolder(folder));
  Result<Taken> taken = Take(invocation);
  RETURN_IF_ERROR(taken);
  RETURN_IF_ERROR(TakeOpenRl(invocation.settings(), *taken));
  std::string failure = DescribeFailed(taken->failed);
  const auto is_pods = [](const Coverage& coverage) { return coverage.collection.kind == Kind::kPod; };
  if (std::ranges::any_of(taken->failed, is_pods)) {
    return Fail(Code::kUnavailable, "{}: {}; nothing was saved", taken->source, failure);
  }
  RETURN_IF_ERROR(Narrow(*taken, wanted_runs));

  // During an outage, what can still be read is worth keeping, but not in the place of an earlier snapshot.
  const auto keep_earlier = [&]() -> Result<void> {
    std::error_code ignored;
    if (failure.empty() || !std::filesystem::exists(std::filesystem::path(folder) / kManifestFile, ignored)) return {};
    return Fail(Code::kUnavailable, "{}; the snapshot in {} stays as it was. To save the rest, name a new folder",
                failure, folder);
  };
  RETURN_IF_ERROR(keep_earlier());
  const Result<std::unique_ptr<SnapshotDraft>> draft = SnapshotDraft::Begin(folder);
  RETURN_IF_ERROR(draft);
  const Result<std::size_t> written = WriteSnapshot((*draft)->path(), taken->recording);
  RETURN_IF_ERROR(written);
  RETURN_IF_ERROR(WriteOptionalParts(*taken, (*draft)->path()));
  const Result<SavedLogs> logs = WriteLogs(invocation, *taken, (*draft)->path());
  RETURN_IF_ERROR(logs);
  if (failure.empty() && logs->failed_reads > 0) {
    failure = "could not read " + Count(static_cast<std::int64_t>(logs->failed_reads), "log");
  }
  RETURN_IF_ERROR(keep_earlier());
  RETURN_IF_ERROR((*draft)->Commit({kObjectsFile, kOpenRlFile, kGpuSeriesFile, "logs", kManifestFile}));

  const bool is_one_namespace = wanted_runs.empty() && !taken->ns.empty();
  Notice(fmt::format(
      "saved {}{}{} in {}; read them with --from", Count(static_cast<std::int64_t>(*written), "object"),
      logs->files == 0 ? "" : " and " + Count(static_cast<std::int64_t>(logs->files), "log"),
      is_one_namespace ? fmt::format(" for namespace {} (-A saves all that you may read)", taken->ns) : "", folder));
  if (!failure.empty()) return Fail(Code::kUnavailable, "the snapshot is incomplete: {}", failure);
  return ExitCode::kAnswered;
}

}  // namespace

const Command& SnapshotCommand() {
  static const Command kCommand{
      .name = "snapshot",
      .help = "Save the state of a cluster in a folder that --from reads, without env values or command lines.",
      .options = {{.key = "dir",
                   .value = "DIR",
                   .help = "A new or empty folder, or an earlier snapshot to replace.",
                   .required = true},
                  {.key = "run",
                   .value = "RUN",
                   .help = "Save only these runs, and what explains them.",
                   .takes = Option::Takes::kSeveral},
                  {"no-logs", "--no-logs", "", "Do not save logs. By default they are saved, with secrets masked.",
                   Option::Takes::kNothing}},
      .works_remotely = false,
      .run = SaveSnapshot,
  };
  return kCommand;
}

}  // namespace runlens
