#include "rollout/nomad_attempt.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/nomad/nomad_faults.h"
#include "rollout/nomad_tasks.h"

namespace runlens {
namespace {

using Stage = Attempt::Stage;

struct Wording {
  std::string_view nomads;
  std::string_view ours;
};

constexpr Wording kFailures[] = {
    {"progress deadline", "not healthy by the progress deadline"},
    {"unhealthy allocations", "an allocation is unhealthy"},
    {"marked as failed", "somebody marked its deployment as failed"},
};

constexpr Wording kNoReverts[] = {
    {" - no stable job version", "; there is no stable version to revert to"},
    {" - not rolling back", "; the stable version is the same, so there is no revert"},
};

std::string_view Translate(std::span<const Wording> table, std::string_view description) {
  const auto row = std::ranges::find_if(table, [&](const Wording& w) { return Contains(description, w.nomads); });
  return row == table.end() ? "" : row->ours;
}

bool IsMove(Cause cause) { return TraitsOf(cause).takes_its_place; }

class AttemptReader {
 public:
  AttemptReader(const NomadJob& job, const JobRecord& record, const NomadEvidence& evidence, Settling& settling)
      : job_(job),
        record_(record),
        evidence_(evidence),
        settling_(settling),
        last_(LastAttempts(job, record.allocations)) {
    const auto next = std::ranges::upper_bound(record.versions, job.version, {}, &NomadJob::version);
    if (next != record.versions.end()) next_ = &*next;
    attempt_.version = fmt::format("v{}", job.version);
    for (const PodSet& group : job.pod_sets) declared_ += group.count;
    attempt_.wanted = job.runs_on_every_node() ? std::ssize(last_) : declared_;
  }

  Attempt Read() {
    attempt_.stage = Stage::kUnderWay;
    attempt_.trouble = FindTrouble();
    if (job_.is_stopped) {
      End(Stage::kCancelled, "the job was stopped");
    } else if (attempt_.wanted == 0 && !job_.runs_on_every_node()) {
      End(Stage::kCancelled, "its count is 0, so nothing runs");
    } else if (job_.is_batch()) {
      ReadBatch();
    } else if (const NomadDeployment* deployment = DeploymentOf(job_, record_)) {
      ReadDeployment(*deployment);
    } else {
      ReadAllocations();
    }
    if (attempt_.plan.empty() && attempt_.wanted > 0) attempt_.plan = Count(attempt_.wanted, "allocation");
    if (attempt_.stage == Stage::kSucceeded && job_.runs_on_every_node()) CheckEveryNode();
    if (!job_.is_batch()) CheckThatItStaysUp();
    return attempt_;
  }

 private:
  void End(Stage stage, std::string_view ending) {
    attempt_.stage = stage;
    attempt_.ending = ending;
  }

  void Supersede() {
    if (next_ == nullptr) return End(Stage::kCancelled, "its deployment was cancelled");
    End(Stage::kCancelled,
        next_->is_stopped ? "the job was stopped" : fmt::format("superseded by v{}", next_->version));
  }

  bool IsBeingScheduled() const {
    return std::ranges::any_of(record_.evaluations,
                               [](const NomadEvaluation& e) { return e.status == "pending" && !e.is_delayed; });
  }

  // An evaluation keeps its failures for ever, so only the last word of the scheduler counts.
  const NomadObstacle* FindObstacle() const {
    for (const NomadEvaluation& evaluation : record_.evaluations | std::views::reverse) {
      if (evaluation.create_index < job_.modify_index) break;
      if (next_ != nullptr && evaluation.create_index >= next_->modify_index) continue;
      const bool is_waiting = evaluation.status == "blocked" || evaluation.status == "pending";
      if (!evaluation.obstacles.empty() && (is_waiting || last_.empty())) return &evaluation.obstacles.front();
    }
    return nullptr;
  }

  const FailingCheck* FailingCheckOf(const Allocation& allocation) const {
    const auto check = evidence_.failing_checks.find(allocation.uid);
    return check == evidence_.failing_checks.end() ? nullptr : &check->second;
  }

