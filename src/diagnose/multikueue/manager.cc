#include "diagnose/multikueue/manager.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/multikueue/workers.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/multikueue.h"

namespace runlens {
namespace {

// "worker a", "workers a and b".
std::string NameWorkers(const std::vector<std::string>& names) {
  return fmt::format("{} {}", names.size() == 1 ? "worker" : "workers", ListInWords(names));
}

std::vector<std::string> NamesOfWorkers(const std::vector<Worker>& workers) {
  std::vector<std::string> names;
  names.reserve(workers.size());
  for (const Worker& worker : workers) names.push_back(worker.name.str());
  return names;
}

Reference ReferToWorker(const Worker& worker) { return {"MultiKueueCluster", {}, worker.name}; }

const AdmissionCheck* MultiKueueCheckOf(const Workload& workload, const Snapshot& snapshot) {
  const CheckState* state = FindMultiKueueState(workload, snapshot);
  return state == nullptr ? nullptr : FindMultiKueueCheck(state->name, snapshot);
}

std::vector<Worker> UnusableWorkersOf(const AdmissionCheck* check, const Snapshot& snapshot) {
  std::vector<Worker> workers = check == nullptr ? std::vector<Worker>() : WorkersOf(*check, snapshot);
  std::erase_if(workers, [](const Worker& worker) { return worker.is_usable(); });
  return workers;
}

// The pods of a Deployment can each be on another.
std::vector<Worker> WorkersRunning(const Run& run, const Snapshot& snapshot) {
  std::vector<Worker> workers;
  for (const WorkloadPtr& workload : run.workloads) {
    const Text& name = workload->worker_cluster;
    if (workload->is_admitted() && !name.empty() && std::ranges::count(workers, name, &Worker::name) == 0)
      workers.push_back(FindWorker(name, MultiKueueCheckOf(*workload, snapshot), snapshot));
  }
  return workers;
}

void AddHowToAskWorkers(const Inquiry& inquiry, const Phrase& what_is_there, Verdict& verdict) {
  verdict.next_steps.emplace_back(
      Say("{} Add the worker's context, which can have another name, as a second --context. Or search all of yours:",
          what_is_there),
      Lasts::kUntilStored);
  verdict.next_steps.push_back(RunlensCommand("why", inquiry.run, inquiry.snapshot) + " --all-contexts");
}

// As its worker last reported it.
std::string DescribeCopiedStatus(const Run& run) {
  if (HasOnlyPlaceholders(run)) return "its state is not copied back";
  const Owner* root = As<Owner>(run.root.get());
  const auto is_running = [](const RunPod& member) {
    return member.is_current && member.health == PodHealth::kRunning;
  };
  const bool has_own_count = run.pods.empty() && root != nullptr;
  const std::int64_t up = has_own_count ? root->ready : std::ranges::count_if(run.pods, is_running);
  std::string status =
      fmt::format("{} of {} {}", up, Count(std::max(up, run.pods_wanted), "pod"), has_own_count ? "ready" : "running");
  // Not every kind counts its ready pods.
  if (up == 0 && run.lifecycle == Lifecycle::kActive) status = "running";
  if (up == 0 && has_own_count && run.lifecycle == Lifecycle::kWaiting) status = "no pod reported yet";
  if (has_own_count && root->failed > 0) status += ", after " + Count(root->failed, "failed pod");
  return status;
}

Verdict WorkerIsUnreachable(const Inquiry& inquiry, const Worker& worker) {
  const Run& run = inquiry.run;
  Verdict verdict{.cause = Cause::kWorkerUnavailable,
                  .reason = Say("state unknown: the manager cannot reach worker {}", worker.name),
                  .culprit = ReferToWorker(worker)};
  if (inquiry.is_brief()) return verdict;
  verdict.summary =
      Say("{} is on worker {}, which its MultiKueue manager cannot reach{}, so its state is unknown.", NameItself(run),
          worker.name, Since(worker.active == nullptr ? Time() : worker.active->changed_at, inquiry.snapshot));
  verdict.evidence = {EvidenceOf(worker, inquiry.snapshot),
                      {Evidence::kOwner, "Last reported", DescribeCopiedStatus(run)}};
  verdict.next_steps = {InPlace("If the worker stays out of reach for workerLostTimeout (15m by default), Kueue queues "
                                "the run again. The copy on the worker may go on running meanwhile."),
                        Kubectl("describe", "multikueuecluster", worker.name)};
  AddHowToAskWorkers(inquiry, "You may still reach it yourself.", verdict);
  return verdict;
}

Verdict RunsOnWorkers(const Inquiry& inquiry, const std::vector<Worker>& workers) {
  const Run& run = inquiry.run;
  const std::string where = workers.empty() ? "a worker" : NameWorkers(NamesOfWorkers(workers));
  const std::string status = DescribeCopiedStatus(run);
  Verdict verdict{.cause = run.lifecycle == Lifecycle::kWaiting ? Cause::kQueued : Cause::kNone,
                  .reason = Say("on {}: {}", where, status)};
  if (inquiry.is_brief()) return verdict;
  const Workload* workload = FindDispatched(run);
  const Condition* admitted = workload == nullptr ? nullptr : workload->TrueCondition("Admitted");
  if (run.lifecycle == Lifecycle::kActive) {
    verdict.summary = Say("{} is active on MultiKueue's {}: {}.", NameItself(run), where, status);
    verdict.errors.push_back(fmt::format("could not tell whether it gets anywhere: its logs are on {}", where));
    AddHowToAskWorkers(inquiry, Say("Its logs and GPUs are on {}.", where), verdict);
    return verdict;
  }
  verdict.summary = Say("{} was sent to MultiKueue's {}{}, and is not known to be running: {}.", NameItself(run), where,
                        Ago(admitted == nullptr ? Time() : admitted->changed_at, inquiry.snapshot), status);
  AddHowToAskWorkers(inquiry, Say("Only {} can tell more.", where), verdict);
  return verdict;
}

// Kueue quotes the check's message in that of the eviction.
const Condition* FindLossOfWorker(const Workload& workload) {
  const Condition* evicted = workload.FindCondition("Evicted");
  return evicted != nullptr && Contains(evicted->message, "Admitting remote lost") ? evicted : nullptr;
}

std::optional<Verdict> WorkerWasLost(const Inquiry& inquiry, const Workload& workload) {
  const auto tells_of_loss = [](const CheckState& check) {
    return check.state == "Retry" && check.message.view().starts_with("Admitting remote lost");
  };
  const Condition* loss = FindLossOfWorker(workload);
  if ((loss == nullptr || !loss->is_true()) && std::ranges::none_of(workload.checks, tells_of_loss))
    return std::nullopt;
  const std::vector<Worker> unusable =
      UnusableWorkersOf(MultiKueueCheckOf(workload, inquiry.snapshot), inquiry.snapshot);
  // The eviction clears the worker's name.
  const std::string which = workload.worker_cluster.empty() ? "its worker" : "worker " + workload.worker_cluster.str();
  Verdict verdict{.cause = Cause::kWorkerUnavailable, .reason = Say("evicted: the manager lost {}", which)};
  if (!unusable.empty()) verdict.reason += Say("; it cannot use {}", NameWorkers(NamesOfWorkers(unusable)));
  if (!workload.worker_cluster.empty()) verdict.culprit = ReferToWorker({workload.worker_cluster});
  if (inquiry.is_brief()) return verdict;
  verdict.summary =
      Say("{} was evicted{}, because its MultiKueue manager could not reach {} for too long.", NameItself(inquiry.run),
          Ago(loss == nullptr ? Time() : loss->changed_at, inquiry.snapshot), which);
  for (const Worker& worker : unusable) verdict.evidence.push_back(EvidenceOf(worker, inquiry.snapshot));
  if (workload.holds_quota()) {
    verdict.evidence.push_back({Evidence::kWorkload, "Meanwhile",
                                "It keeps its quota while its last status shows pods that have not stopped.",
                                Evidence::kMeanwhile});
  }
  verdict.next_steps = {InPlace("Its copy on that worker may still be running, until the manager reaches it again.")};
  if (!unusable.empty()) verdict.next_steps.push_back(Kubectl("describe", "multikueuecluster", unusable.front().name));
  return verdict;
}

std::optional<Verdict> AwaitsWorker(const Inquiry& inquiry, const Workload& workload) {
  const Snapshot& snapshot = inquiry.snapshot;
  const CheckState* state = FindMultiKueueState(workload, snapshot);
  const auto is_other_open = [&](const CheckState& other) { return &other != state && other.state != "Ready"; };
  if (state == nullptr || state->state != "Pending" || !workload.holds_quota() ||
      workload.TrueCondition("Evicted") != nullptr || std::ranges::any_of(workload.checks, is_other_open))
    return std::nullopt;
  const AdmissionCheck* check = FindMultiKueueCheck(state->name, snapshot);
  const std::vector<Worker> unusable = UnusableWorkersOf(check, snapshot);
  std::vector<std::string> offered;
  for (const Text& name : workload.nominated_workers) {
    if (FindWorker(name, check, snapshot).is_usable()) offered.push_back(name.str());
  }
  std::ranges::sort(offered);
  const bool has_none_left = offered.empty() && !unusable.empty() &&
                             (!workload.nominated_workers.empty() || check->TrueCondition("Active") == nullptr);

  Verdict verdict;
  if (has_none_left) {
    const Phrase reason = Say("the manager cannot use {}", NameWorkers(NamesOfWorkers(unusable)));
    verdict = WaitVerdict(inquiry, Cause::kWorkerUnavailable, reason, "waiting for a MultiKueue worker", reason);
    verdict.culprit = ReferToWorker(unusable.front());
  } else {
    const Phrase reason = offered.empty() ? Phrase("no worker has admitted it")
                                          : Say("offered to {}, and not admitted there", NameWorkers(offered));
    verdict = WaitVerdict(inquiry, Cause::kAdmissionCheckPending, reason, "waiting for a MultiKueue worker",
                          Say("it holds quota in queue {}, but {}", NameClusterQueue(workload.cluster_queue),
                              offered.empty() ? reason
                                              : Say("{} {} not admitted it", NameWorkers(offered),
                                                    offered.size() == 1 ? "has" : "have")));
    verdict.culprit = ReferToClusterQueue(workload.cluster_queue);
  }
  if (inquiry.is_brief()) return verdict;
  verdict.evidence.push_back({Evidence::kWorkload, "Check",
                              Say("{} is Pending{}{}", state->name, Since(state->changed_at, snapshot),
                                  state->message.empty() ? "" : ": " + Cite(state->message))});
  if (check != nullptr && offered.empty() && !has_none_left) {
    if (const std::vector<Worker> all = WorkersOf(*check, snapshot); all.size() > unusable.size())
      verdict.evidence.push_back({Evidence::kQueue, "Its workers", ListInWords(NamesOfWorkers(all), 8)});
  }
  if (FindLossOfWorker(workload) != nullptr) {
    verdict.evidence.push_back({Evidence::kWorkload, "Before that", "The manager lost the worker that ran it."});
  }
  for (const Worker& worker : unusable) verdict.evidence.push_back(EvidenceOf(worker, snapshot));
  if (has_none_left) {
    verdict.next_steps = {InPlace("It is offered again once an administrator has restored the link to a worker."),
                          Kubectl("describe", "multikueuecluster", unusable.front().name)};
  } else {
    AddHowToAskWorkers(inquiry, "Only the workers know why it waits.", verdict);
  }
  return verdict;
}

// Its own controller leaves it alone, so nothing makes its pods.
Verdict QueueDoesNotDispatch(const Inquiry& inquiry, const Workload& workload) {
  const Phrase reason =
      Say("left to MultiKueue, but queue {} sends it to no worker", NameClusterQueue(workload.cluster_queue));
  Verdict verdict = WaitVerdict(inquiry, Cause::kInvalidSpec, reason, "admitted, but gets no pods",
                                Say("its managedBy is {}, and queue {} has no check that sends it to a worker",
                                    kMultiKueueController, NameClusterQueue(workload.cluster_queue)));
  verdict.culprit = ReferToClusterQueue(workload.cluster_queue);
  verdict.next_steps = {MendOrResubmit(inquiry.run, "without managedBy, or to a queue that has a MultiKueue check")};
  return verdict;
}

void AddWorkersOfQueue(const Inquiry& inquiry, Verdict& verdict) {
  const Snapshot& snapshot = inquiry.snapshot;
  const auto* queue = verdict.culprit ? snapshot.Find<ClusterQueue>({}, verdict.culprit->name) : nullptr;
  if (queue == nullptr) return;
  for (const CheckRule& rule : queue->admission_checks) {
    const AdmissionCheck* check = FindMultiKueueCheck(rule.name, snapshot);
    const std::vector<Worker> unusable = UnusableWorkersOf(check, snapshot);
    if (unusable.empty() || check->TrueCondition("Active") != nullptr) continue;
    const Phrase reason = Say("queue {} is inactive{}", NameClusterQueue(queue->name),
                              AboutQuota(": the manager cannot use " + NameWorkers(NamesOfWorkers(unusable))));
    verdict.summary = WaitVerdict(inquiry, verdict.cause, reason, "waiting for a MultiKueue worker", reason).summary;
    verdict.reason = reason;
    if (inquiry.is_brief()) return;
    for (const Worker& worker : unusable) {
      verdict.evidence.push_back(EvidenceOf(worker, snapshot));
      verdict.evidence.back().source = Evidence::kQueue;
    }
  }
}

}  // namespace

std::optional<Verdict> ExplainDelegatedRun(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  if (run.final || run.lifecycle == Lifecycle::kEnded) return std::nullopt;
  bool is_all_admitted = true;
  for (const WorkloadPtr& workload : run.workloads) {
    if (workload->is_finished() || !workload->active) continue;
    if (std::optional<Verdict> lost = WorkerWasLost(inquiry, *workload)) return lost;
    if (workload->is_admitted() && workload->TrueCondition("Evicted") == nullptr) continue;
    is_all_admitted = false;
    if (run.lifecycle != Lifecycle::kWaiting) continue;
    if (std::optional<Verdict> waiting = AwaitsWorker(inquiry, *workload)) return waiting;
  }
  if (!IsDelegated(run)) return std::nullopt;
  const std::vector<Worker> workers = WorkersRunning(run, inquiry.snapshot);
  const auto unusable = std::ranges::find(workers, false, &Worker::is_usable);
  if (unusable != workers.end()) return WorkerIsUnreachable(inquiry, *unusable);
  if (!is_all_admitted || run.suspended || run.lifecycle == Lifecycle::kFailed) return std::nullopt;
  if (workers.empty() && run.lifecycle == Lifecycle::kWaiting && !run.workloads.empty()) {
    const Workload& workload = *run.workloads.front();
    if (workload.is_admitted() && workload.checks.empty()) return QueueDoesNotDispatch(inquiry, workload);
  }
  if (workers.empty() && (run.lifecycle == Lifecycle::kWaiting || !run.pods.empty())) return std::nullopt;
  return RunsOnWorkers(inquiry, workers);
}

void AddWorkerContext(const Inquiry& inquiry, Verdict& verdict) {
  if (verdict.cause == Cause::kClusterQueueInactive) return AddWorkersOfQueue(inquiry, verdict);
  const Run& run = inquiry.run;
  const Workload* workload = inquiry.is_brief() ? nullptr : FindDispatched(run);
  if (workload == nullptr) return;
  const Text& worker = workload->worker_cluster;
  verdict.evidence.push_back({Evidence::kWorkload, "MultiKueue", Say("It was sent to worker {}.", worker)});
  if (run.lifecycle != Lifecycle::kFailed) return;
  // The commands that the usual rules suggest would find no log here.
  std::erase_if(verdict.next_steps, [&](const Step& step) {
    return step.program != Step::Program::kNone || verdict.cause == Cause::kUnknown;
  });
  AddHowToAskWorkers(inquiry,
                     run.final ? Say("Kueue deletes a finished run from worker {}. If `runlens serve` was watching "
                                     "there, its history has the cause and the end of the log.",
                                     worker)
                               : Say("Its logs and events are on worker {}.", worker),
                     verdict);
}

}  // namespace runlens
