#include "operations/runs/changes.h"

#include <absl/container/flat_hash_map.h>

#include <tuple>
#include <utility>

#include "base/text/strings.h"
#include "operations/reply.h"
#include "operations/runs/run_filter.h"
#include "operations/runs_elsewhere.h"
#include "operations/services.h"

namespace runlens {
namespace {

class FeedStream : public ChangeStream {
 public:
  FeedStream(Services& services, Request request, RunFilter filter, std::function<void()> on_change)
      : services_(&services),
        request_(std::move(request)),
        filter_(std::move(filter)),
        detail_(DetailOf(request_.arguments)),
        on_change_(std::move(on_change)),
        subscription_(services.cluster.Subscribe(on_change_)) {}

  Result<std::vector<ChangeEvent>> Poll() override {
    RETURN_IF_ERROR(FollowRights());
    const Snapshot snapshot = services_->cluster.TakeSnapshot(request_.visibility);
    const Snapshot whole = snapshot.Whole();
    if (whole.coverage().empty()) return {};
    ChangeFeed& feed = services_->changes;
    RowMaker maker(services_->cluster, snapshot);
    RowMaker for_all(services_->cluster, whole);
    if (feed.Refresh(whole, request_.visibility.SeesAllObjects() ? maker : for_all)) on_change_();

    std::vector<ChangeEvent> events;
    if (!position_ || feed.HasLost(*position_)) {
      position_ = feed.Start();
      shown_.clear();
      row_hashes_.clear();
      events.push_back({"reset", "{}"});
    }
    constexpr std::size_t kRunsAtOnce = 200;
    const bool is_quiet = request_.arguments.GetBoolean("quiet");
    // Rows are costly, and a quiet stream needs them only to keep silent about what is hidden from its caller.
    const bool needs_rows = !is_quiet || !request_.visibility.SeesAllObjects();
    for (const std::string& id : std::exchange(moved_, {})) {
      const std::optional<ChangeFeed::Change> change =
          snapshot.FindRunById(id) == nullptr ? std::nullopt : feed.Find(id);
      if (change) AddEvent(*change, snapshot, maker, events);
      round_is_open_ |= change.has_value();
    }
    bool is_caught_up = false;
    while (!is_caught_up && events.size() < kRunsAtOnce) {
      const std::vector<ChangeFeed::Change> changes = feed.Next(*position_, kRunsAtOnce);
      if (needs_rows) {
        for (const ChangeFeed::Change& change : changes) AddEvent(change, snapshot, maker, events);
      } else {
        round_is_open_ |= !changes.empty();
      }
      is_caught_up = changes.size() < kRunsAtOnce;
    }
    round_is_open_ |= !events.empty();
    if (is_quiet) {
      events.clear();
      if (!is_caught_up) on_change_();  // With nothing sent, nothing else would ask for the rest.
    }
    if (is_caught_up) AddSummary(snapshot, events);
    return events;
  }

  void LeaveOut(const std::shared_ptr<const RunsElsewhere>& runs) override {
    if (runs == request_.elsewhere) return;
    for (std::string& id : IdsThatDiffer(request_.elsewhere.get(), runs.get())) moved_.push_back(std::move(id));
    request_.elsewhere = runs;
    filter_.LeaveOut(runs);
  }

 private:
  Result<void> FollowRights() {
    const auto now = std::chrono::steady_clock::now();
    if (!services_->gate.IsGuarded() || now < checked_at_ + kRecheckInterval) return {};
    const Access access = AccessOf(request_, Shows::kRunsAndLogs);
    RETURN_IF_ERROR(services_->gate.Recheck(access, request_.visibility));
    Result<Visibility> visibility = services_->gate.Admit(access);
    RETURN_IF_ERROR(visibility);
    const auto seen = [](const Visibility& s) {
      return std::tuple(s.grants().runs, s.grants().logs, s.SeesNodes(), s.SeesClusterQueues());
    };
    if (seen(*visibility) != seen(request_.visibility)) position_.reset();
    request_.visibility = *std::move(visibility);
    checked_at_ = now;
    return {};
  }

