#include "operations/changes.h"

#include <absl/container/flat_hash_map.h>

#include <tuple>
#include <utility>

#include "base/strings.h"
#include "operations/run_filter.h"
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
    const Snapshot snapshot = services_->cluster.TakeSnapshot(request_.sight);
    const Snapshot whole = snapshot.Whole();
    if (whole.coverage().empty()) return {};
    ChangeFeed& feed = services_->changes;
    RowMaker maker(*services_, snapshot);
    RowMaker for_all(*services_, whole);
    if (feed.Refresh(whole, request_.sight.SeesAllObjects() ? maker : for_all)) on_change_();

    std::vector<ChangeEvent> events;
    if (!position_ || feed.HasLost(*position_)) {
      position_ = feed.Start();
      shown_.clear();
      events.push_back({"reset", "{}"});
    }
    constexpr std::size_t kRunsAtOnce = 200;
    const bool is_quiet = request_.arguments.GetBoolean("quiet");
    // Rows are costly, and a quiet stream needs them only to keep silent about what is hidden from its caller.
    const bool needs_rows = !is_quiet || !request_.sight.SeesAllObjects();
    bool is_caught_up = false;
    while (!is_caught_up && events.size() < kRunsAtOnce) {
      const std::vector<std::string> ids = feed.Next(*position_, kRunsAtOnce);
      if (needs_rows) {
        for (const std::string& id : ids) AddEvent(id, snapshot, maker, events);
      } else {
        round_is_open_ |= !ids.empty();
      }
      is_caught_up = ids.size() < kRunsAtOnce;
    }
    round_is_open_ |= !events.empty();
    if (is_quiet) {
      events.clear();
      if (!is_caught_up) on_change_();  // With nothing sent, nothing else would ask for the rest.
    }
    if (is_caught_up) AddSummary(snapshot, events);
    return events;
  }

 private:
  Result<void> FollowRights() {
    const auto now = std::chrono::steady_clock::now();
    if (!services_->gate.IsGuarded() || now < checked_at_ + kRecheckInterval) return {};
    RETURN_IF_ERROR(services_->gate.Recheck(request_));
    Result<Sight> sight = services_->gate.Admit(Shows::kRuns, request_);
    RETURN_IF_ERROR(sight);
    const auto seen = [](const Sight& s) { return std::tuple(s.grants().runs, s.SeesNodes(), s.SeesClusterQueues()); };
    if (seen(*sight) != seen(request_.sight)) position_.reset();
    request_.sight = *std::move(sight);
    checked_at_ = now;
    return {};
  }

  void AddEvent(const std::string& id, const Snapshot& snapshot, RowMaker& maker, std::vector<ChangeEvent>& events) {
    const std::size_t key = std::hash<std::string>()(id);
    JsonWriter json;
    if (const RunPtr run = snapshot.FindRunById(id); run != nullptr && filter_.MayMatch(*run)) {
      if (const RunRow row = maker.Make(run, detail_); filter_.Matches(row)) {
        WriteRun(json, row);
        std::string text = json.Take();
        const std::size_t hash = std::hash<std::string>()(text);
        // A row that has changed only in what is hidden would tell when others' runs come and go.
        if (std::exchange(shown_[key], hash) != hash || request_.sight.SeesAllObjects())
          events.push_back({"run", std::move(text)});
        return;
      }
    }
    if (shown_.erase(key) > 0) events.push_back({"removed", json.BeginObject().Field("run_id", id).EndObject().Take()});
  }

  // Also without a change of any run: a source that goes stale must show.
  void AddSummary(const Snapshot& snapshot, std::vector<ChangeEvent>& events) {
    const auto now = std::chrono::steady_clock::now();
    if (!round_is_open_ && now < next_summary_at_) return;
    next_summary_at_ = now + 500ms;
    std::string summary =
        SummaryJson(*services_, snapshot, filter_.scope(), services_->changes.Count(filter_.scope(), request_.sight));
    std::string without_time(After(summary, ","));
    if (!std::exchange(round_is_open_, false) && without_time == last_summary_) return;
    last_summary_ = std::move(without_time);
    events.push_back({"summary", std::move(summary)});
  }

  Services* services_;
  Request request_;
  std::chrono::steady_clock::time_point checked_at_ = std::chrono::steady_clock::now();
  RunFilter filter_;
  Detail detail_;
  std::optional<ChangeFeed::Position> position_;
  // The hashes of ids and of their rows. Only these are ever reported as removed.
  absl::flat_hash_map<std::size_t, std::size_t> shown_;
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
  Result<RunFilter> filter = RunFilter::From(*arguments, services.cluster);
  RETURN_IF_ERROR(filter);
  Request admitted{.caller = request.caller, .arguments = *arguments, .stop = request.stop};
  Result<Sight> sight = services.gate.Admit(Shows::kRuns, admitted);
  RETURN_IF_ERROR(sight);
  admitted.sight = *std::move(sight);
  return std::make_unique<FeedStream>(services, std::move(admitted), *std::move(filter), std::move(on_change));
}

}  // namespace runlens
