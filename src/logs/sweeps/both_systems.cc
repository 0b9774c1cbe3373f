#include "logs/sweeps/both_systems.h"

#include <array>
#include <utility>

#include "logs/position.h"
#include "logs/sweeps/sweep_selector.h"

namespace runlens {
namespace {

// How long a follower stays with a system that keeps printing.
constexpr Duration kTurn = 1s;

LogSelector PartOf(const LogSelector& sweep, bool is_nomad) {
  std::vector<LogSelector> runs = sweep.runs;
  std::erase_if(runs, [&](const LogSelector& run) { return (run.system == System::kNomad) != is_nomad; });
  return SelectorOfSweep(std::move(runs));
}

LogQuery PartOf(LogQuery query, bool is_nomad) {
  query.selector = PartOf(query.selector, is_nomad);
  return query;
}

class BothSystemsReader : public LogReader {
 public:
  BothSystemsReader(const LogStore& kubernetes, const LogStore& nomad, LogQuery query, FollowSource follow)
      : sides_{{{&nomad, true}, {&kubernetes, false}}}, query_(std::move(query)), follow_(std::move(follow)) {}

  Result<std::optional<LogBatch>> Next() override {
    if (sides_.front().is_over && sides_.back().is_over) return std::nullopt;
    Result<std::optional<LogBatch>> batch = Read(sides_.front());
    RETURN_IF_ERROR(batch);
    const bool is_quiet = !*batch || (*batch)->records.empty();
    if (sides_.front().is_over || (follow_ && (is_quiet || SystemNow() >= turn_ends_at_))) {
      std::swap(sides_.front(), sides_.back());
      turn_ends_at_ = SystemNow() + kTurn;
    }
    return std::move(*batch).value_or(LogBatch());
  }

 private:
  struct Side {
    const LogStore* store = nullptr;
    bool is_nomad = false;
    std::unique_ptr<LogReader> reader;  // Null until this system has a run.
    bool is_over = false;
  };

  Result<std::optional<LogBatch>> Read(Side& side) {
    if (side.is_over) return std::nullopt;
    if (side.reader == nullptr) Open(side);
    if (side.reader == nullptr) {
      const bool both_wait = !side.is_over && sides_.back().reader == nullptr;
      if (both_wait && !SleepFor(kTurn / 4, query_.stop)) return Fail(Code::kCancelled, "cancelled");
      return std::nullopt;
    }
    Result<std::optional<LogBatch>> batch = side.reader->Next();
    side.is_over = batch && !*batch;
    return batch;
  }

  void Open(Side& side) {
    const FollowState now = follow_ ? follow_() : FollowState{.selector = query_.selector, .ended = true};
    LogQuery query = query_;
    query.selector = PartOf(now.selector, side.is_nomad);
    if (query.selector.runs.empty()) {
      side.is_over = now.ended;
      return;
    }
    const auto follow_part = [this, is_nomad = side.is_nomad] {
      FollowState state = follow_();
      state.selector = PartOf(state.selector, is_nomad);
      return state;
    };
    side.reader = side.store->Read(std::move(query), follow_ ? FollowSource(follow_part) : FollowSource());
  }

  std::array<Side, 2> sides_;  // It is the first one's turn.
  LogQuery query_;
  FollowSource follow_;
  Time turn_ends_at_;
};

class BothSystems : public LogStore {
 public:
  BothSystems(LogStorePtr kubernetes, LogStorePtr nomad)
      : kubernetes_(std::move(kubernetes)), nomad_(std::move(nomad)) {}

  std::string Name() const override { return kubernetes_->Name() + "," + nomad_->Name(); }
  bool OutlivesPods() const override { return kubernetes_->OutlivesPods(); }

  Result<LogPage> Page(const LogQuery& query, std::size_t limit, std::string_view position) const override {
    const LogQuery on_kubernetes = PartOf(query, false);
    const LogQuery on_nomad = PartOf(query, true);
    PositionReader reader(position);
    const bool is_nomad = position.empty() ? on_kubernetes.selector.runs.empty() : reader.ReadNumber() != 0;
    const std::string inner = position.empty() ? "" : reader.ReadText();
    RETURN_IF_ERROR(reader.Finish());
    Result<LogPage> page =
        is_nomad ? nomad_->Page(on_nomad, limit, inner) : kubernetes_->Page(on_kubernetes, limit, inner);
    RETURN_IF_ERROR(page);
    const bool goes_on_to_nomad = page->next.empty() && !is_nomad && !on_nomad.selector.runs.empty();
    if (goes_on_to_nomad || !page->next.empty()) {
      page->next = PositionWriter().Add(is_nomad || goes_on_to_nomad ? 1U : 0U).Add(page->next).Take();
    }
    return page;
  }

  std::unique_ptr<LogReader> Read(LogQuery query, FollowSource follow) const override {
    return std::make_unique<BothSystemsReader>(*kubernetes_, *nomad_, std::move(query), std::move(follow));
  }

  Result<std::vector<TailLine>> Tail(const TailRequest& request) const override {
    return (request.pod->system == System::kNomad ? nomad_ : kubernetes_)->Tail(request);
  }

 private:
  LogStorePtr kubernetes_;
  LogStorePtr nomad_;
};

}  // namespace

LogStorePtr StoreOfBothSystems(LogStorePtr kubernetes, LogStorePtr nomad) {
  return std::make_shared<BothSystems>(std::move(kubernetes), std::move(nomad));
}

}  // namespace runlens
