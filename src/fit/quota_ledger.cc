#include "fit/quota_ledger.h"
#include <algorithm>
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/words.h"
#include "kinds/run_kind.h"

namespace runlens {

namespace {

bool IsBestEffort(const PodSpec& spec) { return spec.requests.Get("cpu") == 0 && spec.requests.Get("memory") == 0; }

bool IsInScope(const Requirement& scope, const ShapedPods& pods) {
  const PodSpec& spec = *pods.real.spec;
  if (scope.key == "PriorityClass") return scope.Accepts(pods.priority_class.empty() ? nullptr : &pods.priority_class);
  if (scope.key == "Terminating" || scope.key == "NotTerminating")
    return spec.deadline_seconds.has_value() == (scope.key == "Terminating");
  if (scope.key == "BestEffort" || scope.key == "NotBestEffort")
    return IsBestEffort(spec) == (scope.key == "BestEffort");
  return false;
}

bool Counts(const NamespaceQuota& quota, const ShapedPods& pods) {
  return std::ranges::all_of(quota.scopes, [&](const Requirement& scope) { return IsInScope(scope, pods); });
}

bool CountsPods(std::string_view key) { return key == "pods" || key == "count/pods"; }

// What one pod adds under a quota's `key`.
Amount UseOf(std::string_view key, const ShapedPods& pods) {
  if (CountsPods(key)) return 1;
  const std::string_view resource = ResourceOfQuotaKey(key);
  // A device counts only as "requests.<name>".
  if (Contains(resource, "/") && !key.starts_with("requests.")) return 0;
  return key.starts_with("limits.") ? pods.limits.Get(resource) : pods.real.spec->requests.Get(resource);
}

Resources UseOfPod(const NamespaceQuota& quota, const Pod& pod, const Text& priority_class) {
  const ShapedPods shaped{
      .real = {.spec = pod.spec}, .limits = LimitsOfPod(pod.spec->containers), .priority_class = priority_class};
  Resources use;
  if (pod.is_finished() || !Counts(quota, shaped)) return use;
  for (const auto& [key, hard] : quota.hard) use[key] = UseOf(key, shaped);
  return use;
}

// A quota on CPU or memory refuses a container that does not state its own.
const Container* FindSilentContainer(std::string_view key, const ShapedPods& pods) {
  const std::string_view resource = ResourceOfQuotaKey(key);
  if ((resource != "cpu" && resource != "memory") || pods.has_own_resources) return nullptr;
  const auto found = std::ranges::find_if(pods.real.spec->containers, [&](const Container& container) {
    return !(key.starts_with("limits.") ? container.limits : container.requests).Has(resource);
  });
  return found == pods.real.spec->containers.end() ? nullptr : &*found;
}

std::string KeyOfCount(const RunManifest& manifest) {
  return fmt::format("count/{}.{}", KindOf(manifest.group, manifest.type).plural, manifest.group);
}

Obstacle ShortOfQuota(const NamespaceQuota& quota, const Text& key, Amount need, Amount used) {
  const std::string_view resource = CountsPods(key) ? "pods" : ResourceOfQuotaKey(key);
  const Amount hard = quota.hard.Get(key);
  const Phrase needs =
      Say("it needs {}{}", AmountInWords(resource, need), key.view().starts_with("limits.") ? " in limits" : "");
  if (need > hard) {
    return {FitOutcome::kNever,
            Cause::kResourceQuotaExceeded,
            Say("{}, and ResourceQuota {} allows {}", needs, quota.name, FormatAmount(resource, hard)),
            {},
            resource};
  }
  return {FitOutcome::kWaits,
          Cause::kResourceQuotaExceeded,
          Say("{}, and ResourceQuota {} has {} of {} left", needs, quota.name,
              FormatAmount(resource, std::max<Amount>(hard - used, 0)), FormatAmount(resource, hard)),
          {},
          resource};
}

}  // namespace

Resources& QuotaLedger::UsedOf(const NamespaceQuota& quota) {
  const auto [entry, is_new] = used_.try_emplace(&quota);
  Resources& used = entry->second;
  if (!is_new) return used;
  // One that is brought has no status, though what it replaces may have.
  const Snapshot& snapshot = destination_->snapshot();
  if (const auto* stored = snapshot.Find<NamespaceQuota>(quota.ns, quota.name)) used = stored->used;
  Resources counted;
  if (std::ranges::any_of(quota.hard, [&](const Resources::Entry& hard) { return !used.Has(hard.first); })) {
    snapshot.ForEachObject(Kind::kPod, [&](const Object& pod) {
      if (pod.ns == quota.ns) AddResources(counted, UseOfPod(quota, *As<Pod>(&pod), {}));
    });
  }
  used.AddMissing(counted);
  return used;
}

void QuotaLedger::Release(std::span<const Workload* const> victims) {
  for (const Workload* victim : victims) {
    const RunPtr run = destination_->snapshot().RunOf(*victim);
    if (run == nullptr) continue;
    const std::size_t share = run->pods.size() / std::max<std::size_t>(run->workloads.size(), 1);
    for (const NamespaceQuota* quota : destination_->AllIn<NamespaceQuota>(victim->ns)) {
      for (const RunPod& member : std::span(run->pods).first(share))
        AddResources(UsedOf(*quota), UseOfPod(*quota, *member.pod, victim->priority_class), -1);
    }
  }
}

std::optional<Obstacle> QuotaLedger::Charge(const RunManifest& manifest, std::span<const ShapedPods> sets,
                                            bool gets_pods) {
  Assessment found;
  std::map<const NamespaceQuota*, Resources> needs;
  for (const NamespaceQuota* quota : destination_->AllIn<NamespaceQuota>(manifest.ns)) {
    for (const auto& [key, hard] : quota->hard) {
      Amount& need = needs[quota][key] = key == KeyOfCount(manifest) ? 1 : 0;
      for (const ShapedPods& pods : sets) {
        if (pods.real.count == 0 || !Counts(*quota, pods)) continue;
        need = SaturatingAdd(need, SaturatingMultiply(UseOf(key, pods), Amount{pods.real.count} * manifest.workloads));
        if (const Container* silent = FindSilentContainer(key, pods)) {
          return Obstacle{
              FitOutcome::kNever, Cause::kResourceQuotaExceeded,
              Say("ResourceQuota {} counts {}, which container {} does not set", quota->name, key, silent->name)};
        }
      }
      const Amount used = gets_pods ? UsedOf(*quota).Get(key) : 0;
      if (need > 0 && SaturatingAdd(used, need) > hard) found.Meet(ShortOfQuota(*quota, key, need, used));
    }
  }
  if (found.obstacle || !gets_pods) return found.obstacle;
  for (const auto& [quota, need] : needs) AddResources(UsedOf(*quota), need);
  return std::nullopt;
}

}  // namespace runlens
