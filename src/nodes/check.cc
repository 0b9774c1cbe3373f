#include "nodes/check.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "inventory/gpus.h"

namespace runlens {
namespace {

// A Nomad node's meta and attributes can be named without their prefix.
const Text* ValueOf(const LabelRule& rule, const Node& node) {
  const Text* value = node.labels.Find(rule.label());
  if (node.system != System::kNomad) return value;
  for (const std::string_view prefix : {"meta.", "attr."}) {
    if (value == nullptr) value = node.labels.Find(fmt::format("{}{}", prefix, rule.label()));
  }
  return value;
}

bool Matches(const LabelRule& rule, const Node& node) {
  const Text* value = ValueOf(rule, node);
  return value != nullptr && rule.Accepts(*value);
}

}  // namespace

bool CheckedNode::passed() const {
  return is_present && final_result.empty() && std::ranges::all_of(results, &CheckOutcome::passed);
}

NodeCheck::NodeCheck(CheckCriteria criteria, const Snapshot& snapshot)
    : criteria_(std::move(criteria)), last_matches_(criteria_.checks.size()) {
  for (const LabelRule& check : criteria_.checks) names_.push_back(check.text());
  if (criteria_.ready) names_.emplace_back("ready");
  if (criteria_.min_gpus > 0) names_.push_back(fmt::format("gpus>={}", criteria_.min_gpus));
  for (const Node* node : snapshot.All<Node>()) {
    ++candidates_;
    if (std::ranges::all_of(criteria_.filters, [&](const LabelRule& filter) { return Matches(filter, *node); })) {
      Judge(snapshot, nodes_.emplace_back(CheckedNode{.system = node->system, .name = node->name}));
    }
  }
}

std::vector<const CheckedNode*> NodeCheck::Update(const Snapshot& snapshot) {
  std::vector<const CheckedNode*> changed;
  CheckedNode now;
  for (CheckedNode& node : nodes_) {
    now = node;
    Judge(snapshot, now);
    if (now == node) continue;
    node = now;
    changed.push_back(&node);
  }
  return changed;
}

void NodeCheck::Judge(const Snapshot& snapshot, CheckedNode& checked) {
  const auto* node = snapshot.Find<Node>({}, checked.name, checked.system);
  checked.is_present = node != nullptr;
  checked.results.clear();
  checked.final_result.clear();
  if (node == nullptr) return checked.results.resize(names_.size());
  for (std::size_t check = 0; check < criteria_.checks.size(); ++check) {
    const Text* value = ValueOf(criteria_.checks[check], *node);
    checked.results.push_back({Accepts(check, value), value == nullptr ? std::nullopt : std::optional(*value)});
  }
  if (criteria_.ready) {
    static const Text kReady = "Ready";
    static const Text kNotReady = "NotReady";
    checked.results.push_back({node->is_ready(), node->is_ready() ? kReady : kNotReady});
  }
  if (criteria_.min_gpus > 0) {
    const Amount gpus = GpusOfNode(*node, snapshot).allocatable;
    checked.results.push_back({gpus >= criteria_.min_gpus, Text(std::to_string(gpus))});
  }
  for (const LabelRule& rule : criteria_.fail_on) {
    if (Matches(rule, *node)) checked.final_result = fmt::format("{}={}", rule.label(), *ValueOf(rule, *node));
  }
}

bool NodeCheck::Accepts(std::size_t check, const Text* value) {
  if (value == nullptr) return false;
  CheckOutcome& last = last_matches_[check];
  if (!last.actual || *last.actual != *value) last = {criteria_.checks[check].Accepts(*value), *value};
  return last.passed;
}

std::int64_t NodeCheck::CountPassing() const { return std::ranges::count_if(nodes_, &CheckedNode::passed); }

std::string NodeCheck::DescribeFailure(const CheckedNode& node) const {
  if (!node.is_present) return "the node is gone";
  if (!node.final_result.empty()) return node.final_result + ", which is final";
  std::vector<std::string> faults;
  for (std::size_t check = 0; check < node.results.size(); ++check) {
    const auto& [passed, actual] = node.results[check];
    if (passed) continue;
    if (check < criteria_.checks.size()) {
      const std::string_view label = criteria_.checks[check].label();
      faults.push_back(actual ? fmt::format("{} is \"{}\"", label, *actual) : fmt::format("{} is missing", label));
    } else if (criteria_.ready && check == criteria_.checks.size()) {
      faults.emplace_back("not ready");
    } else {
      faults.push_back(fmt::format("{} of {} GPUs allocatable", actual.value_or(Text()), criteria_.min_gpus));
    }
  }
  return Join(faults, "; ");
}

}  // namespace runlens
