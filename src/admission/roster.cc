#include "admission/roster.h"

#include <algorithm>

#include "admission/guessed_settings.h"
#include "queues/charged_requests.h"
#include "queues/fair_usage.h"

namespace runlens {
namespace {

constexpr std::string_view kNameLabel = "kubernetes.io/metadata.name";

template <typename T>
std::vector<const T*> SortedByName(std::vector<const T*> objects) {
  std::ranges::sort(objects, {}, &Object::name);
  return objects;
}

QuotaTree::Reservations UnseenIn(const QueueSystem& system) {
  return [unseen = system.held_unseen](const ClusterQueue& queue) {
    const auto found = unseen.find(queue.name);
    return found == unseen.end() ? QuotaAmounts() : found->second;
  };
}

bool SelectsByNameAlone(const Selector& selector) {
  return std::ranges::all_of(selector.labels, [](const Labels::Entry& label) { return label.first == kNameLabel; }) &&
         std::ranges::all_of(selector.requirements, [](const Requirement& clause) { return clause.key == kNameLabel; });
}

bool AsksTheSame(const PodSet& a, const PodSet& b) {
  if (a.name != b.name || a.count != b.count || a.min_count != b.min_count) return false;
  return a.required_topology == b.required_topology &&
         (a.spec == b.spec ||
          (a.spec->requests == b.spec->requests && a.spec->node_selector == b.spec->node_selector &&
           a.spec->node_affinity == b.spec->node_affinity && a.spec->tolerations == b.spec->tolerations));
}

bool SumsTheSame(const PodSetRequests& a, const PodSetRequests& b) { return a.name == b.name && a.total == b.total; }

std::size_t HashOfClass(const Contender& contender) {
  std::size_t hash = contender.queue->id();
  const auto mix = [&](auto value) { hash = (hash * 1000003) ^ static_cast<std::size_t>(value); };
  mix(contender.priority());
  for (const PodSet& set : contender.workload->pod_sets) {
    mix(set.count);
    mix(set.name.hash());
    for (const auto& [resource, amount] : set.spec->requests) mix(amount);
    for (const auto& [key, value] : set.spec->node_selector) mix(value.hash());
  }
  return hash;
}

std::vector<PodSetGrant> GrantsOf(const Assignment& assignment, const Demand& demand) {
  std::vector<PodSetGrant> grants;
  grants.reserve(assignment.counts.size());
  for (const std::int32_t count : assignment.counts) grants.push_back({.count = count});
  for (std::size_t i = 0; i < demand.parts.size(); ++i) {
    for (const Demand::Request& request : demand.parts[i].requests)
      grants[demand.parts[i].pod_set].flavors[request.resource] = assignment.options[i]->flavor;
  }
  return grants;
}

}  // namespace

bool IsActive(const ClusterQueue& queue) {
  const Condition* active = queue.FindCondition("Active");
  // "Stopped" without a stop policy is left over from before it was resumed.
  return !queue.state.is_stopped() && (active == nullptr || active->is_true() || active->reason == "Stopped");
}

Roster::Roster(const QueueSystem& system)
    : settings_(system.settings == nullptr ? GuessSettings(system) : *system.settings),
      settings_are_guessed_(system.settings == nullptr),
      tree_(SortedByName(system.cohorts), SortedByName(system.cluster_queues), UnseenIn(system)),
      roots_(tree_.Roots()),
      active_(tree_.size()),
      class_counts_(tree_.size()) {
  for (const QuotaNode* root : roots_) {
    active_[root->id()] = root->Queues();
    std::erase_if(active_[root->id()], [](const QuotaNode* node) { return !IsActive(*node->queue()); });
  }
  for (const LocalQueue* local : system.local_queues) feeds_[{local->ns, local->name}] = {local};
  for (const ResourceFlavor* flavor : system.flavors) flavors_[flavor->name] = flavor;
  for (const Namespace* space : system.namespaces) namespaces_[space->name] = space;
}

bool Roster::IsOn(std::string_view gate) const {
  const bool* is_on = settings_.feature_gates.Find(gate);
  return is_on == nullptr || *is_on;
}

Board Roster::NewBoard() {
  Board board{tree_.usage(), std::vector<QueueLine>(tree_.size())};
  if (!settings_.admission_fair_sharing) return board;
  for (auto& [name, feed] : feeds_) {
    const QuotaNode* queue = tree_.FindQueue(feed.local->cluster_queue);
    if (queue == nullptr || !queue->queue()->orders_by_usage()) continue;
    feed.feeder = board.LineOf(*queue).AddFeeder(feed.local->fair_weight,
                                                 WeighUsage(feed.local->consumed, settings_.usage_weights));
  }
  return board;
}

const Roster::Feed* Roster::FeedOf(const Workload& workload) const {
  const auto found = feeds_.find({workload.ns, workload.local_queue});
  return found == feeds_.end() ? nullptr : &found->second;
}

const QuotaNode* Roster::QueueOf(const Workload& workload) {
  if (!workload.cluster_queue.empty() && workload.holds_quota()) return tree_.FindQueue(workload.cluster_queue);
  const Feed* feed = FeedOf(workload);
  return feed == nullptr ? nullptr : tree_.FindQueue(feed->local->cluster_queue);
}

double Roster::UnsampledUsageOf(const Workload& workload) const {
  return UnsampledUsage(workload, *FeedOf(workload)->local, settings_);
}

const ResourceFlavor* Roster::FindFlavor(const Text& name) const {
  const auto found = flavors_.find(name);
  return found == flavors_.end() ? nullptr : found->second;
}

bool Roster::IsNamespaceInDoubt(const Contender& contender) const {
  const std::optional<Selector>& selector = contender.queue->queue()->namespace_selector;
  return selector && !SelectsByNameAlone(*selector) && !namespaces_.contains(contender.workload->ns);
}

std::optional<Standing::State> Roster::BarTo(const Workload& workload, const Feed* feed, const QuotaNode* queue) const {
  using enum Standing::State;
  if (feed == nullptr) return kNoLocalQueue;
  if (queue == nullptr) return kNoClusterQueue;
  const std::optional<Selector>& selector = queue->queue()->namespace_selector;
  if (!selector) return kNamespaceNotSelected;
  const auto space = selector->empty() ? namespaces_.end() : namespaces_.find(workload.ns);
  if (!selector->empty() && (space != namespaces_.end() || SelectsByNameAlone(*selector))) {
    Labels labels = space == namespaces_.end() ? Labels() : space->second->labels;
    labels[kNameLabel] = workload.ns;
    if (!selector->Matches(labels)) return kNamespaceNotSelected;
  }
  if (feed->local->state.is_stopped()) return kLocalQueueStopped;
  if (!IsActive(*queue->queue())) return kClusterQueueInactive;
  return workload.active && !IsKeptOutOfQueue(workload, Time::max()) ? std::nullopt : std::optional(kHeldBack);
}

const Contender& Roster::Enroll(const Workload& workload, QueueEntry place, bool is_observed,
                                const Workload* replaces) {
  const Feed* feed = FeedOf(workload);
  const QuotaNode* queue = QueueOf(workload);
  const bool is_fed = feed != nullptr && queue != nullptr && feed->local->cluster_queue == queue->name();
  return contenders_.emplace_back(Contender{.workload = &workload,
                                            .queue = queue,
                                            .feeder = is_fed ? feed->feeder : 0,
                                            .place = place,
                                            .bar = BarTo(workload, feed, queue),
                                            .refusal = RefusalOf(workload),
                                            .replaces = replaces,
                                            .is_observed = is_observed});
}

Demand Roster::MakeDemand(const Contender& contender) const {
  const auto find_flavor = [this](const Text& name) { return FindFlavor(name); };
  const KueueSettings* known = settings_are_guessed_ ? nullptr : &settings_;
  Demand demand = DemandOf(*contender.workload, *contender.queue, {find_flavor, known, contender.replaces});
  if (known != nullptr) return demand;
  std::erase_if(demand.uncovered, [&](const Text& resource) { return IsExcluded(resource, settings_); });
  if (contender.is_observed && !IsRefusedAsUncovered(*contender.workload, demand.uncovered)) demand.uncovered.clear();
  return demand;
}

const Demand& Roster::DemandFor(const Contender& contender) {
  if (contender.demand != nullptr) return contender.demand->demand;
  const Workload& workload = *contender.workload;
  const bool is_plain = contender.replaces == nullptr && workload.reclaimable.empty() && workload.assignments.empty() &&
                        contender.refusal != Refusal::kInvalid && contender.refusal != Refusal::kTopology;
  const std::size_t hash = HashOfClass(contender);
  for (auto [at, end] = classes_by_hash_.equal_range(hash); is_plain && at != end; ++at) {
    const KnownClass& known = *at->second;
    if (known.shared.demand.queue == contender.queue && known.priority == contender.priority() &&
        std::ranges::equal(known.pod_sets, workload.pod_sets, AsksTheSame) &&
        std::ranges::equal(known.requests, workload.requests, SumsTheSame)) {
      contender.demand = &known.shared;
      return known.shared.demand;
    }
  }
  const KnownClass& made =
      classes_.emplace_back(KnownClass{{class_counts_[contender.queue->id()]++, MakeDemand(contender)},
                                       contender.priority(),
                                       workload.pod_sets,
                                       workload.requests});
  if (is_plain) classes_by_hash_.emplace(hash, &made);
  contender.demand = &made.shared;
  return made.shared.demand;
}

const QuotaGrant& Roster::GrantInStatus(const Contender& contender) {
  QuotaCharge charge;
  charge.reserve(contender.queue->cells().size());
  ForEachCharge(*contender.workload, [&](const Text& flavor, const Text& resource, Amount amount) {
    if (const QuotaCell* cell = contender.queue->FindCell({flavor, resource})) AddTo(charge, *cell, amount);
  });
  return *grants_in_status_.insert({std::move(charge), {}}).first;
}

const QuotaGrant& Roster::GrantFor(const Contender& contender, const Assignment& assignment,
                                   const QuotaCharge& charge) {
  const auto key = std::tie(contender.demand, assignment.counts, assignment.options, charge);
  if (const auto known = grants_.find(key); known != grants_.end()) return known->second;
  return grants_[key] = {charge, GrantsOf(assignment, contender.demand->demand)};
}

}  // namespace runlens
