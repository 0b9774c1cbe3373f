#include "inventory/nodes/taint_index.h"

#include <algorithm>
#include <iterator>

#include "base/text/strings.h"

namespace runlens {

std::vector<Taint> RepellingTaints(const Node& node) {
  static const Taint kNotReady{"node.kubernetes.io/not-ready", {}, "NoSchedule"};
  static const Taint kCordon{"node.kubernetes.io/unschedulable", {}, "NoSchedule"};
  std::vector<Taint> taints;
  if (!node.is_ready()) taints.push_back(kNotReady);
  if (node.cordoned) taints.push_back(kCordon);
  std::ranges::copy_if(node.taints, std::back_inserter(taints),
                       [](const Taint& taint) { return taint.effect != "PreferNoSchedule"; });
  return taints;
}

void TaintIndex::Add(std::size_t node, std::span<const Taint> taints) {
  layers_.resize(std::max(layers_.size(), taints.size()));
  auto layer = layers_.begin();
  for (const Taint& taint : taints) {
    for (const Text& key : {taint.key, Text()}) {
      for (const Text& effect : {taint.effect, Text()}) layer->by_key_and_effect[key][effect].Add(node, taint.value);
    }
    if (Contains(taint.key, "/")) layer->by_prefix.Add(node, Before(taint.key, "/"));
    ++layer;
  }
}

const NodesByValue& TaintIndex::Layer::Find(const Text& key, const Text& effect) const {
  static const NodesByValue kNone;
  const auto with_key = by_key_and_effect.find(key);
  if (with_key == by_key_and_effect.end()) return kNone;
  const auto found = with_key->second.find(effect);
  return found == with_key->second.end() ? kNone : found->second;
}

NodeSet TaintIndex::Layer::Untolerated(Tolerations tolerations, const NodeSet& among) const {
  NodeSet tainted = among & Find({}, {}).any();
  if (tolerations.empty() || tainted.empty()) return tainted;
  NodeSet tolerated = among.None();
  for (const Toleration& toleration : tolerations) {
    const NodesByValue& nodes = Find(toleration.key, toleration.effect);
    tolerated |= toleration.op == "Exists" ? nodes.any() : nodes.With(toleration.value);
  }
  tainted -= tolerated;
  return tainted;
}

NodeSet TaintIndex::Repelling(Tolerations tolerations, const NodeSet& among) const {
  NodeSet repelling = among.None();
  for (const Layer& layer : layers_) repelling |= layer.Untolerated(tolerations, among);
  return repelling;
}

NodeSet TaintIndex::RepellingWith(const Text& prefix, Tolerations tolerations, const NodeSet& among) const {
  NodeSet repelling = among.None();
  for (const Layer& layer : layers_) repelling |= layer.Untolerated(tolerations, among & layer.by_prefix.With(prefix));
  return repelling;
}

NodeSet TaintIndex::RepellingWithout(const Text& prefix, Tolerations tolerations, const NodeSet& among) const {
  NodeSet repelling = among.None();
  for (const Layer& layer : layers_)
    repelling |= layer.Untolerated(tolerations, among - (among & layer.by_prefix.With(prefix)));
  return repelling;
}

NodeSet TaintIndex::RepellingFirstBy(const Text& key, Tolerations tolerations, NodeSet among) const {
  NodeSet repelling = among.None();
  for (const Layer& layer : layers_) {
    const NodeSet first_here = layer.Untolerated(tolerations, among);
    repelling |= first_here & layer.Find(key, {}).any();
    among -= first_here;
  }
  return repelling;
}

}  // namespace runlens
