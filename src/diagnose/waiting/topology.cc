#include "diagnose/waiting/topology.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "base/wording.h"
#include "diagnose/asides.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

const ResourceFlavor* FlavorWithTopology(const std::vector<Text>& flavors, const Snapshot& snapshot) {
  for (const Text& name : flavors) {
    const auto* flavor = snapshot.Find<ResourceFlavor>({}, name);
    if (flavor != nullptr && !flavor->topology.empty()) return flavor;
  }
  return nullptr;
}

// How many of the pods each domain has room for, roomiest first. Without a required level, all nodes are one domain.
std::vector<std::pair<std::int64_t, std::string>> RoomByDomain(const PodSpec& spec, const Text& level,
                                                               const Topology* topology, const FreeNodes& nodes) {
  // Two blocks can each have a "rack-1", so the levels above are part of a domain's name.
  std::vector<Text> levels;
  if (topology != nullptr && std::ranges::count(topology->levels, level) > 0) {
    levels.assign(topology->levels.begin(), std::ranges::find(topology->levels, level));
  }
  if (!level.empty()) levels.push_back(level);
  std::map<std::string, std::int64_t> by_name;
  for (const auto& [name, entry] : nodes.by_name()) {
    const auto& [node, free] = entry;
    std::vector<Text> values;
    for (const Text& label : levels) values.push_back(node->labels.Get(label));
    if (std::ranges::any_of(values, &Text::empty) || UnmetRequirement(spec, *node) ||
        !UntoleratedTaints(spec, *node).empty())
      continue;
    by_name[Join(values, "/")] += CountThatFit(spec.requests, free);
  }
  std::vector<std::pair<std::int64_t, std::string>> domains;
  domains.reserve(by_name.size());
  for (const auto& [name, count] : by_name) domains.emplace_back(count, name);
  std::ranges::stable_sort(domains, std::greater(), &std::pair<std::int64_t, std::string>::first);
  return domains;
}

std::optional<Verdict> SetHasNoRoom(const Applicant& applicant, const PodSet& set, const std::vector<Text>& flavors) {
  const Snapshot& snapshot = applicant.inquiry.snapshot;
  const ResourceFlavor* flavor = FlavorWithTopology(flavors, snapshot);
  if (flavor == nullptr || !snapshot.WasRead(Kind::kNode)) return std::nullopt;
  const auto domains = RoomByDomain(WithFlavors(*set.spec, flavors, snapshot), set.required_topology,
                                    snapshot.Find<Topology>({}, flavor->topology), snapshot.free_nodes());
  const std::int64_t wanted = PodsToAdmit(applicant.workload, set);
  const std::int64_t most = domains.empty() ? 0 : domains.front().first;
  if (most >= wanted) return std::nullopt;

  const std::string_view label = set.required_topology;
  const std::string_view level =
      label == "kubernetes.io/hostname" ? "node" : label.substr(label.find_last_of("/-") + 1);
  const Phrase room = AboutNodes(std::to_string(most), "fewer");
  const Phrase reason = level.empty()
                            ? Say("needs room for {}; the nodes have room for {}", Count(wanted, "pod"), room)
                            : Say("needs {} in one {}; the best has room for {}", Count(wanted, "pod"), level, room);
  Verdict verdict = applicant.Blame(Cause::kTopologyUnsatisfied, reason, "waiting for room",
                                    Say("queue {} has the quota, but it {}", applicant.cluster_queue_name, reason));
  std::vector<Phrase> rooms;
  for (const auto& [count, name] : domains) rooms.push_back(Say("{} for {}", name, count));
  if (!level.empty())
    verdict.evidence.push_back(
        {"node", "Room", rooms.empty() ? Say("No suitable node has the label {}.", label) : Phrase::List(rooms, 4)});
  const Phrase fewer = most > 0 ? Say("with {}", AboutNodes(Count(most, "pod"), "fewer pods")) : "with smaller pods";
  verdict.next_steps = {"It starts in place if enough nodes become free together.",
                        Say("Or submit it again {}{}.", fewer,
                            level.empty() ? "" : ", or with a preferred topology in place of a required one")};
  return verdict;
}

}  // namespace

std::optional<Verdict> TopologyHasNoRoom(const Applicant& applicant, const QuotaFit& fit) {
  const std::vector<PodSet>& sets = applicant.workload.pod_sets;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    if (std::optional<Verdict> verdict = SetHasNoRoom(applicant, sets[i], fit.flavors[i])) return verdict;
  }
  // Slices, and pod sets that compete for one domain, are beyond that sum.
  const Condition& refusal = applicant.refusal();
  if (!Contains(refusal.message, "topology") && !Contains(refusal.message, "Topology")) return std::nullopt;
  const Phrase reason = "Kueue finds no placement for it in the topology";
  Verdict verdict = applicant.Blame(Cause::kTopologyUnsatisfied, reason, "waiting for room",
                                    Say("queue {} has the quota, but {}", applicant.cluster_queue_name, reason));
  verdict.evidence.push_back({"workload", "Kueue", Cite(refusal.message)});
  verdict.next_steps = {
      "It starts in place if enough nodes become free together; or submit it again with a looser topology request."};
  return verdict;
}

}  // namespace runlens