  std::optional<Trouble> FindTrouble() const {
    const AllocationPtr* culprit = nullptr;
    NomadFault first;
    // A batch run is about its last tries, and a rollout about what went wrong first.
    const auto order = [&](const Allocation& allocation, const NomadFault& fault) {
      const bool is_last = std::ranges::count(last_, &allocation) > 0;
      return std::tuple(fault.cause == Cause::kUnknown, job_.is_batch() && !is_last, !HasFailed(allocation), fault.at);
    };
    for (const AllocationPtr& allocation : record_.allocations) {
      if (allocation->job_version != job_.version || allocation->create_index < job_.create_index) continue;
      const std::optional<NomadFault> fault = FindFault(*allocation, job_, FailingCheckOf(*allocation));
      if (!fault || IsMended(*allocation)) continue;
      if (culprit != nullptr && order(**culprit, first) <= order(*allocation, *fault)) continue;
      culprit = &allocation;
      first = *fault;
    }
    if (culprit != nullptr) return TroubleOf(*culprit, first);
    return TroubleOfObstacle();
  }

  std::optional<Trouble> TroubleOfObstacle() const {
    const NomadObstacle* obstacle = FindObstacle();
    if (obstacle == nullptr) return std::nullopt;
    const NomadFault fault = ExplainObstacle(*obstacle, job_);
    // A blocked deployment has no deadline, while a batch job is meant to queue.
    return Trouble{.cause = fault.cause,
                   .key = fmt::format("{} {}", obstacle->group, CauseCode(fault.cause)),
                   .what = fault.what,
                   .is_sure = !job_.is_batch(),
                   .is_obstacle = true};
  }

  static bool HasFailed(const Allocation& allocation) {
    return allocation.phase == Pod::Phase::kFailed || (allocation.healthy == false && !allocation.is_deleting());
  }

  bool IsMended(const Allocation& allocation) const {
    return allocation.is_replaced && std::ranges::any_of(last_, [&](const Allocation* last) {
             const bool works = job_.is_batch() ? last->has_succeeded() : last->healthy == true;
             return last->slot == allocation.slot && works && !job_.runs_on_every_node();
           });
  }

  bool IsSure(const Allocation& allocation, const NomadFault& fault) const {
    const ContainerStatus* task = allocation.FindStatus(fault.task);
    const bool keeps_failing = HasFailed(allocation) || (task != nullptr && task->restarts >= 2);
    return !job_.is_batch() && keeps_failing && !IsMove(fault.cause);
  }

  // It reads a log, so call it for the culprit alone.
  Trouble TroubleOf(const AllocationPtr& allocation, NomadFault fault) const {
    // The same exit is an application error the first time and a crash loop the second.
    const Cause kind = fault.cause == Cause::kCrashLoop ? Cause::kApplicationError : fault.cause;
    std::string key = fmt::format("{} {} {} {}", allocation->group, fault.task, CauseCode(kind), fault.exit_code);
    if (fault.is_in_log && evidence_.read_log) {
      if (const auto finding = evidence_.read_log(allocation, fault.task)) Sharpen(fault, *finding);
    }
    if (job_.pod_sets.size() > 1) fault.what = fmt::format("in group {}, {}", allocation->group, fault.what);
    return {.cause = fault.cause,
            .key = std::move(key),
            .culprit = allocation->name.str(),
            .place = PlaceOf(*allocation),
            .what = fault.what,
            .quote = fault.quote,
            .is_sure = IsSure(*allocation, fault),
            .is_own_deadline = allocation->is_past_deadline()};
  }

  void ReadDeployment(const NomadDeployment& deployment) {
    attempt_.wanted = deployment.wanted;
    attempt_.done = std::min(deployment.healthy, deployment.wanted);
    if (deployment.canaries > 0) {
      attempt_.plan = fmt::format("{} {}", deployment.canaries, deployment.canaries == 1 ? "canary" : "canaries");
      if (deployment.wanted > deployment.canaries) attempt_.plan += fmt::format(", then {} in all", deployment.wanted);
      if (!deployment.has_unpromoted_canaries) attempt_.milestones.emplace_back("canaries promoted");
    }
    const std::string_view short_id = std::string_view(deployment.id).substr(0, 8);
    if (deployment.status == "successful") {
      attempt_.stage = Stage::kSucceeded;
    } else if (deployment.status == "failed") {
      const std::string_view reason = Translate(kFailures, deployment.description);
      End(Stage::kFailed, fmt::format("{}{}", reason.empty() ? deployment.description : reason,
                                      Translate(kNoReverts, deployment.description)));
    } else if (deployment.status == "cancelled" || next_ != nullptr) {
      Supersede();
    } else if (deployment.awaits_promotion) {
      attempt_.stage = Stage::kAwaitingPromotion;
      attempt_.waits_for = "its canaries are healthy and await promotion: " +
                           NomadCommand("deployment promote", job_, short_id).text.ToString();
    } else if (deployment.status == "paused") {
      attempt_.waits_for = "paused until: " + NomadCommand("deployment resume", job_, short_id).text.ToString();
      attempt_.milestones.push_back(attempt_.waits_for);
    }
  }

