#include "history/identity/history_access.h"

#include <algorithm>
#include <utility>

#include "cluster/read_gpus.h"
#include "history/identity/cluster_marks.h"
#include "history/identity/history_choice.h"
#include "history/records/notes.h"
#include "history/store/reading.h"
#include "history/store/store.h"
#include "history/store/writing.h"

namespace runlens {
namespace {

Result<void> SaveRecording(Cluster& cluster, const std::stop_token& stop, Database& database) {
  std::vector<RunPtr> failed;
  std::vector<RunPtr> holders;
  Result<void> outcome;
  {
    const Snapshot snapshot = cluster.TakeSnapshot();
    BriefDiagnoser diagnoser(cluster, snapshot);
    snapshot.ForEachRun([&](const RunPtr& run) {
      if (!IsWorthRecording(*run)) return true;
      if (run->lifecycle == Lifecycle::kFailed) failed.push_back(run);
      if (run->gpus_held > 0) holders.push_back(run);
      outcome = SaveRun(database, ObserveRun(run, snapshot, diagnoser));
      return outcome.has_value();
    });
  }
  RETURN_IF_ERROR(outcome);
  for (const RunPtr& run : failed) RETURN_IF_ERROR(SaveRun(database, NoteOfFailure(ExplainRun(cluster, run, stop))));
  const GpusOfRuns gpus = ReadGpus(cluster, holders, GpuDetail::kIdleness, stop);
  const Duration idle_after = cluster.activity_limits().idle_after;
  for (std::size_t i = 0; i < holders.size(); ++i) {
    if (!gpus.devices[i].empty())
      RETURN_IF_ERROR(SaveRun(database, NoteOfGpuUse(*holders[i], gpus.devices[i], gpus.at, idle_after)));
  }
  if (stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");
  const Time now = WholeSeconds(cluster.Now());
  return SaveWatch(database, {.period = {now, now}});
}

constexpr std::string_view kReplaced =
    "another cluster now answers at the address of the one that was recorded; restart runlens to record it";

Failure NoHistory() {
  return Fail(
      Code::kNotFound,
      "there is no history; `runlens serve` records one, and --history or --remote can point to an existing one");
}

// In each transaction, since a file can be deleted, and the servers of two clusters can both find a database empty.
Result<void> Claim(Database& database, const Marks& ours) {
  const Result<Marks> stored = LoadMarks(database);
  RETURN_IF_ERROR(stored);
  if (std::ranges::includes(*stored, ours)) return {};
  const bool differs_in_kind = !stored->empty() && (FindMark(*stored, Mark::kRecording) == nullptr) !=
                                                       (FindMark(ours, Mark::kRecording) == nullptr);
  if (differs_in_kind || CompareMarks(*stored, ours, System::kKubernetes) == ClusterMatch::kOther ||
      CompareMarks(*stored, ours, System::kNomad) == ClusterMatch::kOther) {
    return Fail(Code::kInvalid, "it is of another cluster; give each cluster a history of its own");
  }
  return SaveMarks(database, ours);
}

}  // namespace

std::vector<SystemNamespace> HistoryAccess::Namespaces() {
  const std::shared_ptr<HistoryStore> store = FindIfWell();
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

void HistoryAccess::Use(HistoryPlace place) { place_ = std::make_shared<HistoryPlace>(std::move(place)); }

void HistoryAccess::UseRecording() {
  place_ = nullptr;
  is_of_recording_ = true;
}

HistoryAccess::Choice HistoryAccess::settled() const {
  const std::scoped_lock lock(mutex_);
  return refusal_.empty() ? settled_ : nullptr;
}

Result<HistoryAccess::Choice> HistoryAccess::Find(const std::stop_token& stop) {
  if (place_ == nullptr) return NoHistory();
  if (Choice choice = settled()) return choice;
  const std::scoped_lock opening(opening_mutex_);
  {
    const std::scoped_lock lock(mutex_);
    if (!refusal_.empty()) return Fail(Code::kUnavailable, "{}", refusal_);
    if (settled_ != nullptr) return settled_;
  }
  if (guess_ != nullptr && !cluster_->IsSynced()) return guess_;
  Result<HistoryChoice> found = ChooseHistory(*place_, *cluster_, stop);
  if (!found && place_->records && found.error().code == Code::kInvalid) {
    const std::scoped_lock lock(mutex_);
    refusal_ = found.error().message;
  }
  // A server's caller has asked nothing wrong.
  if (!found && place_->records) return Fail(Code::kUnavailable, "{}", found.error().message);
  if (!found) return found.error().code == Code::kNotFound ? NoHistory() : Failure(found.error());
  Choice choice = std::make_shared<HistoryChoice>(*std::move(found));
  if (place_->records && !choice->is_ours) return guess_ = choice;
  // A new one needs its tables before it is read. If this fails, so will the writer, which reports it.
  if (place_->records)
    static_cast<void>(choice->store->Write([&](Database& database) { return Claim(database, choice->marks); }));
  const std::scoped_lock lock(mutex_);
  settled_ = choice;
  return choice;
}

std::shared_ptr<HistoryStore> HistoryAccess::FindIfWell() {
  if (place_ == nullptr || !problem().empty()) return nullptr;
  const bool may_wait = !place_->records || cluster_->IsSynced();
  const Choice choice = may_wait ? Find({}).value_or(nullptr) : settled();
  return choice != nullptr && choice->doubt.empty() ? choice->store : nullptr;
}

Result<HistoryAccess::Choice> HistoryAccess::Open(const std::stop_token& stop) {
  if (!is_of_recording_) return Find(stop);
  const std::scoped_lock opening(opening_mutex_);
  if (of_recording_ != nullptr) return of_recording_;
  cluster_->Fetch(RunKinds(), Scope(), stop);
  if (cluster_->IsWatching() && !cluster_->AwaitFirstRead(stop)) return Fail(Code::kCancelled, "cancelled");
  const std::shared_ptr<HistoryStore> filled = HistoryStore::InMemory();
  RETURN_IF_ERROR(filled->Write([&](Database& database) { return SaveRecording(*cluster_, stop, database); }));
  of_recording_ = std::make_shared<HistoryChoice>(HistoryChoice{.store = filled, .is_ours = true});
  return of_recording_;
}

// A tunnel can be pointed elsewhere, or a cluster be made anew, under a server that goes on.
Result<void> HistoryAccess::Confirm(System system, bool is_thorough) {
  HistoryChoice choice = *settled();
  const bool is_known = std::ranges::count(choice.reached, system) > 0;
  if (is_known && !is_thorough) {
    const Result<Marks> quick = ReadQuickMarks(*cluster_, system, {});
    if (!quick || std::ranges::includes(choice.marks, *quick)) return {};
  }
  Result<Marks> marks = ReadMarks(*cluster_, system, {});
  // What it showed before it went out of reach is still news of it.
  if (!marks) return is_known ? Result<void>() : Failure(marks.error());
  const Result<ClusterMatch> likeness = is_known ? CompareMarks(choice.marks, *marks, system)
                                                 : LikenessOfStore(*cluster_, *choice.store, *marks, {system}, {});
  RETURN_IF_ERROR(likeness);
  const std::scoped_lock lock(mutex_);
  if (*likeness == ClusterMatch::kOther) {
    refusal_ = kReplaced;
    return Fail(Code::kUnavailable, "{}", refusal_);
  }
  choice.marks.merge(*marks);
  if (!is_known) choice.reached.push_back(system);
  settled_ = std::make_shared<HistoryChoice>(std::move(choice));
  return {};
}

Result<void> HistoryAccess::TryToWrite(const std::set<System>& systems, bool is_thorough,
                                       const std::function<Result<void>(Database&)>& work) {
  const Result<Choice> found = Find({});
  RETURN_IF_ERROR(found);
  if (!(*found)->is_ours) return Fail(Code::kUnavailable, "the cluster has not said which one it is");
  for (const System system : systems) {
    if (system == System::kNomad ? cluster_->nomad() != nullptr : cluster_->kubernetes() != nullptr)
      RETURN_IF_ERROR(Confirm(system, is_thorough));
  }
  const Choice choice = settled();
  return choice->store->Write(
      [&](Database& database) { return Claim(database, choice->marks).and_then([&] { return work(database); }); });
}

Result<void> HistoryAccess::Write(const std::set<System>& systems, bool is_thorough,
                                  const std::function<Result<void>(Database&)>& work) {
  Result<void> outcome = TryToWrite(systems, is_thorough, work);
  const std::scoped_lock lock(mutex_);
  problem_ = outcome ? "" : outcome.error().message;
  if (!outcome) ++failed_writes_;
  return outcome;
}

std::string HistoryAccess::problem() const {
  const std::scoped_lock lock(mutex_);
  return problem_;
}

std::int64_t HistoryAccess::failed_writes() const {
  const std::scoped_lock lock(mutex_);
  return failed_writes_;
}

std::vector<std::string> HistoryAccess::WithProblem(std::vector<std::string> errors) const {
  if (const std::string why = problem(); !why.empty()) errors.push_back("runs are not being recorded: " + why);
  return errors;
}

}  // namespace runlens
