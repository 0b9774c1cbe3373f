#include "operations/past/openrl_gaps.h"

#include "inventory/gaps.h"

namespace runlens {

std::vector<std::string> OpenRlGaps(const Cluster& cluster, const Sight& sight) {
  constexpr Kind kOfRecords[] = {Kind::kOwner};
  const Snapshot snapshot = cluster.TakeSnapshot(sight);
  std::vector<Coverage> of_records;
  for (const Coverage& coverage : snapshot.coverage()) {
    if (coverage.collection.system == System::kOpenRl) of_records.push_back(coverage);
  }
  return DescribeGaps(of_records, kOfRecords, Scope(), cluster.IsRecorded() ? SystemNow() : snapshot.now());
}

}  // namespace runlens
