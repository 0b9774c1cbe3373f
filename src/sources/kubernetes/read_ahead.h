#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "sources/common/source.h"
#include "sources/kubernetes/cluster_notes.h"
#include "sources/kubernetes/discovery.h"
#include "sources/kubernetes/requests.h"
#include "sources/kubernetes/targets.h"

namespace runlens {

// Asks at once for the short lists that a command's reads will probably make, going by the notes of earlier commands.
// A read goes on as it would without this, and finds its replies waiting. So a wrong guess costs time, and nothing
// else. Thread-safe.
class ReadAhead {
 public:
  // Both must outlive it.
  ReadAhead(const KubernetesClient& client, Discovery& discovery) : client_(&client), discovery_(&discovery) {}

  // Asks for discovery, and for the lists of `request` at the versions last seen. The first time, and on a small
  // cluster, also for those of its `likely_next` that recent commands went on to.
  void Begin(const SourceRequest& request, const ListOptions& options);
  // Asks for the lists of `request` that discovery has only now made known.
  void AskForDiscovered(const SourceRequest& request, const ListOptions& options);
  // As List, and notes how long it was.
  Result<DecodedList> List(const Endpoint& endpoint, ListOptions options);
  void SaveNotes();

 private:
  // All of these need `mutex_`.
  void LoadNotes();
  ListNote::Outcome OutcomeOf(const ResourceType& type, const std::string& ns) const;
  // Empty if it is not known to be installed.
  std::string_view LikelyVersionOf(const ResourceType& type) const;
  bool MayBeLong(const ResourceType& type, const std::string& ns) const;
  std::vector<Target> Guesses(const SourceRequest& request, const std::vector<Target>& needed) const;
  void NoteFollowUps(const std::vector<Target>& targets);
  void AddRequests(const std::vector<Target>& targets, ListOptions options, std::vector<ApiRequest>& requests) const;

  const KubernetesClient* client_;
  Discovery* discovery_;
  std::mutex mutex_;
  bool has_begun_ = false;
  bool has_asked_for_discovery_ = false;
  std::vector<Kind> likely_next_;  // Of the first read.
  ClusterNotes notes_;
  std::string saved_text_;
};

}  // namespace runlens
