#include "logs/sweeps/merged_readers.h"

#include <algorithm>
#include <deque>
#include <future>
#include <iterator>
#include <utility>

namespace runlens {
namespace {

// How long a follower waits for one cluster before it looks at the next.
constexpr Duration kWaitForOneCluster = 20ms;

class MergedReaders : public LogReader {
 public:
  MergedReaders(std::vector<ClusterReader> readers, bool follows, std::optional<std::size_t> tail)
      : follows_(follows), tail_(follows ? std::nullopt : tail), parts_(readers.size()) {
    for (std::size_t i = 0; i < readers.size(); ++i) {
      parts_[i].source = std::move(readers[i]);
      parts_[i].AskForMore();
    }
  }

  Result<std::optional<LogBatch>> Next() override {
    if (IsOver() && std::ranges::all_of(parts_, &Part::has_failed))
      return Fail(Code::kUnavailable, "the logs could not be read to their end in any cluster");
    if (IsOver()) return std::nullopt;
    LogBatch batch;
    do {
      for (Part& part : parts_) RETURN_IF_ERROR(Refill(part, batch));
      while (Part* part = Earliest()) {
        batch.records.push_back(std::move(part->held.front()));
        part->held.pop_front();
      }
    } while (tail_ && !IsOver());
    if (tail_ && batch.records.size() > *tail_)
      batch.records.erase(batch.records.begin(), batch.records.end() - static_cast<std::ptrdiff_t>(*tail_));
    return batch;
  }

 private:
  struct Part {
    ClusterReader source;
    std::deque<LogRecord> held;
    std::future<Result<std::optional<LogBatch>>> next;  // Not valid once the reader is at its end.
    bool has_failed = false;

    void AskForMore() { next = std::async(std::launch::async, &LogReader::Next, source.reader.get()); }
    bool IsAwaited() const { return held.empty() && next.valid(); }
  };

  bool IsOver() const {
    return std::ranges::all_of(parts_, [](const Part& part) { return part.held.empty() && !part.next.valid(); });
  }

  Result<void> Refill(Part& part, LogBatch& batch) const {
    if (!part.IsAwaited() || (follows_ && part.next.wait_for(kWaitForOneCluster) != std::future_status::ready))
      return {};
    Result<std::optional<LogBatch>> next = part.next.get();
    if (!next && next.error().code == Code::kCancelled) return Failure(next.error());
    part.has_failed = !next;
    if (next && *next) part.AskForMore();
    LogBatch own = next ? std::move(*next).value_or(LogBatch()) : LogBatch{.problems = {next.error().message}};
    std::ranges::move(own.records, std::back_inserter(part.held));
    std::ranges::move(own.gaps, std::back_inserter(batch.gaps));
    for (const std::string& problem : own.problems)
      batch.problems.push_back(fmt::format("cluster \"{}\": {}", part.source.cluster, problem));
    return {};
  }

  // Null if no line is held, or if an earlier one may still come.
  Part* Earliest() {
    Part* earliest = nullptr;
    for (Part& part : parts_) {
      if (!follows_ && part.IsAwaited()) return nullptr;
      if (!part.held.empty() && (earliest == nullptr || IsEarlier(part.held.front(), earliest->held.front())))
        earliest = &part;
    }
    return earliest;
  }

  bool follows_;
  std::optional<std::size_t> tail_;
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<LogReader> MergeReaders(std::vector<ClusterReader> readers, bool follows,
                                        std::optional<std::size_t> tail) {
  if (readers.size() == 1) return std::move(readers.front().reader);
  return std::make_unique<MergedReaders>(std::move(readers), follows, tail);
}

}  // namespace runlens
