#include "cluster/explain.h"

#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include "base/parallel.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "cluster/look_up.h"
#include "cluster/nomad_checks.h"
#include "cluster/read_activity.h"
#include "cluster/read_gpus.h"
#include "cluster/read_runs.h"
#include "diagnose/diagnoser.h"
#include "inventory/pod_health.h"
#include "logs/store.h"

namespace runlens {
namespace {

constexpr std::size_t kParallelReads = 16;
// A launcher's summary and its ranks' stack traces can bury the telling line this far back.
constexpr std::size_t kTailLines = 2000;
constexpr std::size_t kTailBytes = std::size_t{512} << 10U;

// With FallbackToLogsOnError, or a termination log, the status keeps the end of what it said.
std::vector<PrintedLine> TerminationMessageOf(const LogWish& wish) {
  const ContainerStatus* status = wish.pod->FindStatus(wish.container);
  const ContainerState* exit = status == nullptr ? nullptr : LastExit(*status);
  std::vector<PrintedLine> lines;
  // The message of a container that was lost, or never made, is the kubelet's.
  if (exit == nullptr || exit->reason == "ContainerStatusUnknown") return lines;
  for (const std::string_view line : Split(Trim(exit->message), '\n'))
    lines.push_back({exit->finished_at, std::string(line)});
  return lines;
}

// The last lines and, if the telling one is further back, those around it.
std::vector<PrintedLine> ExcerptOf(std::vector<PrintedLine> lines, const LogFinding& finding) {
  constexpr std::ptrdiff_t kLastLines = 150;
  constexpr std::ptrdiff_t kLinesBefore = 40;
  constexpr std::ptrdiff_t kLinesAfter = 10;
  const auto is_at_its_time = [&](const PrintedLine& line) { return line.at == finding.at; };
  const std::string_view start = CutAtCharacter(finding.line, 24);
  auto telling = std::ranges::find_if(
      lines, [&](const PrintedLine& line) { return is_at_its_time(line) && Contains(line.text, start); });
  if (telling == lines.end()) telling = std::ranges::find_if(lines, is_at_its_time);
  const std::ptrdiff_t place = telling - lines.begin();
  std::vector<PrintedLine> excerpt;
  for (std::ptrdiff_t i = 0; i < std::ssize(lines); ++i) {
    if (i >= std::ssize(lines) - kLastLines || (i >= place - kLinesBefore && i <= place + kLinesAfter))
      excerpt.push_back(std::move(lines[i]));
  }
  return excerpt;
}

// The culprit's own, or else the one that the verdict quotes: a node or a queue can be the culprit too.
LogExcerpt TakeExcerptBehind(const Verdict& verdict, std::vector<LogExcerpt>& excerpts) {
  const auto weight = [&](const LogExcerpt& excerpt) {
    const bool is_quoted = std::ranges::any_of(verdict.evidence, [&](const Evidence& evidence) {
      const auto* quote = evidence.text.Find<LogQuote>();
      return quote != nullptr && quote->pod == excerpt.pod && quote->container == excerpt.container;
    });
    return std::pair(verdict.culprit && verdict.culprit->name == excerpt.pod, is_quoted);
  };
  std::erase_if(excerpts, [](const LogExcerpt& excerpt) { return excerpt.lines.empty(); });
  return excerpts.empty() ? LogExcerpt() : std::move(*std::ranges::max_element(excerpts, {}, weight));
}

LogReading ReadLog(const LogStore& store, const LogWish& wish, const std::stop_token& stop, LogExcerpt& excerpt) {
  Result<std::vector<TailLine>> tail = store.Tail({.pod = wish.pod,
                                                   .container = wish.container.str(),
                                                   .previous = wish.previous,
                                                   .max_lines = kTailLines,
                                                   .max_bytes = kTailBytes,
                                                   .stop = stop});
  LogReading reading;
  std::vector<PrintedLine> lines;
  if (tail) {
    for (TailLine& line : *tail) lines.push_back({line.time, std::move(line.text)});
  } else {
    reading.error = tail.error().message;
  }
  if (lines.empty()) lines = TerminationMessageOf(wish);
  if (!tail && lines.empty()) return reading;
  const LogFinding& finding = reading.finding.emplace(ReadFailure(lines));
  excerpt = {wish.pod->name, wish.container, ExcerptOf(std::move(lines), finding)};
  return reading;
}

Explained Explain(Cluster& cluster, const RunPtr& run, bool may_refresh, Lookups& lookups, const std::stop_token& stop,
                  decltype(&Diagnoser::Explain) rules = &Diagnoser::Explain, const OnDraft& on_draft = {}) {
  std::optional<Lifecycle> lifecycle;
  LogReadings logs;
  std::vector<LogExcerpt> excerpts;
  Explained explained{.run = run};
  std::future<GpuReading> coming_gpus;  // Read beside all rounds of logs.
  while (true) {
    std::vector<LogWish> wishes;
    {
      const Snapshot snapshot = cluster.TakeSnapshot();
      // A failure is judged as it was seen, since its pods may be going. For the rest, newer is better.
      if (may_refresh && explained.run->lifecycle != Lifecycle::kFailed) explained.run = Refreshed(run, snapshot);
      Diagnoser diagnoser(snapshot, cluster.outlooks());
      Explanation explanation = (diagnoser.*rules)(*explained.run, logs, lookups, cluster.activity_limits());
      explained.verdict = std::move(explanation.verdict);
      explained.at = snapshot.now();
      lifecycle = explanation.lifecycle;
      wishes = std::move(explanation.wishes);
    }
    if (on_draft) on_draft(explained.verdict);
    if (stop.stop_requested()) break;
    if (lookups.wants_gpus() && !coming_gpus.valid())
      coming_gpus = std::async(std::launch::async, ReadGpusOfRun, std::cref(cluster), explained.run, stop);
    if (wishes.empty()) {
      if (!LookUpWanted(cluster, lookups, stop) && !coming_gpus.valid()) break;
      if (coming_gpus.valid()) lookups.PutGpus(coming_gpus.get());
      continue;
    }
    const std::jthread looking_up([&] { LookUpWanted(cluster, lookups, stop); });  // Until the end of the round.
    std::vector<LogReading> readings(wishes.size());
    const std::size_t earlier = excerpts.size();
    excerpts.resize(earlier + wishes.size());
    ForEachInParallel(wishes.size(), kParallelReads, [&](std::size_t i) {
      const LogStore& store = *cluster.LogsOf(run->system);
      readings[i] = wishes[i].is_for_activity ? ReadLogActivity(cluster, store, wishes[i], stop)
                                              : ReadLog(store, wishes[i], stop, excerpts[earlier + i]);
    });
    for (std::size_t i = 0; i < wishes.size(); ++i) logs[wishes[i].key()] = std::move(readings[i]);
  }
  explained.logs_read = logs.size();
  const GpuReading& gpus = lookups.GpusOf(*explained.run);
  explained.gpu_use = MeasureGpuUse(gpus.devices, explained.at);
  explained.have_gpus_failed = !explained.gpu_use && !gpus.errors.empty();
  explained.log = TakeExcerptBehind(explained.verdict, excerpts);
  if (run->system == System::kNomad) AddFailingCheck(*cluster.nomad(), *explained.run, explained.verdict, stop);
  if (lifecycle) {
    Run corrected = *explained.run;
    corrected.lifecycle = *lifecycle;
    explained.run = std::make_shared<const Run>(std::move(corrected));
  }
  return explained;
}

}  // namespace

Explained ExplainRun(Cluster& cluster, const RunPtr& run, const std::stop_token& stop) {
  Lookups lookups;
  return Explain(cluster, run, /*may_refresh=*/true, lookups, stop);
}

Explained ExplainRunWithGpus(Cluster& cluster, const RunPtr& run, GpuReading gpus, const std::stop_token& stop) {
  Lookups lookups;
  lookups.PutGpus(std::move(gpus));
  return Explain(cluster, run, /*may_refresh=*/false, lookups, stop);
}

std::optional<Progress> ProgressOfRun(Cluster& cluster, const RunPtr& run, const std::stop_token& stop) {
  if (run->lifecycle != Lifecycle::kActive) return std::nullopt;
  Lookups lookups;
  return Explain(cluster, run, /*may_refresh=*/false, lookups, stop, &Diagnoser::FindProgress).verdict.progress;
}

Explained ExplainRunWithOwner(Cluster& cluster, const RunPtr& run, const std::stop_token& stop,
                              const OnDraft& on_draft) {
  Lookups lookups;
  const RunPtr whole = WithUnlistedOwner(cluster, run, lookups, stop);
  return Explain(cluster, whole, /*may_refresh=*/whole == run, lookups, stop, &Diagnoser::Explain, on_draft);
}

}  // namespace runlens
