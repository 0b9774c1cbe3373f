#include "diagnose/multikueue/workers.h"

#include <algorithm>

#include "base/text/strings.h"
#include "diagnose/restricted.h"
#include "diagnose/words.h"
#include "inventory/multikueue.h"

namespace runlens {
namespace {

constexpr std::string_view kMissingWorkers = "Missing clusters: [";
constexpr std::string_view kInactiveWorkers = "Inactive clusters: [";

// The check's message lists them, so a list of runs needs no other kind read.
std::vector<std::string_view> WorkersListedAs(std::string_view heading, const AdmissionCheck* check) {
  const Condition* active = check == nullptr ? nullptr : check->FindCondition("Active");
  return active == nullptr ? std::vector<std::string_view>() : Split(Before(After(active->message, heading), "]"), ' ');
}

}  // namespace

const AdmissionCheck* FindMultiKueueCheck(const Text& name, const Snapshot& snapshot) {
  const auto* check = snapshot.Find<AdmissionCheck>({}, name);
  return check != nullptr && check->controller == kMultiKueueController ? check : nullptr;
}

const CheckState* FindMultiKueueState(const Workload& workload, const Snapshot& snapshot) {
  const CheckState* unread = nullptr;
  for (const CheckState& state : workload.checks) {
    if (FindMultiKueueCheck(state.name, snapshot) != nullptr) return &state;
    if (state.state != "Ready" && snapshot.Find<AdmissionCheck>({}, state.name) == nullptr) unread = &state;
  }
  // Workers are nominated only once every other check has passed.
  return workload.nominated_workers.empty() ? nullptr : unread;
}

Worker FindWorker(const Text& name, const AdmissionCheck* check, const Snapshot& snapshot) {
  using enum Worker::State;
  if (const auto* cluster = snapshot.Find<MultiKueueCluster>({}, name)) {
    const Condition* active = cluster->FindCondition("Active");
    if (active != nullptr) return {name, active->is_true() ? kUsable : kInactive, active};
  }
  if (std::ranges::count(WorkersListedAs(kMissingWorkers, check), name.view()) > 0) return {name, kMissing};
  return {name, std::ranges::count(WorkersListedAs(kInactiveWorkers, check), name.view()) > 0 ? kInactive : kUsable};
}

std::vector<Worker> WorkersOf(const AdmissionCheck& check, const Snapshot& snapshot) {
  std::vector<Worker> workers;
  if (const auto* config = snapshot.Find<MultiKueueConfig>({}, check.parameters)) {
    for (const Text& name : config->workers) workers.push_back(FindWorker(name, &check, snapshot));
    return workers;
  }
  for (const std::string_view heading : {kMissingWorkers, kInactiveWorkers}) {
    for (const std::string_view name : WorkersListedAs(heading, &check))
      workers.push_back(FindWorker(Text(name), &check, snapshot));
  }
  return workers;
}

Evidence EvidenceOf(const Worker& unusable, const Snapshot& snapshot) {
  Phrase text = Say("{} {}", unusable.name,
                    unusable.state == Worker::State::kMissing ? "has no MultiKueueCluster" : "is inactive");
  if (const Condition* active = unusable.active) {
    text += Since(active->changed_at, snapshot);
    text += AboutQuota(fmt::format(": {}: {}", active->reason, Cite(active->message)));
  }
  return {Evidence::kWorkload, "Worker", std::move(text)};
}

}  // namespace runlens
