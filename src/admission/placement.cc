#include "admission/placement.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "inventory/accelerators.h"
#include "queues/quota_fit.h"
#include "queues/topology_domain.h"

namespace runlens {
namespace {

struct ScalerSign {
  std::string_view key;  // Of a node's label, or the start of a taint's.
  std::string_view name;
  bool is_certain;  // A provider's node pool may or may not be set to grow.
};

constexpr ScalerSign kScalerSigns[] = {
    {"karpenter.sh/nodepool", "Karpenter", true},
    {"DeletionCandidateOfClusterAutoscaler", "the cluster autoscaler", true},
    {"ToBeDeletedByClusterAutoscaler", "the cluster autoscaler", true},
    {"cloud.google.com/gke-nodepool", "GKE", false},
    {"eks.amazonaws.com/nodegroup", "EKS", false},
    {"kubernetes.azure.com/agentpool", "AKS", false},
};

const ScalerSign* FindScaler(const NodeIndex& index) {
  const ScalerSign* found = std::end(kScalerSigns);
  for (const std::size_t position : index.all()) {
    const Node& node = *index[position].node;
    found = std::find_if(std::begin(kScalerSigns), found, [&](const ScalerSign& sign) {
      return node.labels.Has(sign.key) ||
             std::ranges::any_of(node.taints, [&](const Taint& t) { return t.key == sign.key; });
    });
  }
  return found == std::end(kScalerSigns) ? nullptr : found;
}

// A cordon, and the taints that a node's conditions bring, pass.
bool CouldEverAdmit(const PodSpec& spec, const Node& node) {
  const auto passes = [](const Taint& taint) { return taint.key.view().starts_with("node.kubernetes.io/"); };
  return !UnmetRequirement(spec, node) && std::ranges::all_of(UntoleratedTaints(spec.tolerations, node.taints), passes);
}

// What the nodes that a group could go to have, in all and at best.
class Offer {
 public:
  explicit Offer(const PodBatch& group) : group_(&group) {}

  // Returns whether the node's domain now holds all the pods.
  bool Add(const Node& node, const Resources& room) {
    std::vector<Text> domain;
    for (const Text& label : group_->domain) domain.push_back(node.labels.Get(label));
    if (std::ranges::any_of(domain, &Text::empty)) return false;
    const std::int64_t pods = pods_by_domain_[domain] += CountThatFit(group_->spec.requests, room);
    for (const auto& [resource, need] : group_->spec.requests) {
      const Amount amount = std::max<Amount>(room.Get(resource), 0);
      most_[resource] = std::max(most_.Get(resource), amount);
      total_[resource] = SaturatingAdd(total_.Get(resource), amount);
    }
    return pods >= group_->count;
  }

  // The values of its labels and its room: the tightest domain that holds all the pods, or else the roomiest.
  std::pair<std::vector<Text>, std::int64_t> BestDomain() const {
    const auto best = std::ranges::max_element(pods_by_domain_, {}, [&](const auto& domain) {
      return domain.second >= group_->count ? std::pair(true, -domain.second) : std::pair(false, domain.second);
    });
    if (best == pods_by_domain_.end()) return {};
    return *best;
  }

  // Says what the next pod lacks, when `left` of them have no place.
  void Blame(std::int64_t left, Placement& placement) const {
    placement.is_fragmented = !pods_by_domain_.empty();
    for (const auto& [resource, need] : group_->spec.requests) {
      if (total_.Get(resource) < SaturatingMultiply(need, left)) placement.is_fragmented = false;
      const bool is_first =
          placement.resource.empty() || (IsAccelerator(resource) && !IsAccelerator(placement.resource));
      if (pods_by_domain_.empty() || need <= most_.Get(resource) || !is_first) continue;
      placement.resource = resource;
      placement.need = need;
      placement.most = most_.Get(resource);
    }
  }

