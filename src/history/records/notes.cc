#include "history/records/notes.h"

#include <algorithm>
#include <utility>

#include "activity/gpus/gpu_use.h"
#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "history/records/observation.h"
#include "history/records/periods.h"
#include "logs/message.h"

namespace runlens {
namespace {

constexpr std::size_t kKeptLogBytes = std::size_t{64} << 10U;
constexpr std::size_t kKeptLineBytes = 2000;

std::vector<std::string> MaskedLines(const std::vector<PrintedLine>& printed) {
  std::vector<std::string> lines;
  lines.reserve(printed.size());
  for (const PrintedLine& line : printed) lines.push_back(CleanMessage(line.text));
  MaskSecretsInLines(lines);
  return lines;
}

// Long lines are cut alike until all fit, so that none of them is lost, least of all the telling one.
// Nomad's lines have no time, and get that of the failure.
std::string KeptLogOf(const LogExcerpt& excerpt, Time failed_at) {
  const std::vector<std::string> lines = MaskedLines(excerpt.lines);
  for (std::size_t line_bytes = kKeptLineBytes;; line_bytes /= 2) {
    std::string log;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      std::string text = CutInMiddle(lines[i], line_bytes);
      std::ranges::replace(text, '\n', ' ');
      log +=
          fmt::format("{} {}\n", FormatRfc3339(IsSet(excerpt.lines[i].at) ? excerpt.lines[i].at : failed_at, 9), text);
    }
    if (log.size() <= kKeptLogBytes || line_bytes == 0) return log;
  }
}

}  // namespace

RunRecord ObserveRun(const RunPtr& run, const Snapshot& snapshot, BriefDiagnoser& diagnoser) {
  RunRecord record = ObservationOf(*run, snapshot);
  Verdict verdict = diagnoser.VerdictOn(*run);
  record.head.status.cause = verdict.cause;
  record.head.status.reason = std::move(verdict.reason);
  record.head.cluster_queue = diagnoser.ClusterQueueOf(*run).str();
  return record;
}

RunRecord NoteOfFailure(const Explained& explained) {
  RunRecord note = IdentityOf(*explained.run);
  note.failure = {.at = WholeSeconds(explained.at),
                  .final = explained.run->final,
                  .verdict = explained.verdict,
                  .log_pod = explained.log.pod.str(),
                  .log_container = explained.log.container.str(),
                  .log = KeptLogOf(explained.log, WholeSeconds(explained.at))};
  return note;
}

RunRecord NoteOfGpuUse(const Run& run, GpuDevices devices, Time now, Duration idle_after) {
  RunRecord note = IdentityOf(run);
  for (const RunPod& member : run.pods) {
    GpuTimes measured{.pod_uid = member.pod->uid.str(), .gpus = 0};
    for (const GpuDevice& device : devices) {
      const GpuSeries& peak = device[GpuMeasure::kPeak];
      const Time since = device.pod == member.pod->name ? HoldsSince(peak, now, [](double) { return true; }) : Time();
      if (!IsSet(since)) continue;
      ++measured.gpus;
      measured.periods.push_back({since, peak.back().to()});
      for (const IdleGpu& idle : FindIdleGpus({&device, 1}, now - idle_after, now)) {
        note.gpu_times.push_back({.pod_uid = measured.pod_uid,
                                  .idle_device = fmt::format("{}/{}", device.index, device.slice),
                                  .periods = {{idle.since, peak.back().to()}}});
      }
    }
    measured.periods = UnionOf(std::move(measured.periods));
    if (measured.gpus > 0) note.gpu_times.push_back(std::move(measured));
  }
  return note;
}

}  // namespace runlens
