#include "operations/past/stored_places.h"

#include <algorithm>

#include "history/periods.h"
#include "history/tags.h"
#include "operations/cluster.h"

namespace runlens {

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

std::vector<Period> GapsOfScope(Period window, std::vector<WatchPeriod> watches, const Scope& scope,
                                const Cluster& cluster) {
  std::erase_if(watches,
                [&](const WatchPeriod& watch) { return !watch.ns.empty() && !scope.Contains(watch.system, watch.ns); });
  // A system that is no longer read would be one endless gap.
  const auto is_read = [&](const WatchPeriod& watch) {
    return std::ranges::count(cluster.sources(), watch.system, &Source::system) > 0;
  };
  if (std::ranges::any_of(watches, is_read)) std::erase_if(watches, std::not_fn(is_read));
  const Time now = WholeSeconds(cluster.Now());
  if (!IsSet(window.to)) window.to = now;
  if (!IsSet(window.from)) {
    window.from = window.to;
    for (const WatchPeriod& watch : watches) window.from = std::min(window.from, watch.period.from);
  }
  return GapsIn(window, watches, now);
}

void WriteGaps(JsonWriter& json, const std::vector<Period>& gaps) {
  json.Key("gaps").BeginArray();
  for (const Period& gap : gaps)
    json.BeginObject().Field("from", ToUnixSeconds(gap.from)).Field("to", ToUnixSeconds(gap.to)).EndObject();
  json.EndArray();
}

}  // namespace runlens
