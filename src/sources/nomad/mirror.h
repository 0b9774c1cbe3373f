#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "clients/nomad/changes.h"
#include "model/batch.h"

namespace runlens {

// A copy of one part of Nomad's state, which gives that part's changes to the model. Not thread-safe.
class Mirror {
 public:
  virtual ~Mirror() = default;

  // Reads everything afresh. Gives the queries that it made, each with the index of its reply.
  virtual Result<std::vector<BlockingQuery>> Reload(const std::stop_token& stop) = 0;
  virtual void Apply(const Json& event) = 0;
  // Whether an event has left open what only a reload can settle.
  virtual bool IsInDoubt() const { return false; }
  // A batch for each of its collections, with what has changed since the last call.
  virtual std::vector<Batch> TakeChanges() = 0;

  virtual std::vector<Collection> Collections() const = 0;
  virtual EventSubscription Subscription() const = 0;
};

// Jobs and their allocations in `ns`, or in all namespaces. `client` must outlive a mirror.
std::unique_ptr<Mirror> MirrorJobs(const NomadClient& client, const std::string& ns);
std::unique_ptr<Mirror> MirrorNodes(const NomadClient& client);

// How many jobs or nodes are asked for at once. An agent allows a client 100 connections.
inline constexpr std::size_t kParallelNomadRequests = 8;

}  // namespace runlens
