#pragma once

#include "operations/fleet/merge.h"

// Pages of a list that several clusters make together.
namespace runlens {

struct FleetPage {
  std::vector<Answer> answers;  // Each with just the rows that are on the page.
  Json next_cursor;
};

// For a list with `limit` and `cursor`. The cursor holds each cluster's own, so rows that come and go shift no page.
Result<FleetPage> GatherPage(const FleetQuestion& question, const MergeRules& rules, const RowOrder& order,
                             bool may_lack = false);
// For a list whose cursor is an offset, and whose reply has a `total`.
Result<FleetPage> GatherPageAtOffset(const FleetQuestion& question, const MergeRules& rules, const RowOrder& order);

// Zero for all.
std::size_t LimitOf(const Arguments& arguments);

}  // namespace runlens
