#include "background/failure_counts.h"

#include <set>

#include "metrics/prometheus_writer.h"

namespace runlens {
namespace {

// Each namespace costs a series for each cause, so past this many only those in use get theirs in advance.
constexpr std::size_t kMostIdleNamespaces = 200;
constexpr Duration kKeptAfterLastUse = 24h;

std::set<Text> NamespacesThatMayFail(const Snapshot& snapshot) {
  std::set<Text> names;
  snapshot.ForEachObject(Kind::kNamespace, [&](const Object& ns) { names.insert(ns.name); });
  if (names.size() > kMostIdleNamespaces) names.clear();
  snapshot.ForEachObject(Kind::kLocalQueue, [&](const Object& queue) { names.insert(queue.ns); });
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (!run->is_background) names.insert(run->ns);
    return true;
  });
  return names;
}

}  // namespace

void FailureCounts::Add(const Text& ns, Cause cause, Time now) {
  const std::scoped_lock lock(mutex_);
  ++namespaces_[ns].by_cause[cause == Cause::kNone ? Cause::kUnknown : cause];
  namespaces_[ns].seen_at = now;
}

void FailureCounts::Write(const Snapshot& snapshot, PrometheusWriter& out) {
  const std::set<Text> names = NamespacesThatMayFail(snapshot);
  const std::scoped_lock lock(mutex_);
  for (const Text& name : names) namespaces_[name].seen_at = snapshot.now();
  std::erase_if(namespaces_,
                [&](const auto& entry) { return snapshot.now() - entry.second.seen_at > kKeptAfterLastUse; });
  for (auto& [name, counts] : namespaces_) {
    for (auto code = static_cast<int>(Cause::kImagePullFailed); code <= static_cast<int>(Cause::kUnknown); ++code) {
      counts.by_cause.try_emplace(static_cast<Cause>(code));
    }
    for (const auto& [cause, count] : counts.by_cause) {
      out.Add("runlens_run_failures_total", {name, CauseCode(cause)}, static_cast<double>(count));
    }
  }
}

}  // namespace runlens
