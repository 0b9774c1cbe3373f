#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "operations/fleet/answers.h"

// Making one reply of the answers of several clusters. It keeps the shape that one cluster gives.
namespace runlens {

// Whether `a` comes before `b`. Each cluster's own rows are in that order already.
using RowOrder = std::function<bool(const Json& a, const Json& b)>;

// Members of a reply, by how they are merged. Any other is the first cluster's.
struct MergeRules {
  std::string_view rows;                          // The main array.
  std::vector<std::string_view> lists;            // Other arrays, which are joined.
  std::vector<std::string_view> sums;             // Figures of the runs that were asked about.
  std::vector<std::string_view> sums_of_cluster;  // Figures of a whole cluster as it is now.
  std::vector<std::string_view> own;              // With the sums, what each cluster shows of itself in `clusters`.
};

// Asks each cluster, and marks the duplicates. With `may_lack`, a cluster that has no such thing is no error.
Result<void> Gather(const FleetQuestion& question, const MergeRules& rules, std::vector<Answer>& answers,
                    bool may_lack = false);

// Some cluster must have replied.
Json MergeHeads(const FleetQuestion& question, const MergeRules& rules, const std::vector<Answer>& answers);
// The elements of an array in each reply, with their clusters.
Json JoinLists(const std::vector<Answer>& answers, const std::function<const Json&(const Json& head)>& list_in);
// The sum over the clusters that are current, each counted once. Unknown if there is none.
Json SumOverClusters(const std::vector<Answer>& answers, const std::function<const Json&(const Json& head)>& figure_in);

// Calls `visit` for the rows of all answers in `order`, until it returns false. Without an order, cluster by cluster.
void ForEachRowInOrder(const std::vector<Answer>& answers, const RowOrder& order,
                       const std::function<bool(std::size_t answer, const Json& row)>& visit);
// Those rows, with their clusters.
std::vector<std::string> MergeRows(const std::vector<Answer>& answers, const RowOrder& order);

Reply MergedReply(const Json& head, std::string_view rows_key, std::vector<std::string> rows);

}  // namespace runlens
