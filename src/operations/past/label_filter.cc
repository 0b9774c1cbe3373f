#include "operations/past/label_filter.h"

#include <utility>

#include "history/store/schema.h"
#include "history/store/tags.h"

namespace runlens {

Result<LabelFilter> LabelFilter::From(const Request& request, const Cluster& cluster) {
  Result<Selector> selector = Selector::Parse(request.arguments.Get("selector"));
  RETURN_IF_ERROR(selector);
  Result<SubmitterFilter> submitters = SubmitterFilter::From(request, cluster);
  RETURN_IF_ERROR(submitters);
  LabelFilter filter;
  filter.selector_ = *std::move(selector);
  filter.submitters_ = *std::move(submitters);
  return filter;
}

bool LabelFilter::Matches(const RunLabels& labels) const {
  return submitters_.Matches(labels.submitter) && labels.IsSelectedBy(selector_);
}

void LabelFilter::Narrow(HistoryQuery& query) const {
  if (empty()) return;
  for (const auto& [key, value] : selector_.labels) query.tags.push_back({LabelTag(key, value)});
  for (const Requirement& requirement : selector_.requirements) {
    if (requirement.op != "In") continue;
    std::vector<std::string>& tags = query.tags.emplace_back();
    for (const Text& value : requirement.values) tags.push_back(LabelTag(requirement.key, value));
  }
  if (!submitters_.names().empty()) {
    std::vector<std::string>& tags = query.tags.emplace_back();
    for (const std::string& name : submitters_.names()) tags.push_back(MakeTag("submitter", name));
  }
  query.accepts = [filter = *this](const RunLabels& labels) { return filter.Matches(labels); };
}

Result<void> NoteUnlabelledRuns(Database& database, const PastVisibility& past, const Scope& scope,
                                const Period& window, std::vector<std::string>& errors) {
  const Result<std::int64_t> version = database.ReadVersion();
  RETURN_IF_ERROR(version);
  HistoryQuery query{.tags = {{std::string(*version < kVersionWithLabels ? kAnyRunTag : kUnlabelledTag)}},
                     .window = window,
                     .limit = 1};
  RETURN_IF_ERROR(past.Narrow(database, scope, query));
  const Result<std::vector<HistoryPosition>> newest = FindRuns(database, query);
  RETURN_IF_ERROR(newest);
  if (newest->empty()) return {};
  errors.push_back(fmt::format(
      "some runs created up to {} were recorded by an earlier release, so their labels and submitters are not known",
      FormatRfc3339(FromUnixSeconds(newest->front().created_at))));
  return {};
}

}  // namespace runlens