  // For a job that has no deployments, and for one whose deployment Nomad has collected.
  void ReadAllocations() {
    attempt_.done =
        std::ranges::count_if(last_, [&](const Allocation* a) { return a->healthy != false && IsUp(*a, job_); });
    // Without deployments nothing marks a replacement as healthy, so an old failure would stand for ever.
    const bool has_recovered = !job_.uses_deployments && attempt_.done > 0 && attempt_.done >= attempt_.wanted;
    const bool has_failed = attempt_.trouble && attempt_.trouble->is_sure && !attempt_.trouble->is_obstacle;
    if (job_.is_stable && !IsCopy()) {
      attempt_.stage = Stage::kSucceeded;
      attempt_.done = attempt_.wanted;
    } else if (has_failed && !has_recovered) {
      attempt_.stage = Stage::kFailed;
    } else if (next_ != nullptr) {
      Supersede();
    } else if (IsBeingScheduled() && last_.empty()) {
      attempt_.stage = Stage::kUnseen;
      attempt_.waits_for = "the scheduler has not processed it yet";
    } else if (!IsBeingScheduled() && attempt_.done >= attempt_.wanted) {
      attempt_.stage = Stage::kSucceeded;
    } else if (!IsBeingScheduled() && job_.uses_deployments && !attempt_.trouble && !HasUnjudgedAllocation()) {
      End(Stage::kFailed, "its deployment did not succeed, and Nomad has since garbage-collected the details");
    }
  }

  bool HasUnjudgedAllocation() const {
    return std::ranges::any_of(last_, [](const Allocation* a) { return a->is_live() && !a->healthy; });
  }

  // A revert is born stable, and stays so even if it fails.
  bool IsCopy() const {
    return std::ranges::any_of(record_.versions, [&](const NomadJob& other) {
      return other.version < job_.version && other.spec_hash == job_.spec_hash;
    });
  }

  void ReadBatch() {
    attempt_.done = std::ranges::count_if(last_, &Allocation::has_succeeded);
    const std::int64_t running = std::ranges::count(last_, Pod::Phase::kRunning, &Allocation::phase);
    const std::int64_t failures = std::ranges::count_if(record_.allocations, [&](const AllocationPtr& a) {
      return a->job_version == job_.version && a->phase == Pod::Phase::kFailed;
    });
    const bool has_live = std::ranges::any_of(last_, &Allocation::is_live);
    attempt_.waits_for = fmt::format("{} running, {} of {} completed", running, attempt_.done, attempt_.wanted);
    attempt_.foothold = FootholdOf(job_, last_, record_);
    attempt_.foothold.retries = (failures + attempt_.wanted - 1) / std::max<std::int64_t>(attempt_.wanted, 1);
    const bool awaits_retry = std::ranges::any_of(last_, [&](const Allocation* a) { return AwaitsRetry(*a, job_); });
    const bool is_at_rest =
        !has_live && !awaits_retry && std::ranges::none_of(record_.evaluations, [](const NomadEvaluation& e) {
          return e.status == "pending" || e.status == "blocked";
        });
    const bool has_all = !job_.runs_on_every_node() || is_at_rest || next_ != nullptr;
    if (attempt_.done >= attempt_.wanted && attempt_.done > 0 && has_all) {
      attempt_.stage = Stage::kSucceeded;
    } else if (next_ != nullptr && !HasFailedForGood()) {
      Supersede();
    } else if (next_ != nullptr || (is_at_rest && (job_.is_dead || job_.runs_on_every_node()))) {
      End(Stage::kFailed, last_.empty()   ? "nothing was placed, or Nomad has since garbage-collected it"
                          : failures == 0 ? "it was stopped before it finished, and Nomad does not run it again"
                                          : Count(failures, "allocation") + " failed, and no retry is left");
    } else if (!attempt_.trouble || IsMove(attempt_.trouble->cause)) {
      // The foothold tells of a move. What matters now is whether there is room elsewhere.
      attempt_.trouble = TroubleOfObstacle();
    }
  }

  bool HasFailedForGood() const {
    return std::ranges::any_of(last_, [&](const Allocation* a) {
      return a->phase == Pod::Phase::kFailed && !AwaitsRetry(*a, job_) && !a->is_replaced;
    });
  }

