#include "logs/last_lines.h"

#include <algorithm>
#include <set>

namespace runlens {
namespace {

class LastLines : public LogReader {
 public:
  LastLines(const LogStore& store, LogQuery query, std::size_t count, FollowSource follow)
      : store_(&store), query_(std::move(query)), count_(count), follow_(std::move(follow)) {}

  Result<std::optional<LogBatch>> Next() override {
    if (!std::exchange(has_started_, true)) {
      Result<LogBatch> last = FindLast();
      if (!follow_) {
        RETURN_IF_ERROR(last);
        last->records.resize(std::min(last->records.size(), count_));
        std::ranges::reverse(last->records);
        return std::move(*last);
      }
      if (!last && last.error().code != Code::kNotFound) return Failure(last.error());
      FollowFrom(last ? last->records : std::vector<LogRecord>());
    }
    if (rest_ == nullptr) return std::nullopt;
    Result<std::optional<LogBatch>> batch = rest_->Next();
    if (batch && *batch) {
      std::erase_if((*batch)->records, [this](const LogRecord& record) {
        return record.time == start_ && !at_start_.contains(record.Id());
      });
    }
    return batch;
  }

 private:
  // Newest first, and at least one line if there is any.
  Result<LogBatch> FindLast() const {
    const std::size_t wanted = std::max<std::size_t>(count_, 1);
    LogBatch last;
    std::string position;
    do {
      Result<LogPage> page = store_->Page(query_, wanted - last.records.size(), position);
      RETURN_IF_ERROR(page);
      std::ranges::move(page->records, std::back_inserter(last.records));
      for (std::string& problem : page->problems) {
        if (std::ranges::count(last.problems, problem) == 0) last.problems.push_back(std::move(problem));
      }
      position = std::move(page->next);
    } while (!position.empty() && last.records.size() < wanted);
    return last;
  }

  // Reads forwards from the oldest of `last`, which leaves no gap between old lines and new ones.
  void FollowFrom(const std::vector<LogRecord>& last) {
    if (!last.empty()) query_.filter.since = start_ = last.back().time;
    for (const LogRecord& record : last) {
      if (record.time == start_ && count_ > 0) at_start_.insert(record.Id());
    }
    rest_ = store_->Read(query_, follow_);
  }

  const LogStore* store_;
  LogQuery query_;
  std::size_t count_;
  FollowSource follow_;
  bool has_started_ = false;
  Time start_;
  std::set<std::uint64_t> at_start_;  // Of the lines at `start_`, those among the last.
  std::unique_ptr<LogReader> rest_;
};

}  // namespace

std::unique_ptr<LogReader> ReadLastLines(const LogStore& store, LogQuery query, std::size_t count,
                                         FollowSource follow) {
  return std::make_unique<LastLines>(store, std::move(query), count, std::move(follow));
}

}  // namespace runlens
