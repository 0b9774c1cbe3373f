#include "diagnose/waiting/nodes/no_room.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

constexpr std::string_view kAwaitsNode = "waiting for a node";

struct Shortage {
  Text resource;
  Amount need = 0;
  NodeSet nodes;  // Those that have all that was weighed before it.

  Amount FreeOn(const NodeRoom::Entry* entry) const { return std::max<Amount>(entry->free.Get(resource), 0); }
};

using FreestFirst = std::vector<const NodeRoom::Entry*>;

// Accelerators first: CPU is to blame only on nodes that have the GPUs.
Shortage FindShortage(const PodSpec& spec, NodeSet nodes, const NodeIndex& index) {
  for (const bool accelerators : {true, false}) {
    for (const auto& [resource, need] : spec.requests) {
      if (need <= 0 || IsAccelerator(resource) != accelerators) continue;
      NodeSet having = index.free().Of(resource).AtLeast(need, nodes);
      if (having.empty()) return {resource, need, std::move(nodes)};
      nodes = std::move(having);
    }
  }
  return {"pods", 1, std::move(nodes)};
}

// GPUs that are there but not allocatable can come back, so they do not make a request impossible.
Amount Largest(const NodeSet& nodes, const Text& resource, const NodeIndex& index) {
  return (IsAccelerator(resource) ? index.capacity() : index.allocatable()).Of(resource).Most(nodes);
}

Verdict NeverFits(const Inquiry& inquiry, const Shortage& shortage, Amount largest) {
  const std::string need = AmountInWords(shortage.resource, shortage.need);
  const Phrase reason = largest > 0 ? Say("needs {} on one node; the largest has {}", need,
                                          AboutNodes(FormatAmount(shortage.resource, largest), "less"))
                                    : Say("needs {}; no node offers {}", need, shortage.resource);
  Verdict verdict = WaitVerdict(inquiry, Cause::kInsufficientResources, reason, kAwaitsNode, Say("it {}", reason));
  if (inquiry.is_brief()) return verdict;
  std::set<std::string> offered;
  for (const NodeRoom::Entry* entry : NodeIndex::Of(inquiry.snapshot).List(shortage.nodes)) {
    for (const auto& [resource, amount] : entry->node->allocatable) {
      if (amount > 0 && IsAccelerator(resource) && IsAccelerator(shortage.resource) && largest == 0)
        offered.insert(resource.str());
    }
  }
  if (!offered.empty())
    verdict.evidence.push_back({Evidence::kNode, "Nodes offer", ListInWords({offered.begin(), offered.end()})});
  const std::string at_most = fmt::format("with at most {} per pod", AmountInWords(shortage.resource, largest));
  verdict.next_steps = {largest > 0 ? AboutNodes(MendOrResubmit(inquiry.run, at_most).ToString(),
                                                 MendOrResubmit(inquiry.run, "with smaller pods").ToString())
                                    : MendOrResubmit(inquiry.run, "with a resource that the nodes offer"),
                        "Or add a node that has it, and it starts by itself."};
  return verdict;
}

// The fewest other runs whose end makes room for the pod on `entry`'s node. Empty if none would.
std::vector<const Pod*> WhoMustLeave(const Inquiry& inquiry, const PodSpec& spec, const Shortage& shortage,
                                     const NodeRoom::Entry& entry) {
  std::vector<const Pod*> tenants;
  for (const Pod* pod : inquiry.snapshot.PodsOn(*entry.node)) {
    const RunPtr run = pod->holds_resources() ? inquiry.snapshot.RunOf(*pod) : nullptr;
    if (run != nullptr && !run->is_background && run->uid != inquiry.run.uid) tenants.push_back(pod);
  }
  const Amount lacking = shortage.need - shortage.FreeOn(&entry);
  // The smallest that is enough by itself, and otherwise the largest first.
  std::ranges::sort(tenants, {}, [&](const Pod* pod) {
    const Amount holds = pod->spec->requests.Get(shortage.resource);
    return std::tuple(holds < lacking, holds < lacking ? -holds : holds, pod->ns.view(), pod->name.view());
  });
  Resources free = entry.free;
  for (std::size_t i = 0; i < tenants.size(); ++i) {
    AddResources(free, tenants[i]->spec->requests);
    if (free.Has("pods")) ++free["pods"];
    if (CountThatFit(spec.requests, free) > 0)
      return {tenants.begin(), tenants.begin() + static_cast<std::ptrdiff_t>(i) + 1};
  }
  return {};
}

