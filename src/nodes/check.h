#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inventory/snapshot.h"
#include "nodes/label_rule.h"

namespace runlens {

struct CheckCriteria {
  std::vector<LabelRule> filters;
  std::vector<LabelRule> checks;
  std::vector<LabelRule> fail_on;
  bool ready = false;
  std::int64_t min_gpus = 0;
  std::int64_t min_nodes = 0;
};

// How one node stands against one check.
struct CheckOutcome {
  bool passed = false;
  std::optional<Text> actual;  // Nothing for a label that is absent.

  bool operator==(const CheckOutcome&) const = default;
};

struct CheckedNode {
  System system = System::kKubernetes;
  Text name;
  bool is_present = false;
  std::vector<CheckOutcome> results;  // One for each of NodeCheck::names(). All fail while it is not present.
  std::string final_result;           // "label=value", where that matches a rule of `fail_on`.

  bool passed() const;
  bool operator==(const CheckedNode&) const = default;
};

// Follows some nodes, by name, against some checks.
class NodeCheck {
 public:
  // Chooses the nodes, once and for all.
  NodeCheck(CheckCriteria criteria, const Snapshot& snapshot);

  // Looks again, and returns the nodes that now stand otherwise. The pointers last as long as this does.
  std::vector<const CheckedNode*> Update(const Snapshot& snapshot);

  const CheckCriteria& criteria() const { return criteria_; }
  std::span<const std::string> names() const { return names_; }  // Of the checks, as the user gave them.
  std::span<const CheckedNode> nodes() const { return nodes_; }  // By name.
  std::int64_t candidates() const { return candidates_; }        // The nodes that there were before filtering.
  std::int64_t CountPassing() const;
  // What keeps `node` from passing, in words. Empty if nothing does.
  std::string DescribeFailure(const CheckedNode& node) const;

 private:
  void Judge(const Snapshot& snapshot, CheckedNode& checked);
  bool Accepts(std::size_t check, const Text* value);

  CheckCriteria criteria_;
  std::vector<std::string> names_;
  std::vector<CheckedNode> nodes_;
  std::int64_t candidates_ = 0;
  std::vector<CheckOutcome> last_matches_;  // By check. Most nodes have the same value as the one before.
};

}  // namespace runlens
