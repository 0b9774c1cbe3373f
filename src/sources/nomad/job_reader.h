#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "clients/nomad/changes.h"
#include "model/nomad.h"

// Reads about one job, for following its rollout. All of it needs only the read-job capability.
namespace runlens {

// Not thread-safe. `client` must outlive it.
class JobReader {
 public:
  JobReader(const NomadClient& client, std::string ns, std::string job);

  // The job as it is now, in which each version has its evaluation. Versions, deployments and finished allocations
  // that an earlier read had are kept, though Nomad collects them within minutes.
  Result<JobRecord> Read(const std::stop_token& stop);

  // The queries of the last read, which can be made to block.
  const std::vector<BlockingQuery>& queries() const { return queries_; }
  EventSubscription Subscription() const;

 private:
  Result<std::int64_t> ReadParts(JobRecord& record, const std::stop_token& stop);
  Result<void> ReadVersions(JobRecord& record, const std::stop_token& stop) const;

  const NomadClient* client_;
  std::string ns_;
  std::string job_;
  TextPool pool_;
  JobRecord last_;
  std::vector<BlockingQuery> queries_;
};

// `id` can be the start of one. Looks in `ns` first, which can be empty, and then everywhere.
Result<NomadEvaluation> FindEvaluation(const NomadClient& client, std::string_view id, const std::string& ns,
                                       const std::stop_token& stop);

// kNotFound if there is no such job.
Result<NomadJob> ReadJob(const NomadClient& client, const std::string& ns, const std::string& job,
                         const std::stop_token& stop);
// The ID of the job that a periodic or parameterized one has started last. Empty if there is none.
Result<std::string> FindNewestChild(const NomadClient& client, const NomadJob& parent, const std::stop_token& stop);

// Nothing if all pass, or the allocation has stopped, which is when Nomad forgets them.
Result<std::optional<FailingCheck>> ReadFailingCheck(const NomadClient& client, const Allocation& allocation,
                                                     const std::stop_token& stop);

}  // namespace runlens
