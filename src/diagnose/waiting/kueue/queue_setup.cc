#include "diagnose/waiting/kueue/queue_setup.h"

#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "model/namespace.h"

namespace runlens {
namespace {

constexpr std::string_view kStartsByItself = "It starts by itself once an administrator has fixed the queue.";

bool KueueSays(const Workload* workload, std::string_view subject, std::string_view state) {
  const Condition* reserved = workload == nullptr ? nullptr : workload->FindCondition("QuotaReserved");
  return reserved != nullptr && reserved->message.view().starts_with(subject) && Contains(reserved->message, state);
}

bool KueueIsAbsent(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.coverage(), [](const Coverage& coverage) {
    return coverage.collection.kind == Kind::kLocalQueue && coverage.state == Coverage::State::kNotInstalled;
  });
}

Verdict Stopped(const Applicant& applicant, const Reference& queue, std::string_view policy) {
  const std::string how = policy.empty() ? "" : fmt::format(" ({})", policy);
  const Phrase name(queue.name.str(), queue);
  Verdict verdict = WaitVerdict(applicant.inquiry, Cause::kQueueStopped, Say("queue {} is stopped{}", name, how),
                                "waiting on a stopped queue", Say("{} {} admits nothing{}", queue.kind, name, how));
  verdict.culprit = queue;
  verdict.next_steps = {
      "It starts by itself once whoever stopped the queue resumes it.",
      Kubectl("patch", queue.kind, queue.name, queue.ns) + R"( --type merge -p '{"spec":{"stopPolicy":"None"}}')"};
  return verdict;
}

Verdict Inactive(const Applicant& applicant, const Phrase& state, const Evidence& evidence) {
  const Phrase name = applicant.NameQueue();
  Verdict verdict = applicant.Blame(Cause::kClusterQueueInactive, Say("queue {} {}", name, state),
                                    "waiting on an unusable queue", Say("ClusterQueue {} {}", name, state));
  if (!evidence.text.empty()) verdict.evidence.push_back(evidence);
  verdict.next_steps = {Say("{} Or submit it again to another queue.", kStartsByItself)};
  if (applicant.cluster_queue != nullptr)
    verdict.next_steps.emplace_back(Kubectl("describe", "clusterqueue", applicant.cluster_queue_name));
  return verdict;
}

// What the queue refers to that is not there, worked out from the objects.
std::optional<std::string> FindBrokenReference(const ClusterQueue& queue, const Snapshot& snapshot) {
  for (const ResourceGroup& group : queue.resource_groups) {
    for (const FlavorQuota& quota : group.flavors) {
      const auto* flavor = snapshot.Find<ResourceFlavor>({}, quota.flavor);
      if (flavor == nullptr && snapshot.IsComplete(Kind::kResourceFlavor)) {
        return fmt::format("flavor {} does not exist", quota.flavor);
      }
      if (flavor != nullptr && !flavor->topology.empty() && snapshot.IsComplete(Kind::kTopology) &&
          snapshot.Find<Topology>({}, flavor->topology) == nullptr) {
        return fmt::format("topology {} does not exist", flavor->topology);
      }
    }
  }
  for (const auto& [name, flavors] : queue.admission_checks) {
    const auto* check = snapshot.Find<AdmissionCheck>({}, name);
    if (check == nullptr ? snapshot.IsComplete(Kind::kAdmissionCheck) : check->TrueCondition("Active") == nullptr) {
      return fmt::format("admission check {} {}", name, check == nullptr ? "does not exist" : "is not active");
    }
  }
  return std::nullopt;
}

// To a user who cannot read ClusterQueues, Kueue calls a stopped one inactive too.
std::optional<Verdict> UnseenQueueIsUnusable(const Applicant& applicant) {
  const Workload& workload = applicant.workload;
  const Condition* evicted = workload.TrueCondition("Evicted");
  const Condition* active = applicant.local_queue == nullptr ? nullptr : applicant.local_queue->FindCondition("Active");
  const bool local_says_so = active != nullptr && active->reason.view().starts_with("ClusterQueue");
  const bool is_missing = (local_says_so && active->reason == "ClusterQueueDoesNotExist") ||
                          (active == nullptr && KueueSays(&workload, "ClusterQueue ", "doesn't exist"));
  if (is_missing) return Inactive(applicant, "does not exist", {});
  const bool is_out_of_use = active == nullptr ? KueueSays(&workload, "ClusterQueue ", " is ") : local_says_so;
  if (!is_out_of_use) return std::nullopt;
  if (KueueSays(&workload, "ClusterQueue ", "is stopped") ||
      (evicted != nullptr && evicted->reason == "ClusterQueueStopped")) {
    return Stopped(applicant, ReferToClusterQueue(applicant.cluster_queue_name), "");
  }
  Verdict verdict =
      Inactive(applicant, "is inactive or stopped", {Evidence::kWorkload, "Kueue", Cite(applicant.refusal().message)});
  applicant.inquiry.NoteUnread(Kind::kClusterQueue,
                               "only the ClusterQueue says why it is inactive, and it was not read", verdict);
  return verdict;
}

}  // namespace

