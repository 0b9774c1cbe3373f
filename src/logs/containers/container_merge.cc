#include "logs/containers/container_merge.h"

#include <algorithm>

#include "base/parallel.h"
#include "logs/containers/container_gaps.h"

namespace runlens {
namespace {

constexpr std::size_t kBatchRecords = 512;
constexpr std::size_t kBatchBytes = std::size_t{128} << 10U;

}  // namespace

ContainerMerge::ContainerMerge(const ContainerLogs& logs, LogQuery query, bool will_follow)
    : logs_(&logs), query_(std::move(query)), will_follow_(will_follow) {}

Result<void> ContainerMerge::Start(LogBatch& batch) {
  const std::vector<PodContainer> containers = ContainersOf(query_, *logs_);
  inputs_.resize(containers.size());
  heads_.resize(containers.size());
  std::vector<std::optional<Error>> errors(containers.size());
  std::vector<std::vector<LogGap>> gaps(containers.size());
  ForEachInParallel(containers.size(), kParallelLogRequests, [&](std::size_t i) {
    ContainerReader::Pass pass = ContainerReader::PassFor(query_, containers[i], *logs_);
    pass.will_return = will_follow_ && containers[i].is_running();
    inputs_[i] = {containers[i], std::make_unique<ContainerReader>(*logs_)};
    inputs_[i].reader->Begin(containers[i], std::move(pass));
    Result<std::optional<LogRecord>> head = inputs_[i].reader->NextRecord(query_.filter);
    inputs_[i].has_failed = !head;
    if (head) {
      heads_[i] = std::move(*head);
      gaps[i] = FindGaps(*logs_, query_, containers[i], query_.filter.since, heads_[i] ? heads_[i]->time : Time());
    } else {
      errors[i] = head.error();
    }
  });
  for (std::size_t i = 0; i < heads_.size(); ++i) {
    if (heads_[i]) heap_.push_back(i);
  }
  std::ranges::make_heap(heap_, [this](std::size_t a, std::size_t b) { return IsLater(a, b); });
  ReportGaps(gaps, batch);
  return ReportUnread(query_, containers, errors, batch);
}

Result<std::optional<LogBatch>> ContainerMerge::Next() {
  LogBatch batch;
  if (!std::exchange(has_started_, true)) RETURN_IF_ERROR(Start(batch));
  if (query_.stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");
  if (heap_.empty() && batch.problems.empty() && batch.gaps.empty()) return std::nullopt;

  const auto is_later = [this](std::size_t a, std::size_t b) { return IsLater(a, b); };
  batch.records.reserve(kBatchRecords);
  for (std::size_t bytes = 0; !heap_.empty() && batch.records.size() < kBatchRecords && bytes < kBatchBytes;) {
    std::ranges::pop_heap(heap_, is_later);
    const std::size_t i = heap_.back();
    bytes += batch.records.emplace_back(std::move(*heads_[i])).message.size();
    Result<std::optional<LogRecord>> head = inputs_[i].reader->NextRecord(query_.filter);
    if (head && *head) {
      heads_[i] = std::move(*head);
      std::ranges::push_heap(heap_, is_later);
      continue;
    }
    heap_.pop_back();
    if (!head) {
      inputs_[i].has_failed = true;
      const LogRecord& last = batch.records.back();
      batch.problems.push_back(fmt::format("the log of {}/{} broke off after {}: {}", last.origin->pod,
                                           last.origin->container, FormatRfc3339(last.time), head.error().message));
    }
  }
  return batch;
}

}  // namespace runlens
