#include "history/store/usage.h"

#include <algorithm>
#include <tuple>

#include "model/submitter.h"

namespace runlens {
namespace {

std::string KeyOf(const UsageSpan& span, const UsageQuestion& question) {
  switch (question.by) {
    case UsageBy::kQueue:
      if (!span.cluster_queue.empty() || span.local_queue.empty()) return span.cluster_queue;
      return span.ns + "/" + span.local_queue;
    case UsageBy::kNamespace:
      return span.ns;
    case UsageBy::kRun:
      return span.run_id;
    case UsageBy::kAccelerator:
      return span.accelerator;
    case UsageBy::kSubmitter:
      return span.labels == nullptr ? "" : span.labels->submitter.str();
    case UsageBy::kCluster:
      return question.cluster;
    case UsageBy::kLabel:
      return span.labels == nullptr ? "" : span.labels->ValueOf(question.label).str();
  }
  return {};
}

void AddTime(UsageFigures& figures, const UsageSpan& span, Duration time, double share) {
  const double seconds = std::chrono::duration<double>(time).count();
  const double gpu = seconds * static_cast<double>(span.gpus) * share;
  if (span.fate == Fate::kMeasured || span.fate == Fate::kIdle) {
    (span.fate == Fate::kIdle ? figures.idle_gpu : figures.measured_gpu) += gpu;
    return;
  }
  figures.gpu += gpu;
  if (span.fate == Fate::kFailed) figures.failed_gpu += gpu;
  if (span.fate == Fate::kPreempted) figures.preempted_gpu += gpu;
  if (span.gpus == 0) figures.waiting += seconds;
}

}  // namespace

void UsageMeter::Add(UsageSpan span) {
  span.period = {std::max(span.period.from, question_.window.from), std::min(span.period.to, question_.window.to)};
  if (span.period.to <= span.period.from) return;
  if (span.shared.empty()) {
    Charge(span, span.period, 1);
  } else {
    std::vector<UsageSpan>& holders = shared_[span.shared];
    holders.push_back(std::move(span));
  }
}

void UsageMeter::Charge(const UsageSpan& span, Period period, double share) {
  const auto is_its = [&](const std::string& queue) {
    return queue == span.cluster_queue || queue == span.local_queue;
  };
  if (!question_.queues.empty() && std::ranges::none_of(question_.queues, is_its)) return;
  if (question_.accepts && (span.labels == nullptr || !question_.accepts(*span.labels))) return;
  const bool is_by_run = question_.by == UsageBy::kRun;
  const std::string key = KeyOf(span, question_);
  UsageRow& own = rows_[is_by_run ? span.uid : question_.by == UsageBy::kSubmitter ? ComparableSubmitter(key) : key];
  // Of the spellings of one name, the same one whatever the order of the spans.
  own.key = std::max(own.key, key);
  if (is_by_run) own.uid = span.uid;
  const Duration step = question_.step;
  for (UsageRow* row : {&own, &total_}) {
    AddTime(row->sum, span, period.to - period.from, share);
    if (step == Duration::zero()) continue;
    for (Time at = StepStart(period.from, step); at < period.to; at += step)
      AddTime(row->series[at], span, std::min(at + step, period.to) - std::max(at, period.from), share);
  }
}

void UsageMeter::Divide(const std::vector<UsageSpan>& holders) {
  std::map<Time, std::int64_t> holders_from;
  for (const UsageSpan& span : holders) {
    ++holders_from[span.period.from];
    --holders_from[span.period.to];
  }
  std::int64_t count = 0;
  for (auto& [time, change] : holders_from) change = count += change;
  for (const UsageSpan& span : holders) {
    for (auto from = holders_from.find(span.period.from); from->first < span.period.to; ++from)
      Charge(span, {from->first, std::next(from)->first}, 1.0 / static_cast<double>(from->second));
  }
}

UsageReport UsageMeter::Finish() {
  for (const auto& [gpus, holders] : shared_) Divide(holders);
  UsageReport report{.total = std::move(total_)};
  for (auto& [key, row] : rows_) report.rows.push_back(std::move(row));
  std::ranges::stable_sort(report.rows, std::greater(),
                           [](const UsageRow& row) { return std::tuple(row.sum.gpu, row.sum.waiting); });
  return report;
}

}  // namespace runlens
