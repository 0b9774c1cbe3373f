#include "diagnose/waiting/no_room.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "base/wording.h"
#include "diagnose/asides.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"

namespace runlens {
namespace {

constexpr std::string_view kAwaitsNode = "waiting for a node";

struct Shortage {
  Text resource;
  Amount need = 0;
  NodeSurvey::Entries nodes;  // Those that have all that was weighed before it, most free first.

  Amount FreeOn(const NodeRoom::Entry* entry) const { return std::max<Amount>(entry->free.Get(resource), 0); }
};

// Accelerators first: CPU is to blame only on nodes that have the GPUs.
Shortage FindShortage(const PodSpec& spec, NodeSurvey::Entries nodes) {
  std::vector<Resources::Entry> requests(spec.requests.begin(), spec.requests.end());
  std::ranges::stable_partition(requests, [](const Resources::Entry& request) { return IsAccelerator(request.first); });
  Shortage shortage{"pods", 1};
  for (const auto& [resource, need] : requests) {
    const auto lacks_it = [&](const NodeRoom::Entry* entry) { return need > 0 && entry->free.Get(resource) < need; };
    if (need > 0 && std::ranges::all_of(nodes, lacks_it)) {
      shortage = {resource, need};
      break;
    }
    std::erase_if(nodes, lacks_it);
  }
  shortage.nodes = std::move(nodes);
  std::ranges::stable_sort(shortage.nodes, std::greater(), [&](const auto* entry) { return shortage.FreeOn(entry); });
  return shortage;
}

// GPUs that are there but not allocatable can come back, so they do not make a request impossible.
Amount Largest(const NodeSurvey::Entries& nodes, const Text& resource) {
  Amount largest = 0;
  for (const NodeRoom::Entry* entry : nodes) {
    const Node& node = *entry->node;
    largest = std::max(largest, (IsAccelerator(resource) ? node.capacity : node.allocatable).Get(resource));
  }
  return largest;
}

Verdict NeverFits(const Inquiry& inquiry, const Shortage& shortage, Amount largest) {
  const std::string need = AmountInWords(shortage.resource, shortage.need);
  const Phrase reason = largest > 0 ? Say("needs {} on one node; the largest has {}", need,
                                          AboutNodes(FormatAmount(shortage.resource, largest), "less"))
                                    : Say("needs {}; no node offers {}", need, shortage.resource);
  Verdict verdict = WaitVerdict(inquiry, Cause::kInsufficientResources, reason, kAwaitsNode, Say("it {}", reason));
  if (inquiry.is_brief()) return verdict;
  std::set<std::string> offered;
  for (const NodeRoom::Entry* entry : shortage.nodes) {
    for (const auto& [resource, amount] : entry->node->allocatable) {
      if (amount > 0 && IsAccelerator(resource) && IsAccelerator(shortage.resource) && largest == 0)
        offered.insert(resource.str());
    }
  }
  if (!offered.empty())
    verdict.evidence.push_back({"node", "Nodes offer", ListInWords({offered.begin(), offered.end()})});
  const std::string at_most = fmt::format("with at most {} a pod", AmountInWords(shortage.resource, largest));
  verdict.next_steps = {
      largest > 0 ? AboutNodes(MendOrResubmit(inquiry.run, at_most), MendOrResubmit(inquiry.run, "with smaller pods"))
                  : Phrase(MendOrResubmit(inquiry.run, "with a resource that the nodes offer")),
      "Or add a node that has it, and it starts in place."};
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

void Forecast(const Inquiry& inquiry, const PodSpec& spec, const Shortage& shortage, Verdict& verdict) {
  constexpr std::size_t kNodesTried = 50;
  std::vector<Phrase> fewest;
  Text where;
  for (const NodeRoom::Entry* entry : std::span(shortage.nodes).first(std::min(shortage.nodes.size(), kNodesTried))) {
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
  if (fewest.empty()) {
    verdict.next_steps.emplace_back(
        "No other run's end would make room. It starts in place once a node is added or mended.");
  } else {
    verdict.next_steps.push_back(Say("{} fits on {} once {} {}, and starts in place.",
                                     unbound > 1 ? "One of its pods" : "It", NameNode(where),
                                     ListRunNames(fewest, inquiry.run), fewest.size() == 1 ? "ends" : "end"));
  }
  PodSpec smaller = spec;
  const Amount each = smaller.requests[shortage.resource] = shortage.FreeOn(shortage.nodes.front());
  if (each > 0 && NodeRoom(inquiry.snapshot).Place(smaller, unbound) == unbound) {
    verdict.next_steps.push_back(AboutNodes(MendOrResubmit(
        inquiry.run, fmt::format("with {} a pod, and it fits now", AmountInWords(shortage.resource, each)))));
  }
}

void DescribeNodes(const Shortage& shortage, Verdict& verdict) {
  std::vector<Phrase> nodes;
  for (const NodeRoom::Entry* entry : shortage.nodes) {
    const Amount allocatable = entry->node->allocatable.Get(shortage.resource);
    const Amount broken =
        IsAccelerator(shortage.resource) ? entry->node->capacity.Get(shortage.resource) - allocatable : 0;
    if (allocatable + broken == 0) continue;
    nodes.push_back(Say("{} {} of {}{}", NameNode(entry->node->name),
                        FormatAmount(shortage.resource, shortage.FreeOn(entry)),
                        FormatAmount(shortage.resource, allocatable),
                        broken > 0 ? fmt::format(" ({} more not allocatable)", broken) : ""));
  }
  verdict.evidence.push_back({"node", "Free", Phrase::List(nodes, 4)});
  const auto offers_none = [&](const NodeRoom::Entry* entry) {
    return entry->node->allocatable.Get(shortage.resource) == 0;
  };
  if (IsAccelerator(shortage.resource) && std::ranges::all_of(shortage.nodes, offers_none)) {
    verdict.evidence.push_back({"node", "", "None is allocatable, so the device plugin is probably down."});
  }
}

}  // namespace

Verdict ExplainNoRoom(const Inquiry& inquiry, const PodSpec& spec, const NodeSurvey& survey) {
  const Shortage shortage = FindShortage(spec, survey.full.empty() ? survey.tainted : survey.full);
  if (const Amount largest = Largest(shortage.nodes, shortage.resource); largest < shortage.need)
    return NeverFits(inquiry, shortage, largest);
  // Waiting for what is short now is no use if another request can never be met.
  for (const auto& [resource, amount] : spec.requests) {
    const Amount largest = Largest(shortage.nodes, resource);
    if (largest > 0 && largest < amount) return NeverFits(inquiry, {resource, amount, shortage.nodes}, largest);
  }
  Amount free_in_all = 0;
  std::vector<std::string> pieces;
  for (const NodeRoom::Entry* entry : shortage.nodes) {
    free_in_all = SaturatingAdd(free_in_all, shortage.FreeOn(entry));
    if (shortage.FreeOn(entry) > 0) pieces.push_back(std::to_string(shortage.FreeOn(entry)));
  }

  const std::string need = AmountInWords(shortage.resource, shortage.need);
  const std::string most = FormatAmount(shortage.resource, shortage.FreeOn(shortage.nodes.front()));
  const bool is_fragmented = IsAccelerator(shortage.resource) && free_in_all >= shortage.need;
  constexpr std::string_view kNoRoom = "no node has that much free";
  Phrase reason =
      Say("needs {}; {}", need,
          AboutNodes(pieces.empty() ? "no node has any free" : "the most free on a node is " + most, kNoRoom));
  if (shortage.resource == "pods") reason = "needs a place; the nodes are at their limit of pods";
  if (is_fragmented) {
    const std::string spread = pieces.size() <= 4 ? Join(pieces, " + ") : "at most " + most + " a node";
    reason = Say("needs {} on one node; {}", need,
                 AboutNodes(fmt::format("the {} free are {}", free_in_all, spread), "those free are on several"));
  }
  Verdict verdict = WaitVerdict(inquiry, is_fragmented ? Cause::kGpuFragmentation : Cause::kInsufficientResources,
                                reason, kAwaitsNode, Say("it {}", reason));
  if (inquiry.is_brief()) return verdict;
  DescribeNodes(shortage, verdict);
  Forecast(inquiry, spec, shortage, verdict);
  return verdict;
}

}  // namespace runlens
