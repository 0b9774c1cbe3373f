#include "diagnose/waiting/nodes/scheduling.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/complaints.h"
#include "diagnose/progress.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/nodes/no_room.h"
#include "diagnose/waiting/nodes/scale_up.h"
#include "diagnose/waiting/nodes/scattered_devices.h"
#include "diagnose/waiting/nodes/volumes.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"

namespace runlens {
namespace {

constexpr std::string_view kState = "waiting for a node";

// The clause that rules out the nodes which would otherwise do, or else any node.
Verdict NoNodeIsSelected(const Inquiry& inquiry, const PodSpec& spec, const NodeSurvey& survey,
                         bool some_are_selected) {
  const NodeIndex& index = survey.index;
  const NodeSet large = index.allocatable().Fitting(spec.requests, survey.unselected);
  Requirement unmet = *UnmetRequirement(spec, *index[(large.empty() ? survey.unselected : large).front()].node);
  const auto is_met_somewhere = [&](const Requirement& clause) {
    return some_are_selected || !index.labels().Meeting(clause, survey.unselected).empty();
  };
  for (const auto& [key, value] : spec.node_selector) {
    if (const Requirement clause{key, "In", {value}}; is_met_somewhere(unmet) && !is_met_somewhere(clause))
      unmet = clause;
  }
  const Phrase reason =
      Say(is_met_somewhere(unmet) ? "no otherwise suitable node has {}" : "no node has {}", unmet.ToString());
  Verdict verdict = WaitVerdict(inquiry, Cause::kNodeSelectorUnmatched, reason, kState, reason);
  if (inquiry.is_brief()) return verdict;
  std::set<std::string> values;
  for (const std::size_t node : survey.unselected) {
    if (const Text* value = index[node].node->labels.Find(unmet.key)) values.insert(value->str());
  }
  verdict.evidence.push_back({Evidence::kNode, "Nodes",
                              values.empty() ? Say(some_are_selected ? "Those with the label {} have no accelerator."
                                                                     : "None has the label {}.",
                                                   unmet.key)
                                             : Say("They have {}.", ListInWords({values.begin(), values.end()}))});
  verdict.next_steps = {MendOrResubmit(inquiry.run, "with a selector that some node matches"),
                        "Or add such a node, and it starts by itself."};
  return verdict;
}

constexpr std::string_view kTemporaryTaints = "node.kubernetes.io";

bool IsTemporary(const Taint& taint) { return Before(taint.key, "/") == kTemporaryTaints; }

// Tainted nodes that the pod was plausibly meant for. A control plane with room to spare is not among them.
NodeSet TaintedThatWouldSuit(const PodSpec& spec, const NodeSurvey& survey) {
  if (survey.tainted.empty()) return survey.tainted;
  const NodeIndex& index = survey.index;
  const bool has_other_home = !index.allocatable().Fitting(spec.requests, survey.full).empty();
  NodeSet suiting = (has_other_home ? index.free() : index.allocatable()).Fitting(spec.requests, survey.tainted);
  if (suiting.empty()) return suiting;
  const NodeSet control_plane = index.taints().RepellingWith("node-role.kubernetes.io", spec.tolerations, suiting);
  suiting -= control_plane;
  if (has_other_home && CountGpus(spec.requests) == 0)
    suiting -= index.taints().RepellingWithout(kTemporaryTaints, spec.tolerations, suiting);
  return suiting.empty() && survey.full.empty() ? control_plane : suiting;
}

Verdict NodesAreTainted(const Inquiry& inquiry, const PodSpec& spec, const NodeSet& nodes, const NodeIndex& index) {
  const Node& node = *index[nodes.front()].node;
  const std::size_t count = nodes.size();
  const Taint taint = UntoleratedTaints(spec, node).front();
  const bool is_cordon = taint.key == "node.kubernetes.io/unschedulable";
  std::string state = is_cordon ? "cordoned" : "tainted " + taint.ToString();
  if (!node.is_ready()) state = "not ready";
  const bool all_alike = index.taints().RepellingFirstBy(taint.key, spec.tolerations, nodes) == nodes;
  const Phrase reason = Restrict(
      count == 1 ? Say("{}, the node that would suit it, is {}", NameNode(node.name), state)
                 : Say("the {} nodes that would suit it are {}", count, all_alike ? state : "tainted or cordoned"),
      {.topic = Restricted::Topic::kNodes, .otherwise = "the nodes that would suit it are tainted or out of service"});
  Verdict verdict = WaitVerdict(inquiry, Cause::kUntoleratedTaint, reason, kState, reason);
  if (count == 1) verdict.culprit = ReferToNode(node.name);
  if (inquiry.is_brief()) return verdict;
  std::vector<Phrase> names;
  for (const NodeRoom::Entry* entry : index.List(nodes)) {
    names.push_back(
        Say("{} ({})", NameNode(entry->node->name), UntoleratedTaints(spec, *entry->node).front().ToString()));
  }
  verdict.evidence.push_back({Evidence::kNode, "Nodes", Phrase::List(names, 2)});
  if (index.free().Fitting(spec.requests, nodes).empty()) {
    verdict.evidence.push_back({Evidence::kNode, "", "They are also full, so it would still have to wait for room."});
  }
  if (!IsTemporary(taint)) {
    verdict.next_steps = {AboutNodes(
        MendOrResubmit(inquiry.run, fmt::format("with a toleration for {}, if it is meant to run there", taint.key))
            .ToString(),
        MendOrResubmit(inquiry.run, "with a toleration, if it is meant to run there").ToString())};
  } else {
    verdict.next_steps = {"It starts by itself once such a node is back in service.",
                          KubectlOnNode(is_cordon ? "uncordon" : "describe node", node.name)};
  }
  return verdict;
}

struct Objection {
  std::string_view fragment;
  Cause cause;
  std::string_view reason;
  bool shows_in_nodes;  // A survey of the nodes would have found it, so after one it is only stale.
};

// The scheduler stops at a node's first failing filter, so the later a filter runs, the nearer that node came.
constexpr Objection kObjections[] = {
    {"cannot allocate all claims", Cause::kInsufficientResources, "no node has the devices that it claims", false},
    {"resourceclaim", Cause::kInsufficientResources, "its resource claim cannot be allocated", false},
    {"device class", Cause::kInsufficientResources, "its resource claim cannot be allocated", false},
    {"anti-affinity", Cause::kNodeSelectorUnmatched, "pod anti-affinity keeps it off the nodes that have room", false},
    {"pod affinity", Cause::kNodeSelectorUnmatched, "pod affinity keeps it off the nodes that have room", false},
    {"topology spread", Cause::kNodeSelectorUnmatched, "its spread constraints keep it off the nodes that have room",
     false},
    {"volume node affinity conflict", Cause::kVolumeUnavailable, "", false},
    {"PersistentVolume's node affinity", Cause::kVolumeUnavailable, "", false},
    {"volume zone", Cause::kVolumeUnavailable, "", false},
    {"max volume count", Cause::kInsufficientResources, "the nodes that have room can attach no more volumes", false},
    {"Insufficient ", Cause::kInsufficientResources, "no node has enough {} free", true},
    {"didn't have enough resources", Cause::kInsufficientResources, "no node has enough free", true},
    {"Too many pods", Cause::kInsufficientResources, "the nodes are at their limit of pods", true},
    {"free ports", Cause::kInsufficientResources, "its host port is taken on the nodes that have room", false},
    {"node affinity/selector", Cause::kNodeSelectorUnmatched, "no untainted node matches its selector", true},
    {"untolerated taint", Cause::kUntoleratedTaint, "every node is tainted or cordoned", true},
    {"were unschedulable", Cause::kUntoleratedTaint, "every node is cordoned", true},
    {"no nodes available", Cause::kInsufficientResources, "the cluster has no nodes", true},
};

// For a pod of which its scheduler has said nothing. Other pods tell whether that scheduler is at work.
Phrase SuspectScheduler(const Pod& pod, const Snapshot& snapshot) {
  const auto name_of = [](const Pod& of) {
    return of.spec->scheduler.empty() ? "default-scheduler" : of.spec->scheduler.view();
  };
  bool has_ever_served = false;
  Time last_served_at;
  snapshot.ForEachObject(Kind::kPod, [&](const Object& object) {
    const Pod& other = *As<Pod>(&object);
    const Condition* scheduled = name_of(other) == name_of(pod) ? other.FindCondition("PodScheduled") : nullptr;
    if (name_of(other) != name_of(pod) || (other.node.empty() && scheduled == nullptr)) return;
    has_ever_served = true;
    last_served_at = std::max({last_served_at, other.bound_at, scheduled == nullptr ? Time{} : scheduled->changed_at});
  });
  if (last_served_at > pod.created_at)
    return Say("{} has scheduled other pods since then, so it is up. Its log may say why it skips this one.",
               name_of(pod));
  if (!snapshot.IsComplete(Kind::kPod))
    return Say("{} has reported nothing about it. Check that a scheduler with that name is running.", name_of(pod));
  return has_ever_served
             ? Say("{} has scheduled no pod since then, so it may be down.", name_of(pod))
             : Say("No pod has been placed by {}: the name may be wrong, or it is not installed.", name_of(pod));
}

Verdict ByTheScheduler(const Inquiry& inquiry, const Pod& pod, std::string_view message, bool nodes_were_surveyed) {
  // The rest is about what the scheduler tried next.
  message = Before(Before(message, " preemption: "), " no new claims to deallocate");
  for (const Objection& row : kObjections) {
    if (!ContainsIgnoringCase(message, row.fragment) || (row.shows_in_nodes && nodes_were_surveyed)) continue;
    if (row.cause == Cause::kVolumeUnavailable) return VolumeIsElsewhere(inquiry, pod, message);
    std::string_view resource =
        row.fragment == "Insufficient " ? Before(Before(After(message, row.fragment), " "), ",") : "";
    if (resource.ends_with('.')) resource.remove_suffix(1);
    const Phrase reason = Say(row.reason, resource);
    Verdict verdict = WaitVerdict(inquiry, row.cause, reason, kState, reason);
    verdict.evidence.push_back({Evidence::kPod, "Scheduler", Cite(message)});
    verdict.next_steps = {Say("{}{}", Phrase("It starts by itself if that changes. ", Temporary{Lasts::kUntilDeleted}),
                              MendOrResubmit(inquiry.run, "with another request if you do not expect a change"))};
    if (!nodes_were_surveyed)
      inquiry.NoteUnread(
          Kind::kNode, "not all nodes and pods were read, so this answer is based on the scheduler's message", verdict);
    return verdict;
  }
  const Text& scheduler = pod.spec->scheduler;
  const bool is_custom = !scheduler.empty() && scheduler != "default-scheduler";
  const Phrase reason = Say("not yet placed by {}", is_custom ? "scheduler " + scheduler.str() : "the scheduler");
  Verdict verdict = WaitVerdict(
      inquiry, Cause::kQueued, reason, kState,
      Say(nodes_were_surveyed ? "a node has room, counting only the pods that were read, but it is {}" : "it is {}",
          reason));
  if (!message.empty()) verdict.evidence.push_back({Evidence::kPod, "Scheduler last said", Cite(message)});
  if (inquiry.is_brief()) return verdict;
  AddComplaint(inquiry, kState, verdict, message);
  if (verdict.evidence.empty() && inquiry.snapshot.now() - pod.created_at > 1min)
    verdict.next_steps.emplace_back(SuspectScheduler(pod, inquiry.snapshot));
  return verdict;
}

// A node was found, so whatever the pod's condition says of room is stale.
std::optional<Verdict> BindingFails(const Inquiry& inquiry, const Pod& pod) {
  const std::vector<const Event*> events = inquiry.snapshot.EventsOf(pod);
  if (events.empty() || !Contains(events.front()->reason, "Binding")) return std::nullopt;
  const Phrase reason = "a node was found for it, but binding to it fails";
  Verdict verdict = WaitVerdict(inquiry, Cause::kQueued, reason, kState, reason);
  verdict.evidence = {EvidenceOf(*events.front(), inquiry.snapshot)};
  return verdict;
}

// Under KAI a pod asks for a part of a GPU in an annotation, which no survey of requests sees.
std::optional<Verdict> GpuShareIsUnavailable(const Inquiry& inquiry, const Pod& pod, std::string_view message) {
  const Text& memory = pod.annotations.Get("gpu-memory");
  const Text& fraction = pod.annotations.Get("gpu-fraction");
  if ((memory.empty() && fraction.empty()) || !Contains(message, "enough resources: GPU")) return std::nullopt;
  const Phrase reason = memory.empty() ? Say("no node has {} of a GPU free", fraction)
                                       : Say("no node has {} MiB of GPU memory free", memory);
  Verdict verdict =
      WaitVerdict(inquiry, Cause::kInsufficientResources, reason, kState, Say("by KAI's count {}", reason));
  verdict.evidence.push_back({Evidence::kPod, "Scheduler", Cite(message)});
  if (inquiry.is_brief() || memory.empty() || !inquiry.snapshot.IsComplete(Kind::kNode)) return verdict;
  if (std::ranges::none_of(inquiry.snapshot.All<Node>(),
                           [](const Node* node) { return node->labels.Has("nvidia.com/gpu.memory"); }))
    verdict.evidence.push_back(
        {Evidence::kNode, "Nodes", "None has the label nvidia.com/gpu.memory, by which KAI sizes a GPU."});
  return verdict;
}

// If the selected nodes have no accelerator at all and others have the right one, the selector is wrong.
bool SelectsWrongNodes(const PodSpec& spec, const NodeSurvey& survey) {
  const NodeIndex& index = survey.index;
  if (CountGpus(spec.requests) == 0 || !(index.with_accelerators() - survey.unselected).empty()) return false;
  NodeSet with_its_gpus = survey.unselected;
  for (const auto& [resource, amount] : spec.requests) {
    if (amount > 0 && IsAccelerator(resource))
      with_its_gpus = index.capacity().Of(resource).AtLeast(1, std::move(with_its_gpus));
  }
  return !with_its_gpus.empty();
}

Verdict ExplainPod(Inquiry& inquiry, const Pod& pod, std::int64_t unbound) {
  const Snapshot& snapshot = inquiry.snapshot;
  const PodSpec& spec = *pod.spec;
  const Condition* scheduled = pod.FindCondition("PodScheduled");
  const std::string_view message = scheduled == nullptr ? "" : scheduled->message.view();
  if (std::optional<Verdict> claim = ClaimIsUnavailable(inquiry, pod, message)) return *std::move(claim);
  if (std::optional<Verdict> refused = BindingFails(inquiry, pod)) return *std::move(refused);
  if (std::optional<Verdict> shared = GpuShareIsUnavailable(inquiry, pod, message)) return *std::move(shared);
  if (!snapshot.WasRead(Kind::kNode) || snapshot.free_nodes().by_name().empty())
    return ByTheScheduler(inquiry, pod, message, false);

  const NodeSurvey survey(spec, snapshot);
  // With some pods unread the nodes look emptier than they are, so only "no room" can be believed.
  const bool sees_all_pods = snapshot.WasRead(Kind::kPod);
  const bool lacks_devices = Contains(message, "cannot allocate all claims");
  if (std::optional<Verdict> scattered = lacks_devices ? DevicesAreScattered(inquiry, pod, survey) : std::nullopt)
    return *std::move(scattered);
  const bool is_judged_by_message = !survey.fitting.empty() || (lacks_devices && CountGpus(spec.requests) > 0) ||
                                    (!sees_all_pods && Contains(message, "Insufficient ") &&
                                     !survey.index.allocatable().Fitting(spec.requests, survey.full).empty());
  // A gang scheduler places all of a run's pods or none.
  if (!survey.fitting.empty() && sees_all_pods && unbound > 1 &&
      (Contains(message, "Insufficient ") || inquiry.surroundings.gangs().GangOf(inquiry.run) != nullptr)) {
    if (const std::int64_t placed = CountThatFindNodes(spec, unbound, survey.index); placed < unbound) {
      const Phrase reason = Say("needs room for {}; the nodes have room for {}", Count(unbound, "more pod"),
                                AboutNodes(std::to_string(placed), "fewer"));
      Verdict verdict = WaitVerdict(inquiry, Cause::kInsufficientResources, reason, kState, Say("it {}", reason));
      if (!message.empty()) verdict.evidence.push_back({Evidence::kPod, "Scheduler", Cite(message)});
      verdict.next_steps = {"It starts by itself once there is room for all of them."};
      return verdict;
    }
  }
  if (is_judged_by_message) return ByTheScheduler(inquiry, pod, message, snapshot.IsComplete(Kind::kPod));
  if (const NodeSet suiting = TaintedThatWouldSuit(spec, survey); !suiting.empty())
    return NodesAreTainted(inquiry, spec, suiting, survey.index);
  const bool some_are_selected = !survey.full.empty() || !survey.tainted.empty();
  if (!some_are_selected || SelectsWrongNodes(spec, survey))
    return NoNodeIsSelected(inquiry, spec, survey, some_are_selected);
  return ExplainNoRoom(inquiry, spec, survey);
}

}  // namespace

std::optional<Verdict> PodsAreUnscheduled(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  std::vector<const RunPod*> unscheduled;
  for (const RunPod& member : run.pods) {
    if (member.is_current && member.health == PodHealth::kUnbound && member.pod->spec->scheduling_gates.empty())
      unscheduled.push_back(&member);
  }
  if (unscheduled.empty()) return std::nullopt;
  // One that the scheduler has refused says more than one that it has yet to try.
  std::ranges::stable_partition(unscheduled, [](const RunPod* member) {
    // Volcano marks as Schedulable those that wait only for the rest of their gang.
    const Condition* scheduled = member->pod->FindCondition("PodScheduled");
    return scheduled != nullptr && scheduled->reason != "Schedulable";
  });
  Verdict verdict = ExplainPod(inquiry, *unscheduled.front()->pod, std::ssize(unscheduled));
  AddWhatAutoscalerSays(inquiry, *unscheduled.front()->pod, verdict);
  if (CountPresent(run) > 1) {
    const std::string idle = run.gpus_held > 0 ? fmt::format("; the others hold {}", Count(run.gpus_held, "GPU")) : "";
    verdict.evidence.push_back(
        {Evidence::kPod, "Without a node",
         Say("{} of {}, such as {}{}", unscheduled.size(),
             Count(std::max(run.pods_wanted, std::ssize(unscheduled)), "pod"), unscheduled.front()->pod->name, idle)});
  }
  return verdict;
}

}  // namespace runlens