 private:
  const PodBatch* group_;
  std::map<std::vector<Text>, std::int64_t> pods_by_domain_;
  Resources most_;
  Resources total_;
};

Offer OfferOf(const PodBatch& group, const NodeRoom& room) {
  Offer offer(group);
  for (const NodeRoom::Entry* entry : room.entries()) {
    const Node& node = *entry->node;
    if (!UnmetRequirement(group.spec, node) && UntoleratedTaints(group.spec, node).empty())
      offer.Add(node, entry->free);
  }
  return offer;
}

std::int64_t PlaceGroup(const PodBatch& group, NodeRoom& room) {
  if (group.domain.empty()) return room.Place(group.spec, group.count);
  const auto [values, fitting] = OfferOf(group, room).BestDomain();
  if (fitting < group.count) return fitting;
  PodSpec pinned = group.spec;
  for (std::size_t i = 0; i < values.size(); ++i) pinned.node_selector[group.domain[i]] = values[i];
  return room.Place(pinned, group.count);
}

// Each group may fit empty nodes by itself, and yet not beside the others.
bool FitEmptyNodesTogether(std::span<const PodBatch> groups, std::span<const std::size_t> order,
                           const NodeIndex& index) {
  std::map<std::size_t, Resources> rooms;
  for (const std::size_t i : order) {
    const PodSpec& spec = groups[i].spec;
    std::int64_t left = groups[i].count;
    for (const std::size_t position : index.all()) {
      if (left == 0) break;
      if (!CouldEverAdmit(spec, *index[position].node)) continue;
      Resources& room = rooms.try_emplace(position, index[position].node->allocatable).first->second;
      const std::int64_t here = std::min(CountThatFit(spec.requests, room), left);
      AddResources(room, spec.requests, -here);
      left -= here;
    }
    if (left > 0) return false;
  }
  return true;
}

// By the pods of the snapshot alone.
bool FitsWithoutLowerPriorities(const PodBatch& group, const Snapshot& snapshot) {
  const NodeIndex& index = NodeIndex::Of(snapshot);
  const NodeSet nodes = index.Admitting(group.spec);
  std::int64_t as_it_is = 0;
  std::int64_t without_them = 0;
  for (const std::size_t position : nodes) {
    Resources free = index[position].free;
    as_it_is += CountThatFit(group.spec.requests, free);
    for (const Pod* pod : snapshot.PodsOn(*index[position].node)) {
      if (pod->holds_resources() && pod->spec->priority < group.spec.priority) AddResources(free, pod->spec->requests);
    }
    without_them += CountThatFit(group.spec.requests, free);
  }
  return without_them > as_it_is && without_them >= group.count;
}

// The most pods of `spec` that lose their place to these.
Amount CountDisplaced(const PodSpec& spec, const PodRequests& others) {
  Amount by_each = 1;
  for (const auto& [resource, need] : spec.requests) {
    if (const Amount taken = others.each->Get(resource); need > 0 && taken > 0)
      by_each = std::max(by_each, ((taken - 1) / need) + 1);
  }
  return SaturatingMultiply(by_each, others.pods);
}

}  // namespace

PodBatch GroupOfPods(const PodSet& set, const std::vector<Text>& flavors, const Snapshot& snapshot) {
  PodBatch group{.spec = WithFlavors(*set.spec, flavors, snapshot), .count = set.count};
  if (const ResourceFlavor* flavor = FlavorWithTopology(flavors, snapshot)) {
    group.is_placed_by_kueue = true;
    group.domain = LabelsOfDomain(set.required_topology, snapshot.Find<Topology>({}, flavor->topology));
  }
  return group;
}

Placement PlaceOnEmptyNodes(const PodBatch& group, const Snapshot& snapshot) {
  const NodeIndex& index = NodeIndex::Of(snapshot);
  Offer offer(group);
  for (const std::size_t position : index.all()) {
    const Node& node = *index[position].node;
    if (CouldEverAdmit(group.spec, node) && offer.Add(node, node.allocatable))
      return {.outcome = Placement::Outcome::kPlaced};
  }
  const std::int64_t fitting = offer.BestDomain().second;
  if (fitting >= group.count) return {.outcome = Placement::Outcome::kPlaced};
  Placement placement{.outcome = fitting > 0 ? Placement::Outcome::kTooMany : Placement::Outcome::kFitsNoNode,
                      .wanted = group.count,
                      .placed = fitting};
  offer.Blame(group.count, placement);
  placement.is_fragmented = false;
  return placement;
}

bool HaveRoomToSpare(std::span<const PodBatch> groups, std::span<const PodRequests> earlier, const Snapshot& snapshot) {
  return std::ranges::all_of(groups, [&](const PodBatch& group) {
    Amount wanted = 0;
    const auto add = [&](const PodRequests& pods) { wanted = SaturatingAdd(wanted, CountDisplaced(group.spec, pods)); };
    std::ranges::for_each(earlier, add);
    for (const PodBatch& own : groups) add({&own.spec.requests, own.count});
    return group.domain.empty() && CountThatFindNodes(group.spec, wanted, NodeIndex::Of(snapshot)) == wanted;
  });
}

Placement PlacePods(std::span<const PodBatch> groups, NodeRoom& room, const Snapshot& snapshot) {
  std::vector<std::size_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
    const Resources& requests = groups[i].spec.requests;
    return std::pair(CountGpus(requests), requests.Get("cpu"));
  });
  Placement worst{.outcome = Placement::Outcome::kPlaced};
  for (const std::size_t i : order) {
    const PodBatch& group = groups[i];
    const std::int64_t placed = PlaceGroup(group, room);
    if (placed >= group.count) continue;
    Placement placement = PlaceOnEmptyNodes(group, snapshot);
    if (placement.outcome == Placement::Outcome::kPlaced) {
      placement = {.outcome = Placement::Outcome::kNoRoom, .wanted = group.count, .placed = placed};
      OfferOf(group, room).Blame(group.domain.empty() ? group.count - placed : group.count, placement);
    }
    placement.pod_set = i;
    if (placement.outcome > worst.outcome) worst = std::move(placement);
  }
  if (worst.outcome == Placement::Outcome::kNoRoom && groups.size() > 1) {
    // One order can fail only because a group that could go anywhere took the nodes of one that cannot.
    const NodeIndex& index = NodeIndex::Of(snapshot);
    std::vector<std::size_t> choosiest_first = order;
    std::ranges::stable_sort(choosiest_first, {},
                             [&](std::size_t i) { return index.Admitting(groups[i].spec).size(); });
    if (!FitEmptyNodesTogether(groups, order, index) && !FitEmptyNodesTogether(groups, choosiest_first, index))
      worst.outcome = Placement::Outcome::kTooMany;
  }
  return worst;
}

