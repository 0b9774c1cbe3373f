#include "logs/last_lines.h"

#include <algorithm>
#include <set>

namespace runlens {
namespace {

constexpr std::size_t kTiesInPage = 1'000;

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
      std::erase_if((*batch)->records,
                    [this](const LogRecord& r) { return r.time == start_ && too_old_.contains(r.Id()); });
    }
    return batch;
  }

 private:
  // Newest first. For a follower, also the lines just before them that have the same timestamp.
  Result<LogBatch> FindLast() const {
    const std::size_t wanted = count_ + (follow_ || count_ == 0 ? 1 : 0);
    LogBatch last;
    const auto needs_more = [&] {
      return last.records.size() < wanted || (follow_ && last.records.back().time == StartOf(last.records));
    };
    std::string position;
    do {
      Result<LogPage> page =
          store_->Page(query_, last.records.size() < wanted ? wanted - last.records.size() : kTiesInPage, position);
      RETURN_IF_ERROR(page);
      std::ranges::move(page->records, std::back_inserter(last.records));
      std::ranges::move(page->gaps, std::back_inserter(last.gaps));
      for (std::string& problem : page->problems) {
        if (std::ranges::count(last.problems, problem) == 0) last.problems.push_back(std::move(problem));
      }
      position = std::move(page->next);
    } while (!position.empty() && needs_more());
    return last;
  }

  Time StartOf(const std::vector<LogRecord>& last) const {
    return last[std::clamp<std::size_t>(count_, 1, last.size()) - 1].time;
  }

  // Reads forwards from the oldest wanted line, which leaves no gap between old lines and new ones.
  void FollowFrom(const std::vector<LogRecord>& last) {
    if (!last.empty()) query_.filter.since = start_ = StartOf(last);
    for (std::size_t i = count_; i < last.size(); ++i) too_old_.insert(last[i].Id());
    rest_ = store_->Read(query_, follow_);
  }

  const LogStore* store_;
  LogQuery query_;
  std::size_t count_;
  FollowSource follow_;
  bool has_started_ = false;
  Time start_;
  std::set<std::uint64_t> too_old_;  // Lines at `start_` that are not among the last.
  std::unique_ptr<LogReader> rest_;
};

}  // namespace

std::unique_ptr<LogReader> ReadLastLines(const LogStore& store, LogQuery query, std::size_t count,
                                         FollowSource follow) {
  return std::make_unique<LastLines>(store, std::move(query), count, std::move(follow));
}

}  // namespace runlens
