#include "cluster/diagnoses.h"

namespace runlens {

void Diagnoses::Store(const Run& run, const FailureKey& key, const Verdict& verdict) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(RunKeyOf(run));
  // Where the logs add nothing, the plain reason is better: it keeps counting restarts.
  if (verdict.cause != key.plain_cause || run.final)
    entries_.emplace(RunKeyOf(run), Entry{key, verdict.cause, verdict.reason});
}

std::optional<Verdict> Diagnoses::Find(const Run& run, Cause plain_cause) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(RunKeyOf(run));
  if (found == entries_.end()) return std::nullopt;
  if (const FailureKey& key = found->second.key; !key.final && key.plain_cause != plain_cause) return std::nullopt;
  return Verdict{.cause = found->second.cause, .reason = found->second.reason};
}

void Diagnoses::Forget(const RunKey& run) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(run);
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
