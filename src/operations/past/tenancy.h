#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "history/store/reading.h"
#include "history/store/store.h"
#include "inventory/scope.h"
#include "operations/operation.h"

namespace runlens {

// What a caller may see of the past. A right in a namespace is one in the namespace that has that name now, so it
// reaches no run of one that had the name before. A cluster-wide right reaches all.
class PastVisibility {
 public:
  // Asks the API server about each of the caller's namespaces, so hold no snapshot.
  static Result<PastVisibility> Of(Services& services, HistoryStore& store, const Request& request);

  const Visibility& visibility() const { return visibility_; }
  bool Sees(const RunRecord& record) const;
  // Whether a right to the logs of its namespace does not reach it.
  bool HidesLogsOf(const RunRecord& record) const;
  // Takes out what it quotes of them, if so.
  void Redact(RunRecord& record) const;
  // Keeps `query` to the stored runs that are in `scope` and visible.
  Result<void> Narrow(Database& database, const Scope& scope, HistoryQuery& query) const;
  // The row ids of the runs that are hidden though their namespace is not.
  Result<std::set<std::int64_t>> FormerTenantsRuns(Database& database) const;
  // Lines for `errors`.
  const std::vector<std::string>& doubts() const { return doubts_; }

 private:
  bool IsOfFormerTenant(const RunRecord& record) const;

  Visibility visibility_;
  std::map<std::string, Time> tenant_since_;  // Runs that were created earlier are a former tenant's.
  std::vector<std::string> doubts_;
};

// Whether `record`, which was found for the live `run`, is in truth of a run that a former tenant had.
bool IsFormerTenants(Services& services, const RunRecord& record, const Run& run);

}  // namespace runlens