  void AddEvent(const ChangeFeed::Change& change, const Snapshot& snapshot, RowMaker& maker,
                std::vector<ChangeEvent>& events) {
    const auto& [id, slot] = change;
    if (slot >= shown_.size()) shown_.resize(slot + 1);
    JsonWriter json;
    if (const RunPtr run = snapshot.FindRunById(id); run != nullptr && filter_.MayMatch(*run)) {
      if (const RunRow row = maker.Make(run, detail_); filter_.Matches(row)) {
        WriteRun(json, row);
        std::string text = json.Take();
        shown_[slot] = true;
        if (request_.visibility.SeesAllObjects() || LooksDifferent(slot, text))
          events.push_back({"run", std::move(text)});
        return;
      }
    }
    if (shown_[slot]) events.push_back({"removed", json.BeginObject().Field("run_id", id).EndObject().Take()});
    shown_[slot] = false;
    row_hashes_.erase(slot);
  }

  // A row that has changed only in what is hidden would tell when others' runs come and go.
  bool LooksDifferent(std::size_t slot, const std::string& row) {
    const std::size_t hash = std::hash<std::string>()(row);
    return std::exchange(row_hashes_[slot], hash) != hash;
  }

  // Also without a change of any run: a source that goes stale must show.
  void AddSummary(const Snapshot& snapshot, std::vector<ChangeEvent>& events) {
    const auto now = std::chrono::steady_clock::now();
    if (!round_is_open_ && now < next_summary_at_) return;
    next_summary_at_ = now + 500ms;
    const RunCounts runs =
        services_->changes.Count(filter_.scope(), request_.visibility, IdsAmong(request_.elsewhere.get(), snapshot));
    const auto summary_at = [&](Time time) {
      JsonWriter json;
      WriteSummaryFields(BeginAnswer(json, time), *services_, snapshot, filter_.scope(), runs);
      return json.EndObject().Take();
    };
    const std::string timeless = summary_at(Time());
    if (std::exchange(last_summary_, timeless) != timeless || round_is_open_)
      events.push_back({"summary", summary_at(snapshot.now())});
    round_is_open_ = false;
  }

  Services* services_;
  Request request_;
  std::chrono::steady_clock::time_point checked_at_ = std::chrono::steady_clock::now();
  RunFilter filter_;
  Detail detail_;
  std::optional<ChangeFeed::Position> position_;
  std::vector<bool> shown_;                                   // By slot. Only these are ever reported as removed.
  absl::flat_hash_map<std::size_t, std::size_t> row_hashes_;  // By slot, for a caller from whom something is hidden.
  std::vector<std::string> moved_;  // Runs that have come from another cluster's list, or gone to it.
  bool round_is_open_ = false;
  std::string last_summary_;
  std::chrono::steady_clock::time_point next_summary_at_;
  std::function<void()> on_change_;
  Cluster::Subscription subscription_;
};

}  // namespace

const std::vector<Parameter>& ChangeStream::Parameters() {
  static const std::vector<Parameter> kParameters = [] {
    std::vector<Parameter> all = RunListParameters();
    all.push_back({"quiet", "Send only `summary` events, each of which says that a run may have changed.",
                   Parameter::Type::kBoolean});
    return all;
  }();
  return kParameters;
}

Result<std::unique_ptr<ChangeStream>> ChangeStream::Open(Services& services, const Request& request,
                                                         std::function<void()> on_change) {
  const Result<Arguments> arguments = CheckArguments(Parameters(), request.arguments);
  RETURN_IF_ERROR(arguments);
  Request admitted{.caller = request.caller, .arguments = *arguments, .stop = request.stop};
  Result<RunFilter> filter = RunFilter::From(admitted, services.cluster);
  RETURN_IF_ERROR(filter);
  Result<Visibility> visibility = services.gate.Admit(AccessOf(admitted, Shows::kRunsAndLogs));
  RETURN_IF_ERROR(visibility);
  admitted.visibility = *std::move(visibility);
  return std::make_unique<FeedStream>(services, std::move(admitted), *std::move(filter), std::move(on_change));
}

}  // namespace runlens
