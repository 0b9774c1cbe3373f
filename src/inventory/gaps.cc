#include "inventory/gaps.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

constexpr std::size_t kMostSkippedLines = 5;
constexpr std::string_view kLacksNodes =
    "the input lacks some of the nodes that its pods are on, so their health and their GPUs are unknown";

bool IsRead(const Coverage& coverage, Freshness freshness) {
  using State = Coverage::State;
  const bool is_doubtful =
      coverage.state == State::kStale || (coverage.may_be_partial && coverage.collection.ns.empty());
  return coverage.state != State::kUnread && (!is_doubtful || freshness == Freshness::kAny);
}

bool CoversResource(std::span<const Coverage> coverage, const Collection& of, std::string_view ns,
                    Freshness freshness) {
  return std::ranges::any_of(coverage, [&](const Coverage& c) {
    const Collection& read = c.collection;
    return read.kind == of.kind && read.system == of.system && read.resource == of.resource &&
           (read.ns.empty() || read.ns == ns) && IsRead(c, freshness);
  });
}

// " outside namespace a" when that was read in its place, " in namespace a" when that is all that was asked for.
std::string Extent(std::span<const Coverage> coverage, const Collection& missing) {
  if (!missing.ns.empty()) return " in namespace " + missing.ns;
  for (const Coverage& other : coverage) {
    const Collection& read = other.collection;
    if (read.resource == missing.resource && !read.ns.empty() && IsRead(other, Freshness::kAny)) {
      return " outside namespace " + read.ns;
    }
  }
  return "";
}

// Its line has the form "Pod namespace/name: what is odd".
bool ShowsSkipped(std::string_view line, const Collection& of, const Visibility& visibility) {
  if (visibility.Sees(of.kind, of.system, of.ns)) return true;
  const std::string_view name = After(Before(line, ": "), " ");
  return Contains(name, "/") && visibility.Sees(of.kind, of.system, Before(name, "/"));
}

void AddSkipped(const Coverage& c, std::vector<std::string>& skipped) {
  for (const std::string& line : c.skipped) {
    if (std::ranges::count(skipped, line) == 0) skipped.push_back(line);
  }
  if (c.may_be_partial && c.collection.kind == Kind::kNode) skipped.emplace_back(kLacksNodes);
}

struct Gap {
  std::vector<std::string> resources;
  Time since;
  bool is_forbidden = false;
};

// Rights in one namespace forbid dozens of kinds, so of many, only those that users know are named.
std::string NameForbidden(const std::vector<std::string>& resources) {
  constexpr std::size_t kMostInFull = 2;
  constexpr std::string_view kKnown[] = {"pods", "nodes", "clusterqueues.kueue.x-k8s.io", "localqueues.kueue.x-k8s.io",
                                         "workloads.kueue.x-k8s.io"};
  if (resources.size() <= kMostInFull) return ListInWords(resources);
  std::vector<std::string> names;
  for (const std::string_view known : kKnown) {
    if (std::ranges::count(resources, known) > 0) names.emplace_back(Before(known, "."));
  }
  if (names.empty()) return ListInWords(resources, kMostInFull + 1);
  if (const std::int64_t others = std::ssize(resources) - std::ssize(names); others > 0)
    names.push_back(Count(others, "other kind"));
  return ListInWords(names, names.size());
}

}  // namespace

bool Covers(std::span<const Coverage> coverage, const Collection& wanted, Freshness freshness) {
  if (!wanted.resource.empty()) return CoversResource(coverage, wanted, wanted.ns, freshness);
  bool any = false;
  for (const Coverage& c : coverage) {
    if (c.collection.kind != wanted.kind || c.collection.system != wanted.system) continue;
    if (!CoversResource(coverage, c.collection, wanted.ns, freshness)) return false;
    any = true;
  }
  return any;
}

std::vector<Coverage> NarrowCoverage(std::span<const Coverage> coverage, const Visibility& visibility) {
  std::vector<Coverage> narrowed;
  for (const Coverage& c : coverage) {
    const Collection& of = c.collection;
    if (!of.ns.empty() && !visibility.Sees(of.kind, of.system, of.ns)) continue;
    std::vector<std::string>& skipped = narrowed.emplace_back(c).skipped;
    const std::size_t hidden =
        std::erase_if(skipped, [&](const std::string& line) { return !ShowsSkipped(line, of, visibility); });
    // Such a record names no namespace, so it may be the caller's.
    if (hidden > 0 && of.system == System::kOpenRl) skipped.emplace_back("some of OpenRL's records are unreadable");
  }
  return narrowed;
}

std::vector<std::string> DescribeGaps(std::span<const Coverage> coverage, std::span<const Kind> kinds,
                                      const Scope& scope, Time now) {
  std::map<std::tuple<bool, std::string, std::string>, Gap> gaps;  // Stale ones first; then by extent and cause.
  std::vector<std::string> skipped;
  for (const Coverage& c : coverage) {
    const Collection& collection = c.collection;
    if (std::ranges::count(kinds, collection.kind) == 0) continue;
    const std::string_view ns = scope.NamespaceIn(collection.system);
    if (!ns.empty() && !collection.ns.empty() && collection.ns != ns) continue;
    AddSkipped(c, skipped);
    const bool is_unread = c.state == Coverage::State::kUnread;
    const std::string_view asked = collection.ns.empty() ? ns : std::string_view(collection.ns);
    if (c.error.message.empty() || CoversResource(coverage, collection, asked, Freshness::kCurrent)) continue;
    // The wider failure already says it.
    if (is_unread && !collection.ns.empty() && std::ranges::any_of(coverage, [&](const Coverage& wide) {
          return wide.collection.resource == collection.resource && wide.collection.ns.empty() &&
                 wide.error.message == c.error.message;
        })) {
      continue;
    }
    Gap& gap = gaps[{is_unread, is_unread ? Extent(coverage, collection) : "", c.error.message}];
    gap.resources.push_back(collection.resource);
    gap.is_forbidden = is_unread && c.error.code == Code::kForbidden;
    gap.since = IsSet(gap.since) ? std::min(gap.since, c.since) : c.since;
  }
  std::vector<std::string> lines;
  std::map<std::string, std::vector<std::string>> forbidden;  // By cause. Each gets one line, whatever its extents.
  for (const auto& [key, gap] : gaps) {
    const auto& [is_unread, extent, cause] = key;
    if (gap.is_forbidden) {
      forbidden[cause].push_back(NameForbidden(gap.resources) + extent);
      continue;
    }
    const std::string resources = ListInWords(gap.resources, 6);
    const std::string age = IsSet(gap.since) ? FormatAge(now - gap.since) : "an unknown time";
    lines.push_back(is_unread ? fmt::format("could not read {}{}: {}", resources, extent, cause)
                              : fmt::format("stale for {}: {}: {}", age, resources, cause));
  }
  for (const auto& [cause, parts] : forbidden)
    lines.push_back(fmt::format("could not read {}: {}", Join(parts, "; nor "), cause));
  if (skipped.size() > kMostSkippedLines) {
    const std::size_t more = skipped.size() - kMostSkippedLines;
    skipped.resize(kMostSkippedLines);
    skipped.push_back(fmt::format("{} more could not be read", more));
  }
  lines.insert(lines.end(), skipped.begin(), skipped.end());
  return lines;
}

}  // namespace runlens
