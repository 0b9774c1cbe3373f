#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "inventory/scope.h"
#include "model/selector.h"
#include "operations/operation.h"
#include "operations/runs/run_row.h"
#include "operations/runs/submitter_filter.h"

namespace runlens {

class Cluster;

// Which runs a list shows. Values of one parameter are alternatives; different parameters must all hold.
class RunFilter {
 public:
  static std::vector<Parameter> Parameters();
  // Can block on the network.
  static Result<RunFilter> From(const Request& request, const Cluster& cluster);

  const Scope& scope() const { return scope_; }
  void LeaveOut(std::shared_ptr<const RunsElsewhere> runs) { elsewhere_ = std::move(runs); }
  // Fetches what its runs need.
  void Read(Cluster& cluster, const std::stop_token& stop) const;
  // All that can be told without diagnosing the run.
  bool MayMatch(const Run& run) const;
  bool Matches(const RunRow& row) const;
  // Whether Matches can refuse a run that MayMatch lets through.
  bool needs_row() const { return !causes_.empty() || !queues_.empty(); }

 private:
  Scope scope_;
  std::vector<std::string> lifecycles_;
  std::vector<std::string> causes_;
  std::vector<std::string> queues_;
  std::vector<std::string> nodes_;
  std::vector<std::string> kinds_;
  Selector selector_;
  SubmitterFilter submitters_;
  std::string search_;
  std::shared_ptr<const RunsElsewhere> elsewhere_;
};

Parameter NamespaceParameter();

// Those of a filter, and "pods", which chooses the detail of the rows.
std::vector<Parameter> RunListParameters();
Detail DetailOf(const Arguments& arguments);

}  // namespace runlens