  // Nomad never takes "healthy" or "successful" back.
  void CheckThatItStaysUp() {
    const bool has_come_up = attempt_.stage == Stage::kSucceeded || attempt_.stage == Stage::kAwaitingPromotion;
    if (next_ != nullptr) {
      if (has_come_up) CheckThatItLasted();
      return;
    }
    if (has_come_up) LookForBreakage();
    settling_.Hold(FindUnproven(job_, last_), attempt_);
    attempt_.was_up = attempt_.was_up || (attempt_.stage == Stage::kFailed && settling_.Holds(attempt_));
  }

  // A newer version does not make a success of one that was down, or had not settled, when it was replaced.
  void CheckThatItLasted() {
    const std::optional<Trouble> breakage = FindBreakage([&](const Allocation& allocation) {
      const std::optional<NomadFault> fault = FindFault(allocation, job_);
      return fault && WasLeftBroken(allocation, *fault, job_, *next_, record_, settling_) ? fault : std::nullopt;
    });
    if (!breakage && !settling_.Holds(attempt_) && !WasCutShort(job_, *next_, record_, settling_)) return;
    attempt_.trouble = breakage;
    if (breakage && breakage->is_sure) return attempt_.FailAfterComingUp();
    Supersede();
    attempt_.was_up = true;
  }

  // The first fault that waiting will not mend, or else the first one.
  std::optional<Trouble> FindBreakage(const std::function<std::optional<NomadFault>(const Allocation&)>& find) const {
    const AllocationPtr* culprit = nullptr;
    NomadFault worst;
    for (const AllocationPtr& allocation : record_.allocations) {
      std::optional<NomadFault> fault = find(*allocation);
      if (!fault || (culprit != nullptr && !IsSure(*allocation, *fault))) continue;
      culprit = &allocation;
      worst = *std::move(fault);
      if (IsSure(*allocation, worst)) break;
    }
    return culprit == nullptr ? std::nullopt : std::optional(TroubleOf(*culprit, worst));
  }

  void LookForBreakage() {
    const auto works = [&](const Allocation& a) { return IsUp(a, job_) && FailingCheckOf(a) == nullptr; };
    attempt_.trouble = FindBreakage([&](const Allocation& allocation) -> std::optional<NomadFault> {
      const bool is_wanted = !allocation.is_deleting() || HasFailed(allocation);
      if (works(allocation) || !is_wanted || std::ranges::count(last_, &allocation) == 0) return std::nullopt;
      const std::optional<NomadFault> fault = FindFault(allocation, job_, FailingCheckOf(allocation));
      return fault && !IsMove(fault->cause) ? fault : std::nullopt;
    });
    if (attempt_.trouble && attempt_.trouble->is_sure) return attempt_.FailAfterComingUp();
    const std::int64_t up =
        std::ranges::count_if(record_.allocations, [&](const AllocationPtr& a) { return works(*a); });
    const bool is_whole =
        attempt_.stage == Stage::kAwaitingPromotion || up >= (job_.runs_on_every_node() ? 1 : declared_);
    if (is_whole && !attempt_.trouble) return;
    settling_.Withhold(attempt_);
    attempt_.stage = Stage::kUnderWay;
    attempt_.done = std::min(up, attempt_.wanted);
    attempt_.waits_for.clear();
    if (!attempt_.trouble) attempt_.trouble = TroubleOfObstacle();
  }

  // Nomad calls a system job's deployment successful even if it found room on no node.
  void CheckEveryNode() {
    const bool lacks_room =
        attempt_.trouble && attempt_.trouble->is_obstacle && attempt_.trouble->cause == Cause::kInsufficientResources;
    if (attempt_.done > 0 && !lacks_room) return;
    End(Stage::kFailed, attempt_.done > 0 ? "placed on only some of its nodes" : "nothing was placed");
    if (attempt_.trouble) return;
    attempt_.trouble = {.cause = Cause::kNodeSelectorUnmatched, .key = "no node", .what = "no node suits it"};
  }

  const NomadJob& job_;
  const JobRecord& record_;
  const NomadEvidence& evidence_;
  Settling& settling_;
  std::vector<const Allocation*> last_;
  const NomadJob* next_ = nullptr;
  std::int64_t declared_ = 0;  // The sum of its groups' counts.
  Attempt attempt_;
};

}  // namespace

Attempt AttemptOf(const NomadJob& version, const JobRecord& record, const NomadEvidence& evidence, Settling& settling) {
  return AttemptReader(version, record, evidence, settling).Read();
}

const NomadDeployment* DeploymentOf(const NomadJob& version, const JobRecord& record) {
  for (const NomadDeployment& deployment : record.deployments | std::views::reverse) {
    if (deployment.job_version == version.version && deployment.job_create_index == version.create_index) {
      return &deployment;
    }
  }
  return nullptr;
}

}  // namespace runlens
