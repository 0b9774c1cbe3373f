#include "diagnose/waiting/nodes/volumes.h"

#include "base/text/strings.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/pod_health.h"
#include "model/volume_claim.h"

namespace runlens {
namespace {

Verdict BlameClaim(const Inquiry& inquiry, const Text& claim, const Phrase& state) {
  const Phrase reason = claim.empty() ? Say("a volume claim {}", state) : Say("volume claim {} {}", claim, state);
  Verdict verdict = WaitVerdict(inquiry, Cause::kVolumeUnavailable, reason, "waiting for a volume", reason);
  if (!claim.empty()) verdict.culprit = Reference{"PersistentVolumeClaim", inquiry.run.ns, claim};
  verdict.next_steps = {"It starts by itself once the claim can be used.",
                        Kubectl(claim.empty() ? "get" : "describe", "pvc", claim, inquiry.run.ns)};
  return verdict;
}

// The one that `message` names, by itself or by its volume; or the pod's only one.
Text ClaimMeant(const Pod& pod, std::string_view message, const Snapshot& snapshot) {
  const std::vector<Text>& names = pod.spec->volume_claims;
  for (const Text& name : names) {
    const auto* claim = snapshot.Find<VolumeClaim>(pod.ns, name);
    const auto is_quoted = [&](const Text& text) { return Contains(message, fmt::format("\"{}\"", text)); };
    if (is_quoted(name) || (claim != nullptr && !claim->volume.empty() && is_quoted(claim->volume))) return name;
  }
  return names.size() == 1 ? names.front() : Text();
}

}  // namespace

std::optional<Verdict> ClaimIsUnavailable(const Inquiry& inquiry, const Pod& pod, std::string_view message) {
  const Snapshot& snapshot = inquiry.snapshot;
  const bool scheduler_says_so = ContainsIgnoringCase(message, "persistentvolumeclaim") ||
                                 Contains(message, "persistent volumes to bind") ||
                                 Contains(message, "enough free storage");
  const VolumeClaim* unbound = nullptr;
  for (const Text& name : pod.spec->volume_claims) {
    const auto* claim = snapshot.Find<VolumeClaim>(pod.ns, name);
    if (claim == nullptr && snapshot.IsComplete(Kind::kVolumeClaim, pod.ns))
      return BlameClaim(inquiry, name, "does not exist");
    if (claim == nullptr) continue;
    if (claim->is_deleting()) return BlameClaim(inquiry, name, "is being deleted");
    // A claim that waits for its first consumer is Pending too, but has no Warning.
    const bool has_warning = !snapshot.EventsOf(*claim).empty();
    const bool is_stuck = claim->phase != "Bound" && (scheduler_says_so || has_warning || claim->phase == "Lost");
    if (is_stuck && (unbound == nullptr || has_warning)) unbound = claim;
  }
  if (unbound != nullptr) {
    Verdict verdict =
        BlameClaim(inquiry, unbound->name, unbound->phase == "Lost" ? "has lost its volume" : "is not bound");
    // A provisioner that never answers, or a missing class, shows only in Normal events.
    std::vector<const Event*> events = snapshot.EventsOf(*unbound);
    if (events.empty()) events = inquiry.AllEventsOf(*unbound);
    verdict.evidence.push_back(events.empty() ? Evidence{Evidence::kPod, "Scheduler", Cite(message)}
                                              : EvidenceOf(*events.front(), snapshot));
    return verdict;
  }
  // If all its claims are seen to be bound, a message about unbound ones is stale.
  const bool is_stale =
      snapshot.WasRead(Kind::kVolumeClaim, pod.ns) && !pod.spec->volume_claims.empty() &&
      (Contains(message, "unbound") || Contains(message, "not found") || Contains(message, "to bind"));
  if (!scheduler_says_so || is_stale) return std::nullopt;
  Verdict verdict = BlameClaim(inquiry, ClaimMeant(pod, message, snapshot),
                               Contains(message, "not found") ? "does not exist" : "cannot be used");
  verdict.evidence.push_back({Evidence::kPod, "Scheduler", Cite(message)});
  return verdict;
}

Verdict VolumeIsElsewhere(const Inquiry& inquiry, const Pod& pod, std::string_view message) {
  Verdict verdict = BlameClaim(inquiry, ClaimMeant(pod, message, inquiry.snapshot),
                               "cannot be reached from the nodes that have room");
  verdict.evidence.push_back({Evidence::kPod, "Scheduler", Cite(message)});
  verdict.next_steps.front() = "It starts by itself once a node in the volume's zone has room.";
  return verdict;
}

std::optional<Verdict> MountFails(const Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  for (const RunPod& member : inquiry.run.pods) {
    if (!member.is_current || member.health != PodHealth::kStarting || IsPastSetUp(*member.pod)) continue;
    const std::vector<const Event*> events = snapshot.EventsOf(*member.pod);
    const Event* failure = nullptr;
    for (const Event* event : events) {
      const bool is_about_mounts =
          event->reason == "FailedMount" || event->reason == "FailedAttachVolume" || event->reason == "FailedMapVolume";
      // The kubelet's "Unable to attach or mount" only repeats, without the reason, what another event says.
      const bool says_more = failure == nullptr || failure->message.view().starts_with("Unable to attach or mount");
      if (is_about_mounts && says_more && snapshot.now() - event->last_at < 30min &&
          !Contains(event->message, "failed to sync"))
        failure = event;
    }
    if (failure == nullptr) continue;
    const Text claim = ClaimMeant(*member.pod, failure->message, snapshot);
    Verdict verdict = BlameClaim(inquiry, claim, Say("cannot be mounted on {}", NameNode(member.pod->node)));
    if (claim.empty()) {
      verdict.reason = Say("a volume cannot be mounted on {}", NameNode(member.pod->node));
      verdict.next_steps = {"It starts by itself once the volume can be mounted.",
                            Kubectl("describe", "pod", member.pod->name, member.pod->ns)};
    }
    verdict.summary =
        Say("{} cannot start{}: {}.", NameItself(inquiry.run), Since(failure->first_at, snapshot), verdict.reason);
    verdict.evidence.push_back(EvidenceOf(*failure, snapshot));
    return verdict;
  }
  return std::nullopt;
}

}  // namespace runlens
