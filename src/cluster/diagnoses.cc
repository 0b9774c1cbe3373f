#include "cluster/diagnoses.h"

#include "diagnose/run_activity.h"
#include "inventory/multikueue.h"

namespace runlens {

void Diagnoses::Store(const Run& run, const FailureKey& key, const Verdict& verdict) {
  const std::scoped_lock lock(mutex_);
  Entry entry{key, verdict.cause};
  // Where the logs do not change the cause, the plain reason is better: it keeps counting restarts.
  if (verdict.cause != key.plain_cause || run.final) entry.reason = verdict.reason;
  if (const Evidence* line = TellingLineOf(verdict)) entry.telling_line = *line;
  entries_.insert_or_assign(RunKeyOf(run), std::move(entry));
}

Verdict Diagnoses::Sharpen(const Run& run, Verdict plain) const {
  const std::scoped_lock lock(mutex_);
  const auto of_copy = TraitsOf(plain.cause).is_vague ? causes_of_copies_.find(RunKeyOf(run)) : causes_of_copies_.end();
  if (const Workload* sent = of_copy == causes_of_copies_.end() ? nullptr : FindDispatched(run)) {
    return Verdict{.cause = of_copy->second,
                   .reason = Say("on worker {}: {}", sent->worker_cluster, CauseInWords(of_copy->second))};
  }
  const auto found = entries_.find(RunKeyOf(run));
  if (found == entries_.end()) return plain;
  const Entry& entry = found->second;
  if (!entry.key.final && entry.key.plain_cause != plain.cause) return plain;
  Verdict sharper = entry.reason.empty() ? std::move(plain) : Verdict{.cause = entry.cause, .reason = entry.reason};
  if (entry.telling_line) sharper.evidence.push_back(*entry.telling_line);
  return sharper;
}

void Diagnoses::Forget(const RunKey& run) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(run);
  causes_of_copies_.erase(run);
}

void Diagnoses::StoreCauseOfCopy(const Run& run, Cause cause) {
  // A run that recovers is never forgotten as a failure.
  constexpr std::size_t kMostCauses = 20'000;
  const std::scoped_lock lock(mutex_);
  if (causes_of_copies_.size() >= kMostCauses) causes_of_copies_.clear();
  causes_of_copies_[RunKeyOf(run)] = cause;
}

bool Diagnoses::StoreActive(const Run& run, const Verdict& verdict, const std::optional<GpuUse>& gpu_use) {
  const std::scoped_lock lock(mutex_);
  ActiveEntry& entry = active_[RunKeyOf(run)];
  const bool had_cause = entry.cause != Cause::kNone;
  with_an_end_.erase({entry.cluster_queue, RunKeyOf(run)});
  entry = {.last_start = LastStartOf(run),
           .cause = verdict.cause,
           .reason = verdict.cause == Cause::kNone ? Phrase() : verdict.reason,
           .progress = verdict.progress,
           .gpu_use = gpu_use,
           .cluster_queue = run.workloads.empty() ? Text() : run.workloads.front()->cluster_queue};
  if (verdict.progress && IsSet(verdict.progress->expected_end))
    with_an_end_.emplace(entry.cluster_queue, RunKeyOf(run));
  return had_cause || verdict.cause != Cause::kNone;
}

const Diagnoses::ActiveEntry* Diagnoses::FindActiveEntry(const Run& run) const {
  const auto found = run.lifecycle == Lifecycle::kActive ? active_.find(RunKeyOf(run)) : active_.end();
  return found == active_.end() || found->second.last_start < LastStartOf(run) ? nullptr : &found->second;
}

std::optional<Verdict> Diagnoses::FindActive(const Run& run) const {
  const std::scoped_lock lock(mutex_);
  const ActiveEntry* entry = FindActiveEntry(run);
  if (entry == nullptr || entry->cause == Cause::kNone) return std::nullopt;
  return Verdict{.cause = entry->cause, .reason = entry->reason};
}

bool Diagnoses::WasChecked(const Run& run) const {
  const std::scoped_lock lock(mutex_);
  return FindActiveEntry(run) != nullptr;
}

std::optional<Progress> Diagnoses::FindProgress(const Run& run) const {
  const std::scoped_lock lock(mutex_);
  const ActiveEntry* entry = FindActiveEntry(run);
  return entry == nullptr ? std::nullopt : entry->progress;
}

bool Diagnoses::KnowsAnEndIn(const Text& cluster_queue) const {
  const std::scoped_lock lock(mutex_);
  const auto first = with_an_end_.lower_bound({cluster_queue, {}});
  return first != with_an_end_.end() && first->first == cluster_queue;
}

std::optional<GpuUse> Diagnoses::FindGpuUse(const Run& run) const {
  const std::scoped_lock lock(mutex_);
  const ActiveEntry* entry = FindActiveEntry(run);
  return entry == nullptr ? std::nullopt : entry->gpu_use;
}

void Diagnoses::ForgetActive(const RunKey& run) {
  const std::scoped_lock lock(mutex_);
  if (const auto gone = active_.extract(run)) with_an_end_.erase({gone.mapped().cluster_queue, run});
}

std::optional<bool> ExitBlames::Find(const Exit& exit) const {
  const std::scoped_lock lock(mutex_);
  const auto found = blames_.find(exit);
  return found == blames_.end() ? std::nullopt : std::optional(found->second);
}

void ExitBlames::Store(const Exit& exit, bool can_be_nodes_fault) {
  constexpr std::size_t kMostBlames = 20'000;
  const std::scoped_lock lock(mutex_);
  if (blames_.size() >= kMostBlames) blames_.clear();
  blames_[exit] = can_be_nodes_fault;
}

}  // namespace runlens
