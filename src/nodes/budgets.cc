#include "nodes/budgets.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/disruption_budget.h"

namespace runlens {
namespace {

// Applies the eviction API's rules. A budget can cover the pods of several runs.
class Budgets {
 public:
  explicit Budgets(const Snapshot& snapshot) : all_(snapshot.All<DisruptionBudget>()) {}

  // Call it for the worst fates first: a pod that is not replaced uses up its share of a budget for good.
  void Evict(DrainEffect& effect) {
    std::set<std::string> blocking;
    std::set<std::string> slowing;
    for (const Pod* pod : effect.tenant.pods) {
      if (pod->phase == Pod::Phase::kPending || pod->is_deleting()) continue;
      const std::vector<const DisruptionBudget*> budgets = Covering(*pod);
      for (const DisruptionBudget* budget : budgets) {
        const std::string name = fmt::format("{}/{}", budget->ns, budget->name);
        if (budgets.size() == 1 && IsExempt(*pod, *budget)) continue;
        Use& use = uses_[budget];
        // The API refuses to evict a pod that two budgets cover.
        if (budgets.size() > 1 || use.for_good >= budget->allowed) {
          blocking.insert(name);
          continue;
        }
        if (++use.in_all > budget->allowed) slowing.insert(name);
        if (effect.fate < DrainEffect::Fate::kUnknown) ++use.for_good;
      }
    }
    effect.blocked_by.assign(blocking.begin(), blocking.end());
    std::ranges::set_difference(slowing, blocking, std::back_inserter(effect.slowed_by));
  }

 private:
  struct Use {
    std::int32_t in_all = 0;
    std::int32_t for_good = 0;
  };

  static bool IsExempt(const Pod& pod, const DisruptionBudget& budget) {
    const bool is_met = budget.wanted_healthy > 0 && budget.healthy >= budget.wanted_healthy;
    return !pod.is_ready() && (budget.unhealthy_policy == "AlwaysAllow" || is_met);
  }

  std::vector<const DisruptionBudget*> Covering(const Pod& pod) const {
    std::vector<const DisruptionBudget*> covering;
    std::ranges::copy_if(all_, std::back_inserter(covering), [&](const DisruptionBudget* budget) {
      return budget->ns == pod.ns && budget->selector && budget->selector->Matches(pod.labels);
    });
    return covering;
  }

  std::vector<const DisruptionBudget*> all_;
  std::map<const DisruptionBudget*, Use> uses_;
};

}  // namespace

void ApplyBudgets(const Snapshot& snapshot, std::span<DrainEffect> effects) {
  Budgets budgets(snapshot);
  for (DrainEffect& effect : effects) {
    if (effect.fate != DrainEffect::Fate::kStay) budgets.Evict(effect);
  }
}

}  // namespace runlens
