#include "operations/changes.h"

#include <absl/container/flat_hash_set.h>

#include <utility>

#include "base/strings.h"
#include "operations/run_filter.h"
#include "operations/services.h"

namespace runlens {
namespace {

class FeedStream : public ChangeStream {
 public:
  FeedStream(Services& services, RunFilter filter, Detail detail, std::function<void()> on_change)
      : services_(&services),
        filter_(std::move(filter)),
        detail_(detail),
        on_change_(std::move(on_change)),
        subscription_(services.cluster.Subscribe(on_change_)) {}

  std::vector<ChangeEvent> Poll() override {
    const Snapshot snapshot = services_->cluster.TakeSnapshot();
    if (snapshot.coverage().empty()) return {};
    ChangeFeed& feed = services_->changes;
    RowMaker maker(*services_, snapshot);
    if (feed.Refresh(snapshot, maker)) on_change_();

    std::vector<ChangeEvent> events;
    if (!position_ || feed.HasLost(*position_)) {
      position_ = feed.Start();
      shown_.clear();
      events.push_back({"reset", "{}"});
    }
    constexpr std::size_t kRunsAtOnce = 200;
    bool is_caught_up = false;
    while (!is_caught_up && events.size() < kRunsAtOnce) {
      const std::vector<std::string> ids = feed.Next(*position_, kRunsAtOnce);
      for (const std::string& id : ids) AddEvent(id, snapshot, maker, events);
      is_caught_up = ids.size() < kRunsAtOnce;
    }
    round_is_open_ |= !events.empty();
    if (is_caught_up) AddSummary(snapshot, events);
    return events;
  }

 private:
  void AddEvent(const std::string& id, const Snapshot& snapshot, RowMaker& maker, std::vector<ChangeEvent>& events) {
    const std::size_t key = std::hash<std::string>()(id);
    JsonWriter json;
    if (const RunPtr run = snapshot.FindRunById(id); run != nullptr && filter_.MayMatch(*run)) {
      if (const RunRow row = maker.Make(run, detail_); filter_.Matches(row)) {
        shown_.insert(key);
        WriteRun(json, row);
        events.push_back({"run", json.Take()});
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
    std::string summary = SummaryJson(*services_, snapshot, filter_.scope(), services_->changes.Count(filter_.scope()));
    std::string without_time(After(summary, ","));
    if (!std::exchange(round_is_open_, false) && without_time == last_summary_) return;
    last_summary_ = std::move(without_time);
    events.push_back({"summary", std::move(summary)});
  }

  Services* services_;
  RunFilter filter_;
  Detail detail_;
  std::optional<ChangeFeed::Position> position_;
  absl::flat_hash_set<std::size_t> shown_;  // Hashes of ids, so that only those are ever reported as removed.
  bool round_is_open_ = false;
  std::string last_summary_;
  std::chrono::steady_clock::time_point next_summary_at_;
  std::function<void()> on_change_;
  Cluster::Subscription subscription_;
};

}  // namespace

const std::vector<Parameter>& ChangeStream::Parameters() {
  static const std::vector<Parameter> kParameters = RunListParameters();
  return kParameters;
}

Result<std::unique_ptr<ChangeStream>> ChangeStream::Open(Services& services, const Request& request,
                                                         std::function<void()> on_change) {
  const Result<Arguments> arguments = CheckArguments(Parameters(), request.arguments);
  RETURN_IF_ERROR(arguments);
  Result<RunFilter> filter = RunFilter::From(*arguments, services.cluster);
  RETURN_IF_ERROR(filter);
  return std::make_unique<FeedStream>(services, *std::move(filter), DetailOf(*arguments), std::move(on_change));
}

}  // namespace runlens
