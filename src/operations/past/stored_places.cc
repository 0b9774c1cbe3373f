#include "operations/past/stored_places.h"

#include <algorithm>
#include <utility>

#include "base/text/wording.h"
#include "history/identity/history_choice.h"
#include "history/records/periods.h"
#include "history/store/tags.h"
#include "operations/services.h"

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

Result<void> NoteUnrecordedNames(Database& database, const Arguments& arguments, const PastVisibility& past,
                                 std::vector<std::string>& errors) {
  const auto has_runs = [&](const Scope& scope, HistoryQuery query) {
    query.limit = 1;
    return past.Narrow(database, scope, query)
        .and_then([&] { return FindRuns(database, query); })
        .map([](const auto& runs) { return !runs.empty(); });
  };
  const std::string_view wanted = arguments.Get("namespace");
  const Result<bool> is_recorded = wanted.empty() ? true : has_runs(Scope(wanted), {});
  RETURN_IF_ERROR(is_recorded);
  if (!*is_recorded) {
    const auto stored = LoadNamespaces(database);
    RETURN_IF_ERROR(stored);
    std::vector<std::string_view> visible;
    for (const auto& [system, ns] : *stored) {
      if (past.visibility().SeesRuns(system, ns) &&
          (past.visibility().SeesAllRuns() ? ns != wanted : has_runs(Scope(ns), {}).value_or(false)))
        visible.push_back(ns);
    }
    errors.push_back(fmt::format("no recorded run has the namespace \"{}\"{}", wanted, DidYouMean(wanted, visible)));
  }
  for (const std::string_view kind : {"name", "queue", "node"}) {
    for (const std::string_view name : arguments.GetAll(kind)) {
      const Result<bool> is_found = has_runs(Scope(), {.tags = {{MakeTag(kind, name)}}});
      RETURN_IF_ERROR(is_found);
      if (*is_found) continue;
      errors.push_back(kind == "name" ? "no recorded run has that whole name; a search takes a part of one"
                                      : fmt::format("no recorded run has the {} \"{}\"", kind, name));
    }
  }
  return {};
}

Result<OpenedPast> OpenPast(Services& services, const Request& request) {
  const Result<HistoryAccess::Choice> choice = services.history.Open(request.stop);
  RETURN_IF_ERROR(choice);
  Result<PastVisibility> visibility = PastVisibility::Of(services, *(*choice)->store, request);
  RETURN_IF_ERROR(visibility);
  std::vector<std::string> errors = services.history.WithProblem(services.cluster.GapsOfOverlays(request.visibility));
  if (!(*choice)->doubt.empty()) errors.push_back((*choice)->doubt);
  errors.insert(errors.end(), visibility->doubts().begin(), visibility->doubts().end());
  return OpenedPast{(*choice)->store, *std::move(visibility), std::move(errors)};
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