std::vector<Doubt> DoubtsAbout(const Placement& placement, std::span<const PodBatch> groups, const Snapshot& snapshot) {
  if (placement.outcome == Placement::Outcome::kUnknown) return {{Doubt::About::kNodes, {}, true}};
  std::vector<Doubt> doubts;
  const bool has_room = placement.outcome == Placement::Outcome::kPlaced;
  const bool may_come_free = placement.outcome == Placement::Outcome::kNoRoom;
  for (const PodBatch& group : groups) {
    const Doubt other{Doubt::About::kScheduler, group.spec.scheduler, has_room || may_come_free};
    if (!other.subject.empty() && other.subject != "default-scheduler" && std::ranges::count(doubts, other) == 0)
      doubts.push_back(other);
  }
  if (has_room) return doubts;
  const NodeIndex& index = NodeIndex::Of(snapshot);
  if (const ScalerSign* scaler = FindScaler(index))
    doubts.push_back({Doubt::About::kAutoscaler, scaler->name, scaler->is_certain || !may_come_free});
  // A driver can serve a plain request for GPUs from devices that no node lists as allocatable.
  if (IsAccelerator(placement.resource) && placement.most == 0 && index.devices().Most(index.all()) > 0)
    doubts.push_back({Doubt::About::kNodes, placement.resource, true});
  const PodBatch& group = groups[placement.pod_set];
  if (may_come_free && !group.is_placed_by_kueue && FitsWithoutLowerPriorities(group, snapshot))
    doubts.push_back({Doubt::About::kPodPreemption, {}, true});
  return doubts;
}

}  // namespace runlens
