#pragma once

#include <span>

#include "cli/output.h"
#include "cli/table.h"
#include "cluster/await_nodes.h"

namespace runlens {

// The course of `check`, for people: a table, then what changes, then a table and the verdict.
class CheckPrinter {
 public:
  CheckPrinter(const Cluster& cluster, bool is_wide, Output& out) : cluster_(&cluster), is_wide_(is_wide), out_(&out) {}

  void PrintStart(const NodeCheck& check, Duration timeout);
  void PrintChanges(const NodeCheck& check, std::span<const CheckedNode* const> changed);
  void PrintEnd(const CheckReport& report);

 private:
  void PrintTable(const NodeCheck& check, std::size_t most_rows);
  Row RowOf(const CheckedNode& node) const;

  const Cluster* cluster_;
  bool is_wide_;
  Output* out_;
  bool has_started_ = false;
};

}  // namespace runlens
