#include "diagnose/waiting/kueue/topology.h"

#include <algorithm>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/words.h"
#include "queues/topology_domain.h"

namespace runlens {
namespace {

std::optional<Verdict> SetHasNoRoom(const Applicant& applicant, const PodSet& set, const std::vector<Text>& flavors) {
  const Snapshot& snapshot = applicant.inquiry.snapshot;
  const ResourceFlavor* flavor = FlavorWithTopology(flavors, snapshot);
  if (flavor == nullptr || !snapshot.WasRead(Kind::kNode)) return std::nullopt;
  TopologyRoom& domains = applicant.inquiry.surroundings.RoomIn(
      LabelsOfDomain(set.required_topology, snapshot.Find<Topology>({}, flavor->topology)));
  const PodSpec spec = WithFlavors(*set.spec, flavors, snapshot);
  const std::int64_t wanted = PodsToAdmit(applicant.workload, set);
  const std::int64_t most = domains.Most(spec, wanted);
  if (most >= wanted) return std::nullopt;

  const std::string_view label = set.required_topology;
  const std::string_view level =
      label == "kubernetes.io/hostname" ? "node" : label.substr(label.find_last_of("/-") + 1);
  const Phrase room = AboutNodes(std::to_string(most), "fewer");
  const Phrase reason = level.empty()
                            ? Say("needs room for {}; the nodes have room for {}", Count(wanted, "pod"), room)
                            : Say("needs {} in one {}; the best has room for {}", Count(wanted, "pod"), level, room);
  Verdict verdict = applicant.Blame(Cause::kTopologyUnsatisfied, reason, "waiting for room",
                                    Say("queue {} has the quota, but it {}", applicant.NameQueue(), reason));
  if (applicant.inquiry.is_brief()) return verdict;
  std::vector<Phrase> rooms;
  for (const auto& [count, name] : domains.ByDomain(spec)) rooms.push_back(Say("{} for {}", name, count));
  if (!level.empty())
    verdict.evidence.push_back(
        {Evidence::kNode, "Room",
         rooms.empty() ? Say("No suitable node has the label {}.", label) : Phrase::List(rooms, 4)});
  const Phrase fewer = most > 0 ? Say("with {}", AboutNodes(Count(most, "pod"), "fewer pods")) : "with smaller pods";
  verdict.next_steps = {"It starts by itself if enough nodes become free together.",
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
  if (!Contains(refusal.message, "topology") && !Contains(refusal.message, "Topology") &&
      refusal.reason != "TopologyPlacementFailed")
    return std::nullopt;
  const Phrase reason = "Kueue finds no placement for it in the topology";
  Verdict verdict = applicant.Blame(Cause::kTopologyUnsatisfied, reason, "waiting for room",
                                    Say("queue {} has the quota, but {}", applicant.NameQueue(), reason));
  verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(refusal.message)});
  verdict.next_steps = {Contains(refusal.message, "does not support TopologyAwareScheduling")
                            ? "Waiting will not help: submit it again without its topology request, or to a queue "
                              "whose flavor has a topology."
                            : "It starts by itself if enough nodes become free together; or submit it again with a "
                              "looser topology request."};
  return verdict;
}

}  // namespace runlens
