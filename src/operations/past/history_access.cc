#include "operations/past/history_access.h"

#include <utility>

#include "history/reading.h"
#include "history/store.h"
#include "history/writing.h"
#include "operations/past/observation.h"
#include "operations/past/past_run.h"
#include "operations/services.h"

namespace runlens {
namespace {

Result<void> SaveRecording(Services& services, const std::stop_token& stop, Database& database) {
  Cluster& cluster = services.cluster;
  std::vector<RunPtr> failed;
  Result<void> outcome;
  {
    const Snapshot snapshot = cluster.TakeSnapshot();
    RowMaker maker(services, snapshot);
    snapshot.ForEachRun([&](const RunPtr& run) {
      if (!IsWorthRecording(*run)) return true;
      if (run->lifecycle == Lifecycle::kFailed) failed.push_back(run);
      outcome = SaveRun(database, ObserveRun(run, snapshot, maker));
      return outcome.has_value();
    });
  }
  RETURN_IF_ERROR(outcome);
  for (const RunPtr& run : failed) RETURN_IF_ERROR(SaveRun(database, NoteOfFailure(ExplainRun(services, run, stop))));
  if (stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");
  const Time now = WholeSeconds(cluster.Now());
  return SaveWatch(database, {.period = {now, now}});
}

std::vector<SystemNamespace> NamespacesIn(HistoryStore* store) {
  std::vector<SystemNamespace> places;
  const auto load = [&](Database& database) {
    return LoadNamespaces(database).map([&](const std::vector<StoredNamespace>& stored) {
      for (const auto& [system, name] : stored) places.emplace_back(system, name);
    });
  };
  // A store that cannot be read now cannot show anything either.
  if (store != nullptr) static_cast<void>(store->Read(load, kPatienceOfLiveAnswers));
  return places;
}

}  // namespace

void HistoryAccess::Use(std::shared_ptr<HistoryStore> store, Services& services) {
  store_ = std::move(store);
  services.gate.AlsoAskAbout([this] { return NamespacesIn(store_if_well()); });
}

HistoryStore* HistoryAccess::store_if_well() const {
  return store_ != nullptr && store_->problem().empty() ? store_.get() : nullptr;
}

Result<std::shared_ptr<HistoryStore>> HistoryAccess::Open(Services& services, const std::stop_token& stop) {
  if (store_ != nullptr) return store_;
  if (!is_of_recording_) {
    return Fail(
        Code::kNotFound,
        "there is no history; `runlens serve` records one, and --history or --remote names one that is elsewhere");
  }
  const std::scoped_lock lock(mutex_);
  if (of_recording_ != nullptr) return of_recording_;
  services.cluster.Fetch(RunKinds(), Scope(), stop);
  if (services.cluster.IsWatching() && !services.cluster.AwaitFirstRead(stop))
    return Fail(Code::kCancelled, "cancelled");
  std::shared_ptr<HistoryStore> filled = HistoryStore::InMemory();
  RETURN_IF_ERROR(filled->Write([&](Database& database) { return SaveRecording(services, stop, database); }));
  of_recording_ = filled;
  return filled;
}

std::vector<std::string> HistoryAccess::WithProblem(std::vector<std::string> errors) const {
  if (const std::string problem = store_ == nullptr ? "" : store_->problem(); !problem.empty())
    errors.push_back("runs are not being recorded: " + problem);
  return errors;
}

}  // namespace runlens
