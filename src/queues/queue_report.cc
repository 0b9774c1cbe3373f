#include "queues/queue_report.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "inventory/accelerators.h"
#include "inventory/waiting_since.h"

namespace runlens {
namespace {

Time Earlier(Time a, Time b) { return IsSet(a) && IsSet(b) ? std::min(a, b) : std::max(a, b); }

void SetState(const Object& queue, const QueueState& state, QueueReport& report) {
  const Condition* active = queue.FindCondition("Active");
  if (state.is_stopped()) {
    report.state = state.stop_policy == "HoldAndDrain" ? "draining" : "stopped";
  } else if (active == nullptr) {
    report.state = "unknown";
  } else {
    report.state = active->is_true() ? "active" : "inactive";
  }
  if (active != nullptr && !active->is_true()) report.message = active->message;
}

QueueLoad LoadInStatus(const QueueState& state) {
  return {state.admitted, std::max<std::int64_t>(std::int64_t{state.reserving} - state.admitted, 0), state.pending};
}

void AddPending(const LocalQueue& queue, const Snapshot& snapshot, QueueLoad& load) {
  for (const QueueEntry& entry : snapshot.PendingIn(queue.ns, queue.name)) {
    ++load.pending;
    load.oldest_wait = Earlier(load.oldest_wait, WaitingSince(*entry.workload));
  }
}

void AddReserved(const Workload& workload, QueueLoad& load) {
  ++load.reserved;
  load.oldest_wait = Earlier(load.oldest_wait, WaitingSince(workload));
}

QueueLoad LoadOf(const ClusterQueue& queue, const Snapshot& snapshot, QueueOrder& order) {
  if (!order.SeesAllOf(queue.name)) return LoadInStatus(queue.state);
  QueueLoad load{.running = std::ssize(snapshot.AdmittedByClusterQueue(queue.name))};
  for (const QueueEntry& holder : snapshot.QuotaHolders(queue.name)) {
    if (!holder.workload->is_admitted()) AddReserved(*holder.workload, load);
  }
  for (const LocalQueue* local : order.LocalQueuesOf(queue.name)) AddPending(*local, snapshot, load);
  return load;
}

void PutAcceleratorsFirst(std::vector<QuotaReport>& quotas) {
  std::ranges::stable_partition(quotas, [](const QuotaReport& quota) { return IsAccelerator(quota.of.resource); });
}

Amount IdleAndLendable(const QuotaNode& node, const FlavorResource& of) {
  const Amount idle = std::max<Amount>(SaturatingAdd(At(node.subtree(), of), -node.Used(of)), 0);
  return std::clamp<Amount>(node.QuotaOf(of).lending_limit.value_or(idle), 0, idle);
}

// What each member of `cohort` lends. The cohort's own quota, and what it borrows, are used up first.
std::vector<QuotaAmounts> ShareOutLoans(const QuotaNode& cohort, const QuotaAmounts& lent_by_cohort) {
  std::vector<QuotaAmounts> loans(cohort.children().size());
  // A cohort can have a flavor for each member, so each is looked for only where it is.
  std::map<FlavorResource, Amount> borrowed;
  std::map<FlavorResource, std::vector<std::size_t>> owners;
  for (std::size_t i = 0; i < loans.size(); ++i) {
    const QuotaNode& member = *cohort.children()[i];
    for (const auto& [of, unused] : member.cells()) borrowed[of] = SaturatingAdd(borrowed[of], member.Borrowed(of));
    for (const auto& [of, unused] : member.subtree()) owners[of].push_back(i);
  }
  for (const auto& [of, members] : owners) {
    Amount taken = SaturatingAdd(At(lent_by_cohort, of), borrowed[of]);
    Amount idle = 0;
    for (const std::size_t i : members) idle = SaturatingAdd(idle, IdleAndLendable(*cohort.children()[i], of));
    taken = std::min(SaturatingAdd(taken, -SaturatingAdd(cohort.QuotaOf(of).nominal, cohort.Borrowed(of))), idle);
    // Each share comes out of what is left, so that the rounded shares still add up.
    for (const std::size_t i : members) {
      if (taken <= 0 || idle <= 0) break;
      const Amount its_idle = std::min(IdleAndLendable(*cohort.children()[i], of), idle);
      const auto share = static_cast<Amount>(static_cast<__int128_t>(taken) * its_idle / idle);
      loans[i][of] = share;
      taken -= share;
      idle -= its_idle;
    }
  }
  return loans;
}

std::vector<QuotaReport> OwnQuotas(const QuotaNode& node, const QuotaAmounts& lent, bool admits) {
  std::set<FlavorResource> all;
  for (const auto& [of, unused] : node.subtree()) all.insert(of);
  if (node.queue() != nullptr) {
    // A flavor that was taken out of the queue can still be in use.
    for (const FlavorUsage& flavor : node.queue()->state.reservation) {
      for (const auto& [resource, amount] : flavor.total) all.insert({flavor.flavor, resource});
    }
  }
  std::vector<QuotaReport> quotas;
  for (const FlavorResource& of : all) {
    const ResourceQuota& quota = node.QuotaOf(of);
    quotas.push_back({of, quota.nominal, node.queue() == nullptr ? 0 : node.Used(of), node.Borrowed(of), At(lent, of),
                      admits ? node.Available(of) : 0, quota.borrowing_limit, quota.lending_limit});
  }
  PutAcceleratorsFirst(quotas);
  return quotas;
}

// OwnQuotas gives them in this order.
std::pair<bool, FlavorResource> PlaceOfQuota(const QuotaReport& quota) {
  return {!IsAccelerator(quota.of.resource), quota.of};
}

void AddMember(const QueueReport& member, QueueReport& cohort) {
  cohort.load.running += member.load.running;
  cohort.load.reserved += member.load.reserved;
  cohort.load.pending += member.load.pending;
  cohort.load.oldest_wait = Earlier(cohort.load.oldest_wait, member.load.oldest_wait);
  for (const QuotaReport& quota : member.quotas) {
    const auto total = std::ranges::lower_bound(cohort.quotas, PlaceOfQuota(quota), {}, PlaceOfQuota);
    if (total == cohort.quotas.end() || total->of != quota.of) continue;
    total->nominal = SaturatingAdd(total->nominal, quota.nominal);
    total->used = SaturatingAdd(total->used, quota.used);
  }
}

void AddTree(const QuotaNode& node, const QuotaAmounts& lent, const Snapshot& snapshot, QueueOrder& order,
             std::vector<QueueReport>& reports) {
  QueueReport report{.name = node.name(), .parent = node.parent() == nullptr ? Text() : node.parent()->name()};
  if (const ClusterQueue* queue = node.queue()) {
    SetState(*queue, queue->state, report);
    report.strategy = queue->strategy.empty() ? Text("BestEffortFIFO") : queue->strategy;
    report.load = LoadOf(*queue, snapshot, order);
  }
  report.quotas = OwnQuotas(node, lent, report.is_cohort() || report.state == "active" || report.state == "unknown");
  const std::size_t place = reports.size();
  reports.push_back(std::move(report));
  const std::vector<QuotaAmounts> loans = ShareOutLoans(node, lent);
  for (std::size_t i = 0; i < loans.size(); ++i) {
    const std::size_t member = reports.size();
    AddTree(*node.children()[i], loans[i], snapshot, order, reports);
    AddMember(reports[member], reports[place]);
  }
}

}  // namespace

std::vector<QueueReport> ReportTree(const QuotaNode& root, const Snapshot& snapshot, QueueOrder& order) {
  std::vector<QueueReport> reports;
  AddTree(root, {}, snapshot, order, reports);
  return reports;
}

QueueReport ReportLocalQueue(const LocalQueue& queue, const Snapshot& snapshot, QueueOrder& order) {
  QueueReport report{.ns = queue.ns, .name = queue.name, .parent = queue.cluster_queue};
  SetState(queue, queue.state, report);
  report.load = LoadInStatus(queue.state);
  if (snapshot.WasRead(Kind::kWorkload, queue.ns)) {
    report.load.running = std::ssize(snapshot.AdmittedByLocalQueue(queue.ns, queue.name));
    report.load.pending = 0;
    AddPending(queue, snapshot, report.load);
    report.load.reserved = 0;
    for (const Workload* workload : order.ReservedIn(queue)) AddReserved(*workload, report.load);
  }
  for (const FlavorUsage& flavor : queue.state.reservation) {
    for (const auto& [resource, amount] : flavor.total) {
      report.quotas.push_back({.of = {flavor.flavor, resource}, .used = amount});
    }
  }
  PutAcceleratorsFirst(report.quotas);
  return report;
}

}  // namespace runlens
