#include "diagnose/waiting/gangs.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/complaints.h"
#include "diagnose/progress.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"

namespace runlens {

namespace {

// A run, as its gang scheduler sees it.
struct GangCase {
  Inquiry& inquiry;
  GangIndex& index;
  const Gang* gang;  // Null if it was not read.
  GangQueueName queue;
  std::vector<const GangQueue*> path;

  std::string scheduler() const { return std::string(SchedulerName(queue.scheduler)); }
  bool awaits_entry() const { return gang != nullptr && (gang->phase == "Pending" || gang->phase.empty()); }

  Reference ReferToQueue(const Text& name) const { return {.kind = "Queue", .name = name, .is_missing = path.empty()}; }
  Phrase NameQueue(const Text& name) const { return {name.str(), ReferToQueue(name)}; }

  Verdict Blame(Cause cause, const Text& name, const Phrase& reason, const Phrase& detail) const {
    Verdict verdict = WaitVerdict(inquiry, cause, reason, "waiting", detail);
    if (!inquiry.is_brief())
      verdict.summary =
          WaitSentence(inquiry, Say("waiting in {}'s queue {}", scheduler(), NameQueue(queue.name)), detail);
    verdict.culprit = ReferToQueue(name);
    return verdict;
  }
};

std::string QuotaInWords(std::string_view resource, double amount) {
  if (resource == "cpu") return AmountInWords(resource, std::llround(amount * 1000));
  if (amount == std::floor(amount) || IsByteResource(resource)) return AmountInWords(resource, std::llround(amount));
  return fmt::format("{:g} {}s", amount, AcceleratorNoun(resource));
}

// What must still be placed for it to run. Volcano lets a group in by its minResources.
Resources NeedOf(const GangCase& of) {
  const Run& run = of.inquiry.run;
  if (of.gang != nullptr && !of.gang->min_resources.empty() && run.gpus_held == 0) return of.gang->min_resources;
  std::int64_t missing = of.gang == nullptr ? 1 : of.gang->min_member;
  missing -= std::ranges::count_if(run.pods, [](const RunPod& member) { return member.pod->holds_resources(); });
  Resources need;
  for (const RunPod& member : run.pods) {
    if (member.health == PodHealth::kUnbound && member.is_current && (need.empty() || missing > 0)) {
      AddResources(need, member.pod->spec->requests);
      --missing;
    }
  }
  return need;
}

// What its scheduler last said against it, on its PodGroup or on a pod.
std::string LastObjection(const GangCase& of) {
  std::string said;
  for (const RunPod& member : of.inquiry.run.pods) {
    const Condition* scheduled =
        member.health == PodHealth::kUnbound ? member.pod->FindCondition("PodScheduled") : nullptr;
    if (scheduled != nullptr && said.empty()) said = scheduled->message;
  }
  if (of.gang == nullptr || of.gang->scheduler != GangScheduler::kKai) return said;
  for (const Condition& condition : of.gang->conditions) {
    if (condition.reason == "NonPreemptibleOverQuota" || condition.reason == "OverLimit" ||
        condition.reason == "QueueDoesNotExist")
      return fmt::format("{}: {}", condition.reason, condition.message);
  }
  return said;
}

struct Overdraft {
  const GangQueue* queue;
  Text resource;
  double need;
  double used;
  double bound;