// By the pods of an earlier ReplicaSet or RayCluster than that of the pods which wait.
Amount HeldByOlderVersion(const Run& run, const Text& resource) {
  const auto waiting = std::ranges::find(run.pods, PodHealth::kUnbound, &RunPod::health);
  const OwnerRef* newer = waiting == run.pods.end() || !KindOf(run).rolls_out ? nullptr : waiting->pod->owner();
  if (newer == nullptr || newer->kind == "StatefulSet") return 0;
  Amount held = 0;
  for (const RunPod& member : run.pods) {
    const OwnerRef* owner = member.pod->owner();
    if (member.pod->holds_resources() && owner != nullptr && owner->kind == newer->kind && owner->uid != newer->uid &&
        member.pod->created_at + 1min < waiting->pod->created_at)
      held = SaturatingAdd(held, member.pod->spec->requests.Get(resource));
  }
  return held;
}

void Forecast(const Inquiry& inquiry, const PodSpec& spec, const Shortage& shortage, const FreestFirst& entries,
              Verdict& verdict) {
  constexpr std::size_t kNodesTried = 50;
  std::vector<Phrase> fewest;
  Text where;
  for (const NodeRoom::Entry* entry : std::span(entries).first(std::min(entries.size(), kNodesTried))) {
    std::vector<Phrase> names;
    for (const Pod* pod : WhoMustLeave(inquiry, spec, shortage, *entry)) {
      Phrase name = NameRunOf(*pod, inquiry.run, inquiry.snapshot);
      if (std::ranges::none_of(names, [&](const Phrase& other) { return other.ToString() == name.ToString(); }))
        names.push_back(std::move(name));
    }
    if (!names.empty() && (fewest.empty() || names.size() < fewest.size()))
      std::tie(fewest, where) = std::pair(names, entry->node->name);
  }
  const std::int64_t unbound = std::ranges::count(inquiry.run.pods, PodHealth::kUnbound, &RunPod::health);
  if (const Amount own = HeldByOlderVersion(inquiry.run, shortage.resource); own >= shortage.need) {
    verdict.next_steps.emplace_back(
        Say("Its own old pods hold {}, and an upgrade keeps them until the new ones are ready. Make room for both, or "
            "stop the old pods first.",
            AmountInWords(shortage.resource, own)));
  } else if (fewest.empty()) {
    verdict.next_steps.emplace_back(
        "It would not fit even if other runs ended. It starts by itself once a node is added or repaired.");
  }
  if (!fewest.empty()) {
    verdict.next_steps.emplace_back(Say("{} fits on {} once {} {}, and starts by itself.",
                                        unbound > 1 ? "One of its pods" : "It", NameNode(where),
                                        ListRunNames(fewest, inquiry.run), fewest.size() == 1 ? "ends" : "end"));
  }
  PodSpec smaller = spec;
  const Amount each = smaller.requests[shortage.resource] = shortage.FreeOn(entries.front());
  if (each > 0 && CountThatFindNodes(smaller, unbound, NodeIndex::Of(inquiry.snapshot)) == unbound) {
    verdict.next_steps.emplace_back(
        AboutNodes(MendOrResubmit(inquiry.run, fmt::format("with {} per pod, and it fits now",
                                                           AmountInWords(shortage.resource, each)))
                       .ToString()));
  }
}

