#include "logs/pod_names.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "base/text/strings.h"
#include "kinds/run_kind.h"
#include "model/openrl.h"

namespace runlens {
namespace {

Time StartOf(const Run& run) {
  Time start = run.created_at;
  for (const RunPod& member : run.pods) {
    // An adopted pod is older than its owner.
    if (IsSet(member.pod->created_at)) start = std::min(start, member.pod->created_at);
  }
  return start;
}

// When its pods fell silent. Not set if they have not, or nothing tells.
Time SilenceOf(const Run& run) {
  if (!run.final || run.root == nullptr) return {};
  Time end = run.completed_at;
  for (const Condition& condition : run.root->conditions) end = std::max(end, condition.changed_at);
  // A failure stops the other pods, which have 30 s by default.
  return IsSet(end) ? end + (run.outcome == Run::Outcome::kSucceeded ? 2s : 35s) : end;
}

// What the names of its pods start with, unless they are cut.
std::vector<std::string_view> StemsOf(const Run& run) {
  std::vector<std::string_view> stems = {run.name};
  if (const auto* root = As<Owner>(run.root.get())) {
    for (const ChildTemplate& child : root->children) {
      if (!child.roles.empty()) stems.push_back(child.name.empty() ? child.generate_name.view() : child.name.view());
    }
  }
  return stems;
}

// An operator of another version can name pods in another way, which those that still exist give away.
bool FitsItsPods(const PodNaming& naming, const Run& run) {
  std::deque<RE2> patterns;
  for (const PodNamePattern& pattern : naming.patterns) patterns.emplace_back(pattern.regex);
  return std::ranges::all_of(run.pods, [&](const RunPod& member) {
    const OwnerRef* owner = member.pod->owner();
    if (owner == nullptr || !Contains(owner->group(), ".")) return true;
    return std::ranges::any_of(patterns, [&](const RE2& re) { return RE2::FullMatch(member.pod->name.str(), re); });
  });
}

}  // namespace

LogSelector SelectorOfRun(const Run& run, const std::vector<RunPtr>& neighbours) {
  LogSelector selector{
      .ns = run.ns.str(), .pods = run.pods, .patterns = NamingOf(run).patterns, .not_before = StartOf(run)};
  if (KindOf(run).wants == RunKind::Wants::kCompletions) selector.job_uid = run.uid.str();
  // Shared workers go on to print for others.
  if (const OpenRlRecord* record = RecordOf(run);
      record != nullptr && !record->claims_workers() && IsSet(run.completed_at)) {
    selector.not_after = run.completed_at + 1min;
  }
  // Later runs, such as a CronJob's next Jobs, share a name that lacks a part of this run's. They can be deleted too.
  const std::string whole_name = QuoteRegex(run.name);
  const Time silence = run.kind == kOpenRlKind ? Time() : SilenceOf(run);
  for (PodNamePattern& pattern : selector.patterns) {
    if (!pattern.regex.starts_with(whole_name)) pattern.until = silence;
  }
  for (const RunPtr& other : neighbours) {
    for (const RunPod& member : other->pods) selector.foreign_pods.push_back(member.pod->name.str());
    const Time since = StartOf(*other);
    const Time until = SilenceOf(*other);
    for (PodNamePattern& pattern : NamingOf(*other).patterns) {
      selector.foreign_patterns.push_back({.regex = std::move(pattern.regex), .since = since, .until = until});
    }
  }
  return selector;
}

bool CanSharePodNames(const Run& a, const Run& b) {
  constexpr std::size_t kNeverCut = 50;
  const std::vector<std::string_view> others = StemsOf(b);
  return std::ranges::any_of(StemsOf(a), [&](std::string_view stem) {
    return std::ranges::any_of(others, [&](std::string_view other) {
      const std::size_t shared = std::min({stem.size(), other.size(), kNeverCut});
      return stem.substr(0, shared) == other.substr(0, shared);
    });
  });
}

NamesKnown NamesKnownOf(const Run& run, bool by_rank) {
  const PodNaming naming = NamingOf(run);
  if (run.kind != kOpenRlKind && !FitsItsPods(naming, run)) return NamesKnown::kSome;
  const bool hides_ranks = by_rank && !std::ranges::all_of(naming.patterns, &PodNamePattern::has_rank);
  return std::max(naming.known, hides_ranks ? NamesKnown::kUsual : NamesKnown::kAll);
}

bool IsOwnPod(const LogSelector& selector, const std::string& name) {
  if (std::ranges::any_of(selector.pods, [&](const RunPod& member) { return member.pod->name == name; })) return true;
  const auto matches = [&](const PodNamePattern& pattern) { return RE2::FullMatch(name, pattern.regex); };
  return std::ranges::any_of(selector.patterns, matches) && std::ranges::count(selector.foreign_pods, name) == 0;
}

std::string RegexOfReadable(const LogSelector& selector) {
  if (!selector.readable) return ".+";
  std::vector<std::string> names;
  for (const std::string& ns : *selector.readable) names.push_back(QuoteRegex(ns));
  return Join(names, "|");
}

}  // namespace runlens