  bool is_for_ever() const { return need > bound; }
};

// What can never fit comes first, then GPUs. `guaranteed_only` is for KAI's work that may not be preempted.
std::optional<Overdraft> FindOverdraft(const GangCase& of, bool guaranteed_only) {
  constexpr double kRounding = 1e-6;
  const Resources need = NeedOf(of);
  std::optional<Overdraft> worst;
  const auto weight = [](const Overdraft& o) { return std::pair(o.is_for_ever(), IsAccelerator(o.resource)); };
  for (const GangQueue* queue : of.path) {
    for (const GangQuota& quota : queue->quotas) {
      const std::optional<double> bound = guaranteed_only ? quota.guaranteed : quota.limit;
      const double promised = of.awaits_entry() ? of.index.PromisedIn(*queue, quota.resource) : 0;
      const Overdraft found{queue, quota.resource, InQuotaUnits(quota.resource, need.Get(quota.resource)),
                            guaranteed_only ? quota.not_preemptible : quota.allocated + promised, bound.value_or(0)};
      const bool is_over = bound && found.need > 0 && found.need + found.used > *bound + kRounding;
      if (is_over && (!worst || weight(found) > weight(*worst))) worst = found;
    }
  }
  return worst;
}

void AddHolders(const GangCase& of, const Text& queue, std::string_view resource, Verdict& verdict) {
  const Run& run = of.inquiry.run;
  std::vector<std::pair<double, const Run*>> holders;
  for (const RunPtr& other : of.index.RunsIn({of.queue.scheduler, queue})) {
    if (const double held = HeldBy(*other, resource); held > 0 && other->uid != run.uid)
      holders.emplace_back(held, other.get());
  }
  std::ranges::stable_sort(holders, std::greater(), [](const auto& holder) { return holder.first; });
  std::vector<Phrase> names;
  names.reserve(holders.size());
  for (const auto& [held, other] : holders)
    names.push_back(Say("{} ({}{})", NameRun(*other, run), QuotaInWords(resource, held),
                        other->submitter.empty() ? Phrase() : Say(", by {}", other->submitter)));
  if (!names.empty()) verdict.evidence.push_back({Evidence::kQueue, "Holding the quota", ListRunNames(names, run)});
}

Verdict ReportOverdraft(const GangCase& of, const Overdraft& over, bool guaranteed_only) {
  const Text& name = over.queue->name;
  const std::string_view limit = of.queue.scheduler == GangScheduler::kKai ? "limit" : "capability";
  const std::string bound =
      fmt::format("{} of {}", guaranteed_only ? "quota" : limit, QuotaInWords(over.resource, over.bound));
  const Phrase state = over.is_for_ever() ? Say("queue {} has a {}", of.NameQueue(name), bound)
                                          : Say("queue {} has {} in use of its {}", of.NameQueue(name),
                                                QuotaInWords(over.resource, over.used), bound);
  const Phrase reason = Say("needs {}; {}", QuotaInWords(over.resource, over.need),
                            Restrict(state, {.topic = Restricted::Topic::kQuota,
                                             .otherwise = fmt::format("that is more than queue {} has {}", name,
                                                                      over.is_for_ever() ? "at all" : "left")}));
  Verdict verdict = of.Blame(over.is_for_ever() ? Cause::kExceedsMaxQuota : Cause::kWaitingForQuota, name, reason,
                             Say("it {}{}", guaranteed_only ? "may not be preempted, and " : "", reason));
  if (of.inquiry.is_brief()) return verdict;
  if (over.is_for_ever()) {
    verdict.next_steps = {Say("Waiting will not help. {}",
                              MendOrResubmit(of.inquiry.run, "with a smaller request, or in a larger queue"))};
  } else {
    AddHolders(of, name, over.resource, verdict);
    verdict.next_steps = {
        InPlace(AboutQuota(fmt::format("The queue has room for it once other runs release {}.",
                                       QuotaInWords(over.resource, over.need + over.used - over.bound))))};
  }
  if (guaranteed_only)
    verdict.next_steps.emplace_back(
        "Work that may be preempted, by default below priority 100, can go over the quota.");
  return verdict;
}

std::optional<Verdict> QueueIsUnusable(const GangCase& of) {
  const Text& name = of.queue.name;
  const bool is_said_missing = Contains(LastObjection(of), "QueueDoesNotExist");
  // Without a PodGroup, the queue's name is only inferred.
  if (of.path.empty() && (is_said_missing || (of.gang != nullptr && of.index.HasAllQueuesOf(of.queue.scheduler)))) {
    std::vector<std::string_view> others;
    for (const auto& [other, queue] : of.index.queues()) {
      if (other.scheduler == of.queue.scheduler) others.push_back(other.name);
    }
    Phrase reason = Say("queue \"{}\" does not exist", name);
    for (const std::string& near : NearNames(name, others, 1)) {
      const Phrase other(near, Reference{"Queue", {}, Text(near)});
      reason += Restrict(Say("; did you mean {}?", other), {.topic = Restricted::Topic::kQuota});
    }
    Verdict verdict =
        WaitVerdict(of.inquiry, Cause::kLocalQueueMissing, reason, "waiting for " + of.scheduler(), reason);
    verdict.culprit = of.ReferToQueue(name);
    verdict.next_steps = {MendOrResubmit(of.inquiry.run, "with a queue that exists"), InPlace("Or create that queue.")};
    return verdict;
  }
  if (const auto closed = std::ranges::find_if(of.path, &GangQueue::is_closed); closed != of.path.end()) {
    const Phrase reason = Say("queue {} is {}", of.NameQueue((*closed)->name), ToLower((*closed)->state));
    Verdict verdict = of.Blame(Cause::kQueueStopped, (*closed)->name, reason, reason);
    verdict.next_steps = {InPlace("Volcano looks at it again once an administrator opens the queue.")};
    return verdict;
  }
  if (of.path.empty() || !of.index.HasChildren(*of.path.front())) return std::nullopt;
  const Phrase reason = Say("queue {} has child queues, and only a leaf queue accepts jobs", of.NameQueue(name));
  Verdict verdict = of.Blame(Cause::kInvalidSpec, name, reason, reason);
  verdict.next_steps = {MendOrResubmit(of.inquiry.run, "with one of that queue's child queues")};
  return verdict;
}

// KAI says which bound it is. Its Queue has the numbers.
std::optional<Verdict> KaiQueueIsFull(const GangCase& of) {
  const std::string said = LastObjection(of);
  const bool guaranteed_only =
      ContainsIgnoringCase(said, "workload is over quota") || Contains(said, "NonPreemptibleOverQuota");
  if (!guaranteed_only && !Contains(said, "reached the allowable limit") && !Contains(said, "OverLimit"))
    return std::nullopt;
  if (const std::optional<Overdraft> over = FindOverdraft(of, guaranteed_only))
    return ReportOverdraft(of, *over, guaranteed_only);
  const Phrase reason = guaranteed_only ? Say("it may not be preempted, and the quota of queue {} has no room for it",
                                              of.NameQueue(of.queue.name))
                                        : Say("it would take queue {} past its limit", of.NameQueue(of.queue.name));
  Verdict verdict = of.Blame(Cause::kWaitingForQuota, of.queue.name, reason, reason);
  verdict.evidence.push_back({Evidence::kPod, "KAI", Cite(said)});
  if (!of.inquiry.is_brief()) AddHolders(of, of.queue.name, "nvidia.com/gpu", verdict);
  return verdict;
}

// Volcano gives its reasons for keeping a group out only in Normal events.
Verdict VolcanoKeepsItOut(const GangCase& of) {
  const Inquiry& inquiry = of.inquiry;
  constexpr struct {
    std::string_view words;
    Cause cause;
    std::string_view reason;
  } kRefusals[] = {
      {"queue resource quota insufficient", Cause::kWaitingForQuota,
       "the queue's share of the cluster has no room for it"},
      {"resource in cluster is overused", Cause::kInsufficientResources,
       "the cluster is too full for Volcano to admit it"},
      {"resource quota insufficient, requested", Cause::kResourceQuotaExceeded,
       "a ResourceQuota has no room for its pods"},
  };
  for (const Event* event : inquiry.AllEventsOf(*of.gang)) {
    for (const auto& row : kRefusals) {
      if (!Contains(event->message, row.words)) continue;
      Verdict verdict = of.Blame(row.cause, of.queue.name, row.reason, row.reason);
      if (row.cause != Cause::kWaitingForQuota) verdict.culprit.reset();
      verdict.evidence.push_back(EvidenceOf(*event, inquiry.snapshot));
      for (const auto& [resource, amount] : of.gang->min_resources) {
        if (!Contains(event->message, "insufficient " + resource.str()) &&
            !Contains(event->message, "overused " + resource.str()))
          continue;
        verdict.evidence.push_back({Evidence::kOwner, "It needs", AmountInWords(resource, amount)});
        if (row.cause == Cause::kWaitingForQuota) AddHolders(of, of.queue.name, resource, verdict);
        break;
      }
      return verdict;
    }
  }
  const Phrase reason = Say("Volcano has not let its PodGroup into queue {}", of.NameQueue(of.queue.name));
  Verdict verdict = WaitVerdict(inquiry, Cause::kQueued, reason, "queued", reason);
  AddComplaint(inquiry, "queued", verdict);
  return verdict;
}

// With every node empty, it still would not fit.
std::optional<Verdict> ClusterIsTooSmall(const GangCase& of) {
  const Snapshot& snapshot = of.inquiry.snapshot;
  if (of.inquiry.is_brief() || !snapshot.IsComplete(Kind::kNode)) return std::nullopt;
  Resources total;
  for (const Node* node : snapshot.All<Node>()) AddResources(total, node->allocatable);
  for (const auto& [resource, amount] : of.gang->min_resources) {
    if (amount <= total.Get(resource) || !(total.Has(resource) || IsAccelerator(resource))) continue;
    const Phrase reason = Say("its gang needs {}; all nodes together have {}", AmountInWords(resource, amount),
                              AboutNodes(FormatAmount(resource, total.Get(resource)), "less"));
    Verdict verdict = of.Blame(Cause::kInsufficientResources, of.queue.name, reason, reason);
    verdict.culprit.reset();
    verdict.next_steps = {MendOrResubmit(of.inquiry.run, "with a smaller gang"), InPlace("Or add nodes.")};
    return verdict;
  }
  return std::nullopt;
}

// A gang that asks for more members than its owner makes is never placed.
std::optional<Verdict> GangLacksMembers(const Inquiry& inquiry, const Gang& gang) {
  const Run& run = inquiry.run;
  const std::int64_t present = CountPresent(run);
  // A PodGroup that was made by hand can take members from several runs.
  std::int64_t members = present;
  if (gang.owners.empty() && present < gang.min_member) members = inquiry.surroundings.gangs().CountMembers(gang);
  // An owner that is still making its pods is soon done.
  const auto is_new = [&](const RunPod& member) { return inquiry.snapshot.now() - member.pod->created_at < 5min; };
  const bool lacks_own = present < run.pods_wanted;
  if (present == 0 || (lacks_own && std::ranges::any_of(run.pods, is_new)) || members >= gang.min_member)
    return std::nullopt;
  const Phrase reason =
      Say("its PodGroup {} needs {}, and has only {}", gang.name, Count(gang.min_member, "pod"), members);
  Verdict verdict =
      WaitVerdict(inquiry, Cause::kPodGroupIncomplete, reason, "waiting for the rest of its group", reason);
  verdict.next_steps = {
      Say("Lower the group's minimum to {}, or give it {}.", members, Count(gang.min_member - members, "more pod"))};
  if (lacks_own)
    verdict.next_steps = {
        "Its owner has not created the other pods. If they wait for these to run, as with dependsOn, lower the "
        "minimum."};
  return verdict;
}

}  // namespace

std::optional<Verdict> GangIsHeld(Inquiry& inquiry) {
  if (!MayWaitAsGang(inquiry.run)) return std::nullopt;
  GangIndex& index = inquiry.surroundings.gangs();
  const Gang* gang = index.GangOf(inquiry.run);
  const std::optional<GangQueueName> queue = index.QueueOf(inquiry.run);
  std::optional<Verdict> incomplete = gang == nullptr ? std::nullopt : GangLacksMembers(inquiry, *gang);
  if (incomplete || !queue) return incomplete;

  const GangCase of{inquiry, index, gang, *queue, index.PathOf(*queue)};
  if (std::optional<Verdict> unusable = QueueIsUnusable(of)) return unusable;
  if (queue->scheduler == GangScheduler::kKai) return KaiQueueIsFull(of);
  if (const std::optional<Overdraft> over = FindOverdraft(of, false)) return ReportOverdraft(of, *over, false);
  if (!of.awaits_entry()) return std::nullopt;
  std::optional<Verdict> too_small = ClusterIsTooSmall(of);
  return too_small ? *std::move(too_small) : VolcanoKeepsItOut(of);
}

}  // namespace runlens