void DescribeNodes(const Shortage& shortage, const FreestFirst& entries, Verdict& verdict) {
  std::vector<Phrase> nodes;
  for (const NodeRoom::Entry* entry : entries) {
    const Amount allocatable = entry->node->allocatable.Get(shortage.resource);
    const Amount broken =
        IsAccelerator(shortage.resource) ? entry->node->capacity.Get(shortage.resource) - allocatable : 0;
    if (allocatable + broken == 0) continue;
    nodes.push_back(Say("{} {} of {}{}", NameNode(entry->node->name),
                        FormatAmount(shortage.resource, shortage.FreeOn(entry)),
                        FormatAmount(shortage.resource, allocatable),
                        broken > 0 ? fmt::format(" ({} more not allocatable)", broken) : ""));
  }
  verdict.evidence.push_back({Evidence::kNode, "Free", Phrase::List(nodes, 4)});
  const auto offers_none = [&](const NodeRoom::Entry* entry) {
    return entry->node->allocatable.Get(shortage.resource) == 0;
  };
  if (IsAccelerator(shortage.resource) && std::ranges::all_of(entries, offers_none)) {
    verdict.evidence.push_back({Evidence::kNode, "", "None is allocatable, so the device plugin is probably down."});
  }
}

}  // namespace

Phrase SayScattered(std::string_view need, const NodeAmounts& free, const NodeSet& nodes) {
  constexpr std::size_t kMostPieces = 4;
  std::string spread = fmt::format("at most {} per node", free.Most(nodes));
  if (const NodeSet with_some = free.AtLeast(1, nodes); with_some.size() <= kMostPieces) {
    std::vector<Amount> pieces;
    for (const std::size_t node : with_some) pieces.push_back(free.Get(node).value_or(0));
    std::ranges::sort(pieces, std::greater());
    spread = fmt::format("{}", fmt::join(pieces, " + "));
  }
  return Say("needs {} on one node; {}", need,
             AboutNodes(fmt::format("the {} free are {}", free.Sum(nodes), spread), "those free are on several"));
}

Verdict ExplainNoRoom(const Inquiry& inquiry, const PodSpec& spec, const NodeSurvey& survey) {
  const NodeIndex& index = survey.index;
  const Shortage shortage = FindShortage(spec, survey.full.empty() ? survey.tainted : survey.full, index);
  if (const Amount largest = Largest(shortage.nodes, shortage.resource, index); largest < shortage.need)
    return NeverFits(inquiry, shortage, largest);
  // Waiting for what is short now is no use if another request can never be met.
  for (const auto& [resource, amount] : spec.requests) {
    const Amount largest = Largest(shortage.nodes, resource, index);
    if (largest > 0 && largest < amount) return NeverFits(inquiry, {resource, amount, shortage.nodes}, largest);
  }

  const NodeAmounts& free = index.free().Of(shortage.resource);
  const Amount most = free.Most(shortage.nodes);
  const std::string need = AmountInWords(shortage.resource, shortage.need);
  const bool is_fragmented =
      IsAccelerator(shortage.resource) && free.Sum(shortage.nodes, shortage.need) >= shortage.need;
  Phrase reason = "needs a node; the nodes are at their limit of pods";
  if (is_fragmented) {
    reason = SayScattered(need, free, shortage.nodes);
  } else if (shortage.resource != "pods") {
    std::string room =
        most == 0 ? "no node has any free" : "the most free on a node is " + FormatAmount(shortage.resource, most);
    reason = Say("needs {}; {}", need, AboutNodes(std::move(room), "no node has that much free"));
  }
  Verdict verdict = WaitVerdict(inquiry, is_fragmented ? Cause::kGpuFragmentation : Cause::kInsufficientResources,
                                reason, kAwaitsNode, Say("it {}", reason));
  if (inquiry.is_brief()) return verdict;
  FreestFirst entries = index.List(shortage.nodes);
  std::ranges::stable_sort(entries, std::greater(), [&](const auto* entry) { return shortage.FreeOn(entry); });
  DescribeNodes(shortage, entries, verdict);
  Forecast(inquiry, spec, shortage, entries, verdict);
  return verdict;
}

}  // namespace runlens
