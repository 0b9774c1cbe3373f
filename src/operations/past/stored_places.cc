#include "operations/past/stored_places.h"

#include <algorithm>

#include "base/wording.h"
#include "history/periods.h"
#include "history/tags.h"
#include "operations/cluster.h"

namespace runlens {
namespace {

void KeepThoseOfScope(std::vector<WatchPeriod>& watches, const Scope& scope, const Cluster& cluster) {
  std::erase_if(watches,
                [&](const WatchPeriod& watch) { return !watch.ns.empty() && !scope.Contains(watch.system, watch.ns); });
  // A system that is no longer read would be one endless gap.
  const auto is_read = [&](const WatchPeriod& watch) {
    return std::ranges::count(cluster.sources(), watch.system, &Source::system) > 0;
  };
  if (std::ranges::any_of(watches, is_read)) std::erase_if(watches, std::not_fn(is_read));
}

}  // namespace

Result<void> NarrowToVisible(Database& database, const Scope& scope, const Sight& sight, HistoryQuery& query) {
  const auto stored = LoadNamespaces(database);
  RETURN_IF_ERROR(stored);
  std::vector<std::string> tags;
  for (const auto& [system, ns] : *stored) {
    if (scope.Contains(system, ns) && sight.SeesRuns(system, ns)) tags.push_back(NamespaceTag(system, ns));
  }
  // Another namespace can be stored before the last page is read.
  if (tags.size() < stored->size() || !sight.SeesAllRuns()) query.tags.push_back(std::move(tags));
  return {};
}

Result<void> NoteUnrecordedNames(Database& database, const Request& request, std::vector<std::string>& errors) {
  const auto stored = LoadNamespaces(database);
  RETURN_IF_ERROR(stored);
  std::vector<std::string_view> visible;
  for (const auto& [system, ns] : *stored) {
    if (request.sight.SeesRuns(system, ns)) visible.push_back(ns);
  }
  if (const std::string_view ns = request.arguments.Get("namespace");
      !ns.empty() && std::ranges::count(visible, ns) == 0)
    errors.push_back(fmt::format("no recorded run has the namespace \"{}\"{}", ns, DidYouMean(ns, visible)));
  for (const std::string_view kind : {"name", "queue", "node"}) {
    for (const std::string_view name : request.arguments.GetAll(kind)) {
      HistoryQuery query{.tags = {{MakeTag(kind, name)}}, .limit = 1};
      RETURN_IF_ERROR(NarrowToVisible(database, Scope(), request.sight, query));
      const auto found = FindRuns(database, query);
      RETURN_IF_ERROR(found);
      if (!found->empty()) continue;
      errors.push_back(kind == "name" ? "no recorded run has that whole name; a search takes a part of one"
                                      : fmt::format("no recorded run has the {} \"{}\"", kind, name));
    }
  }
  return {};
}

Time RecordedSince(std::vector<WatchPeriod> watches, const Scope& scope, const Cluster& cluster) {
  KeepThoseOfScope(watches, scope, cluster);
  const auto start = [](const WatchPeriod& watch) { return watch.period.from; };
  return watches.empty() ? Time() : start(std::ranges::min(watches, {}, start));
}

std::vector<Period> GapsOfScope(Period window, std::vector<WatchPeriod> watches, const Scope& scope,
                                const Cluster& cluster) {
  KeepThoseOfScope(watches, scope, cluster);
  const Time now = WholeSeconds(cluster.Now());
  if (!IsSet(window.to)) window.to = now;
  if (!IsSet(window.from))
    window.from = watches.empty() ? window.to : std::min(window.to, RecordedSince(watches, scope, cluster));
  return GapsIn(window, watches, now);
}

void WriteGaps(JsonWriter& json, const std::vector<Period>& gaps) {
  json.Key("gaps").BeginArray();
  for (const Period& gap : gaps)
    json.BeginObject().Field("from", ToUnixSeconds(gap.from)).Field("to", ToUnixSeconds(gap.to)).EndObject();
  json.EndArray();
}

}  // namespace runlens