std::optional<Verdict> LocalQueueIsMissing(const Inquiry& inquiry, const Text& name, const Workload* workload) {
  const Run& run = inquiry.run;
  const Snapshot& snapshot = inquiry.snapshot;
  if (snapshot.Find<LocalQueue>(run.ns, name) != nullptr) return std::nullopt;
  if (!snapshot.IsComplete(Kind::kLocalQueue, run.ns) && !KueueSays(workload, "LocalQueue ", "doesn't exist"))
    return std::nullopt;
  const std::vector<std::string_view>& others = inquiry.surroundings.LocalQueuesIn(run.ns);
  const std::vector<std::string> near = NearNames(name, others, 1);
  std::string hint = near.empty() ? "" : fmt::format("; did you mean \"{}\"?", near.front());
  if (KueueIsAbsent(snapshot)) hint = "; Kueue is not installed";

  Verdict verdict =
      WaitVerdict(inquiry, Cause::kLocalQueueMissing, Say("no queue \"{}\"{}", name, hint), "in no queue",
                  Say("namespace {} has no LocalQueue \"{}\"{}", run.ns, name,
                      near.empty() ? Phrase(hint) : Say(", but it has \"{}\"", NameLocalQueue(run.ns, near.front()))));
  verdict.culprit = Reference{"LocalQueue", run.ns, name};
  if (inquiry.is_brief()) return verdict;
  std::vector<Phrase> names(others.size());
  std::ranges::transform(others, names.begin(), [&](std::string_view each) { return NameLocalQueue(run.ns, each); });
  if (!others.empty())
    verdict.evidence.push_back({Evidence::kQueue, "LocalQueues here", Phrase::List(names, 8), Evidence::kOwnNamespace});
  // Kueue lets the queue's name change only while a job is suspended.
  const bool can_relabel = run.suspended && (!near.empty() || others.size() == 1);
  if (!can_relabel) {
    verdict.next_steps = {
        "It starts by itself once an administrator creates that LocalQueue. Or submit it again to another queue."};
    return verdict;
  }
  const std::string_view other = near.empty() ? others.front() : std::string_view(near.front());
  const std::string label = fmt::format("kueue.x-k8s.io/queue-name={}", other);
  verdict.next_steps = {
      Say("To fix it without submitting it again, change its queue label to \"{}\".", NameLocalQueue(run.ns, other)),
      Kubectl("label", run.typed_kind(), run.name, run.ns) + Say(" {} --overwrite", ShellWord(label))};
  return verdict;
}

std::optional<Verdict> LocalQueueIsUnusable(const Applicant& applicant) {
  const Workload& workload = applicant.workload;
  const Reference reference{"LocalQueue", workload.ns, workload.local_queue};
  const LocalQueue* queue = applicant.local_queue;
  if (queue != nullptr) {
    return queue->state.is_stopped() ? std::optional(Stopped(applicant, reference, queue->state.stop_policy))
                                     : std::nullopt;
  }
  if (std::optional<Verdict> missing = LocalQueueIsMissing(applicant.inquiry, workload.local_queue, &workload))
    return missing;
  return KueueSays(&workload, "LocalQueue ", " is ") ? std::optional(Stopped(applicant, reference, "")) : std::nullopt;
}

std::optional<Verdict> ClusterQueueIsUnusable(const Applicant& applicant) {
  const Snapshot& snapshot = applicant.inquiry.snapshot;
  const ClusterQueue* queue = applicant.cluster_queue;
  if (queue == nullptr) {
    const bool is_missing = applicant.local_queue != nullptr && snapshot.IsComplete(Kind::kClusterQueue);
    return is_missing ? Inactive(applicant, "does not exist", {}) : UnseenQueueIsUnusable(applicant);
  }
  if (queue->state.is_stopped()) return Stopped(applicant, ReferToClusterQueue(queue->name), queue->state.stop_policy);
  const Condition* active = queue->FindCondition("Active");
  // "Stopped" without a stop policy is left over from before it was resumed.
  if (active != nullptr && (active->is_true() || active->reason == "Stopped")) return std::nullopt;
  const std::optional<std::string> broken = FindBrokenReference(*queue, snapshot);
  if (active == nullptr && !broken) return std::nullopt;
  return Inactive(applicant, Say("is inactive{}", AboutQuota(": " + (broken ? *broken : active->reason.str()))),
                  {Evidence::kQueue, "Kueue", active == nullptr ? "" : Cite(active->message)});
}

std::optional<Verdict> NamespaceIsNotAllowed(const Applicant& applicant) {
  const ClusterQueue* queue = applicant.cluster_queue;
  const Text& ns = applicant.workload.ns;
  const auto* space = applicant.inquiry.snapshot.Find<Namespace>({}, ns);
  const bool kueue_says_so = Contains(applicant.refusal().message, "namespace doesn't match");
  Phrase why = Say("does not select namespace {}", ns);
  if (queue != nullptr && !queue->namespace_selector) {
    why = "has no namespaceSelector, and so admits from no namespace";
  } else if (queue != nullptr && (space != nullptr || queue->namespace_selector->empty())) {
    Labels labels = space == nullptr ? Labels() : space->labels;
    labels["kubernetes.io/metadata.name"] = ns;
    if (queue->namespace_selector->Matches(labels)) return std::nullopt;
    why = AboutQuota(
        fmt::format("admits only namespaces with {}, which {} lacks", queue->namespace_selector->ToString(), ns),
        why.ToString());
  } else if (!kueue_says_so) {
    return std::nullopt;
  }
  const Phrase name = applicant.NameQueue();
  Verdict verdict = applicant.Blame(Cause::kNamespaceNotAllowed, Say("queue {} is closed to this namespace", name),
                                    "not allowed in its queue", Say("ClusterQueue {} {}", name, why));
  verdict.next_steps = {
      "It starts by itself once an administrator changes the namespace's labels or the queue's selector.",
      "Or submit it again to another queue."};
  return verdict;
}

}  // namespace runlens
