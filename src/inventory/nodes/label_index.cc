#include "inventory/nodes/label_index.h"

#include <limits>
#include <optional>
#include <utility>

#include "base/text/strings.h"

namespace runlens {

void NodesByValue::Add(std::size_t node, const Text& value) {
  any_.Add(node);
  by_value_[value].Add(node);
}

const NodeList& NodesByValue::With(const Text& value) const {
  static const NodeList kNone;
  const auto found = by_value_.find(value);
  return found == by_value_.end() ? kNone : found->second;
}

void LabelIndex::Label::Add(std::size_t node, const Text& value) {
  nodes.Add(node, value);
  if (const auto number = ParseInteger(value)) numbers.Set(node, number);
}

NodeSet LabelIndex::Label::Meeting(const Requirement& requirement, NodeSet among) const {
  const auto& [key, op, values] = requirement;
  if (op == "Exists") return among & nodes.any();
  if (op == "DoesNotExist") return among - (among & nodes.any());
  if (op == "In" || op == "NotIn") {
    NodeSet listed = among.None();
    for (const Text& value : values) listed |= nodes.With(value);
    return op == "In" ? std::move(among) & listed : std::move(among) - listed;
  }
  const auto bound = values.size() == 1 ? ParseInteger(values.front()) : std::nullopt;
  using Limits = std::numeric_limits<Amount>;
  if (bound && op == "Gt" && *bound < Limits::max()) return numbers.AtLeast(*bound + 1, std::move(among));
  if (bound && op == "Lt") return numbers.AtLeast(Limits::min(), among) - numbers.AtLeast(*bound, among);
  return among.None();
}

void LabelIndex::Add(std::size_t position, const Node& node) {
  names_.Add(position, node.name);
  for (const auto& [key, value] : node.labels) labels_[key].Add(position, value);
}

const LabelIndex::Label& LabelIndex::LabelOf(const Text& key) const {
  static const Label kNone;
  const auto found = labels_.find(key);
  return found == labels_.end() ? kNone : found->second;
}

NodeSet LabelIndex::Meeting(const Requirement& requirement, NodeSet among) const {
  return LabelOf(requirement.key).Meeting(requirement, std::move(among));
}

NodeSet LabelIndex::Selected(const PodSpec& spec, NodeSet among) const {
  for (const auto& [key, value] : spec.node_selector) among = among & LabelOf(key).nodes.With(value);
  if (spec.node_affinity.empty()) return among;
  NodeSet selected = among.None();
  for (const NodeSelectorTerm& term : spec.node_affinity) {
    NodeSet matching = among;
    for (const Requirement& requirement : term.labels) matching = Meeting(requirement, std::move(matching));
    for (const Requirement& requirement : term.fields) matching = names_.Meeting(requirement, std::move(matching));
    selected |= matching;
  }
  return selected;
}

}  // namespace runlens
