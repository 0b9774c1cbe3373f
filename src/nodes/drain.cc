#include "nodes/drain.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "inventory/accelerators.h"
#include "kinds/run_kind.h"
#include "nodes/budgets.h"
#include "nodes/fit.h"

namespace runlens {
namespace {

using Fate = DrainEffect::Fate;
using Pods = std::vector<const Pod*>;

struct Outcome {
  Fate fate;
  std::string reason;
};

// What the owner of `pods` does about their eviction. Nothing if it simply makes new ones.
std::optional<Outcome> OwnerFate(const Run& run, const Pods& pods, const Snapshot& snapshot) {
  const Pod& pod = *pods.front();
  const OwnerRef* reference = pod.owner();
  if (reference == nullptr || !reference->is_controller) {
    return Outcome{Fate::kLose, "no controller would recreate its pod; kubectl drain needs --force"};
  }
  const auto after_eviction = KindOf(*reference).after_eviction;
  if (after_eviction == nullptr)
    return Outcome{Fate::kUnknown, fmt::format("what a {} does about an evicted pod is not known", reference->kind)};
  AfterEviction after = after_eviction({run, As<Owner>(snapshot.FindByUid(reference->uid)), pods});
  if (after.outcome == AfterEviction::Outcome::kReplaces) return std::nullopt;
  return Outcome{after.outcome == AfterEviction::Outcome::kFails ? Fate::kFail : Fate::kUnknown,
                 std::move(after.reason)};
}

std::optional<Outcome> WorstOwnerFate(const Tenant& tenant, const Snapshot& snapshot) {
  std::map<Text, Pods> by_owner;
  for (const Pod* pod : tenant.pods) by_owner[pod->owner() == nullptr ? Text() : pod->owner()->uid].push_back(pod);
  std::optional<Outcome> worst;
  for (const auto& [uid, pods] : by_owner) {
    std::optional<Outcome> outcome = OwnerFate(*tenant.run, pods, snapshot);
    if (outcome && (!worst || outcome->fate < worst->fate)) worst = std::move(outcome);
  }
  return worst;
}

std::string DescribeNoPlace(const PodSpec& spec, const NodeRoom& room) {
  const std::vector<const NodeRoom::Entry*> nodes = room.entries();
  const auto suits = [&](const NodeRoom::Entry* entry) { return !UnmetRequirement(spec, *entry->node); };
  const auto admits = [&](const NodeRoom::Entry* e) { return suits(e) && UntoleratedTaints(spec, *e->node).empty(); };
  if (nodes.empty()) return "there is no other node";
  if (std::ranges::none_of(nodes, suits)) return "no other node suits its selector";
  if (std::ranges::none_of(nodes, admits)) return "the other nodes that suit it are tainted or cordoned";
  for (const auto& request : spec.requests) {
    const auto has_it = [&](const NodeRoom::Entry* e) {
      return admits(e) && e->free.Get(request.first) >= request.second;
    };
    if (std::ranges::any_of(nodes, has_it)) continue;
    return fmt::format("no other node has {} {} free", FormatAmount(request.first, request.second), request.first);
  }
  return "no other node has the room";
}

Outcome Replace(const Tenant& tenant, NodeRoom& room) {
  std::int64_t stranded = 0;
  std::string obstacle;
  bool has_claims = false;
  for (const Pod* pod : tenant.pods) {
    has_claims |= !pod->device_claims.empty() || !pod->spec->volume_claims.empty();
    if (room.Place(*pod->spec, 1) == 0 && ++stranded == 1) obstacle = DescribeNoPlace(*pod->spec, room);
  }
  if (stranded > 0) return {Fate::kStrand, fmt::format("{} would wait: {}", Count(stranded, "pod"), obstacle)};
  return {Fate::kMove, fmt::format("{} would start again elsewhere{}", Count(std::ssize(tenant.pods), "pod"),
                                   has_claims ? ", if its volume and device claims can move with it" : "")};
}

Outcome Forecast(const Tenant& tenant, NodeRoom& room, const Snapshot& snapshot) {
  const Run& run = *tenant.run;
  if (tenant.is_stopping()) return {Fate::kWait, "it is stopping, and holds its place until its pods have gone"};
  if (run.system == System::kNomad)
    return {Fate::kUnknown, "Nomad decides: see the job's migrate and reschedule blocks"};
  if (run.is_background) return {Fate::kStay, "a drain does not evict DaemonSet pods or static pods"};
  if (std::optional<Outcome> outcome = WorstOwnerFate(tenant, snapshot)) return *std::move(outcome);
  if (snapshot.WasRead(Kind::kPod)) return Replace(tenant, room);
  return {Fate::kUnknown, "the room on other nodes is not known, because not all pods were read"};
}

}  // namespace

std::vector<DrainEffect> ForecastDrain(const Node& node, const Snapshot& snapshot) {
  std::vector<Tenant> tenants = TenantsOf(node, snapshot);
  std::ranges::sort(tenants, std::greater(), [](const Tenant& tenant) {
    const PodSpec& spec = *tenant.pods.front()->spec;
    return std::tuple(spec.priority, CountGpus(spec.requests), std::string_view(tenant.run->id));
  });
  NodeRoom room(snapshot);
  room.Remove(node.name);
  std::vector<DrainEffect> effects;
  for (Tenant& tenant : tenants) {
    if (!tenant.is_stopping()) std::erase_if(tenant.pods, [](const Pod* pod) { return pod->is_deleting(); });
    Outcome outcome = Forecast(tenant, room, snapshot);
    const auto has_empty_dir = [](const Pod* pod) { return pod->spec->has_empty_dir; };
    const bool loses_data = outcome.fate < Fate::kWait && std::ranges::any_of(tenant.pods, has_empty_dir);
    if (loses_data) outcome.reason += "; its emptyDir data would be lost";
    effects.push_back({.tenant = std::move(tenant),
                       .fate = outcome.fate,
                       .reason = std::move(outcome.reason),
                       .loses_data = loses_data});
  }
  std::ranges::sort(effects, {}, [](const DrainEffect& e) { return std::tie(e.fate, e.tenant.run->id); });
  if (node.system == System::kKubernetes) ApplyBudgets(snapshot, effects);
  return effects;
}

std::vector<std::string_view> DrainFlags(const Node& node, const Snapshot& snapshot) {
  if (node.system != System::kKubernetes) return {};
  std::set<std::string_view> flags;
  for (const Pod* pod : snapshot.PodsOn(node)) {
    // Pods that are stopping count for kubectl, and finished ones do not.
    if (pod->is_finished() || !snapshot.visibility().Sees(*pod) || pod->annotations.Has("kubernetes.io/config.mirror"))
      continue;
    const OwnerRef* owner = pod->owner();
    const bool has_controller = owner != nullptr && owner->is_controller;
    if (has_controller && KindOf(*owner).runs_on_every_node) {
      flags.insert("--ignore-daemonsets");
      continue;
    }
    if (pod->spec->has_empty_dir) flags.insert("--delete-emptydir-data");
    if (!has_controller) flags.insert("--force");
  }
  return {flags.begin(), flags.end()};
}

}  // namespace runlens
