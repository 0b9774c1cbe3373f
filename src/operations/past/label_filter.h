#pragma once

#include <string>
#include <vector>

#include "history/store/reading.h"
#include "model/selector.h"
#include "operations/past/tenancy.h"
#include "operations/runs/submitter_filter.h"

namespace runlens {

// The parameters "selector", "submitter" and "mine", for stored runs.
class LabelFilter {
 public:
  // Can block on the network, as SubmitterFilter does.
  static Result<LabelFilter> From(const Request& request, const Cluster& cluster);

  bool empty() const { return selector_.empty() && submitters_.names().empty(); }
  bool Matches(const RunLabels& labels) const;
  // Adds the tags that a matching run must have, and Matches for what tags cannot say.
  void Narrow(HistoryQuery& query) const;

 private:
  Selector selector_;
  SubmitterFilter submitters_;
};

// Adds a line to `errors` if a visible run of `scope` and `window` was recorded before histories kept labels.
Result<void> NoteUnlabelledRuns(Database& database, const PastVisibility& past, const Scope& scope,
                                const Period& window, std::vector<std::string>& errors);

}  // namespace runlens
