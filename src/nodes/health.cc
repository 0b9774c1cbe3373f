#include "nodes/health.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text/strings.h"
#include "inventory/pod_health.h"

namespace runlens {
namespace {

constexpr Duration kRemembered = 24h;
constexpr std::string_view kHarmlessConditions[] = {"EtcdIsVoter", "SysctlChanged", "Swap"};
constexpr std::string_view kHealthWords[] = {"health", "check", "burn-in", "burnin", "diag", "nccl"};
constexpr std::string_view kFailureWords[] = {"fail", "crash", "error", "unhealthy", "timeout", "degraded"};

bool IsGoodWhenTrue(std::string_view type) {
  return (type.ends_with("Ready") || type.ends_with("Healthy")) && !Contains(type, "Not");
}

bool FailedByItself(const RunPod& member) {
  const Condition* disruption = member.pod->TrueCondition("DisruptionTarget");
  if (member.pod->is_deleting() || (disruption != nullptr && disruption->reason != "TerminationByKubelet"))
    return false;
  return member.health == PodHealth::kFailed || member.health == PodHealth::kCrashing;
}

Time FailedAt(const Pod& pod) {
  Time at;
  for (const ContainerStatus& status : pod.statuses) {
    const ContainerState* exit = LastExit(status);
    if (exit != nullptr && exit->exit_code != 0) at = std::max(at, exit->finished_at);
  }
  return IsSet(at) ? at : std::max(pod.started_at, pod.created_at);
}

}  // namespace

bool IsProblem(const Condition& condition) {
  if (std::ranges::count(kHarmlessConditions, condition.type.view()) > 0) return false;
  return condition.is_true() != IsGoodWhenTrue(condition.type);
}

std::string ProblemName(const Condition& condition) {
  return condition.is_true() ? condition.type.str() : fmt::format("{}={}", condition.type, condition.status);
}

bool IsHealthLabel(std::string_view key) {
  return std::ranges::any_of(kHealthWords, [&](std::string_view word) { return Contains(key, word); });
}

bool IsFailedResult(std::string_view value) {
  return std::ranges::any_of(kFailureWords, [&](std::string_view word) { return ContainsIgnoringCase(value, word); });
}

bool Tenant::is_stopping() const { return std::ranges::all_of(pods, &Pod::is_deleting); }

std::vector<Tenant> TenantsOf(const Node& node, const Snapshot& snapshot) {
  // The pods of a deleted run can still be stopping when a new run has taken its name.
  std::map<std::pair<std::string_view, std::string_view>, Tenant> by_id_and_uid;
  for (const Pod* pod : snapshot.PodsOn(node)) {
    if (!pod->holds_resources()) continue;
    for (const RunPtr& run : snapshot.RunsOf(*pod))
      by_id_and_uid.try_emplace({run->id, run->uid.view()}, Tenant{run, {}}).first->second.pods.push_back(pod);
  }
  std::vector<Tenant> tenants;
  for (auto& [key, tenant] : by_id_and_uid) {
    std::ranges::sort(tenant.pods, {}, &Pod::name);
    tenants.push_back(std::move(tenant));
  }
  return tenants;
}

std::vector<const RunPod*> FirstToFail(const Run& run, Time now) {
  std::vector<const RunPod*> first;
  Time earliest = Time::max();
  for (const RunPod& member : run.pods) {
    if (!FailedByItself(member)) continue;
    const Time at = FailedAt(*member.pod);
    if (at > earliest || (IsSet(at) && now - at > kRemembered)) continue;
    if (at < earliest) first.clear();
    earliest = at;
    first.push_back(&member);
  }
  return first;
}

}  // namespace runlens
