#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <memory>
#include <random>

#include "model/batch.h"
#include "model/node.h"
#include "model/pod.h"

namespace runlens::testing {

// Nodes and pods from so few choices that they often match.
class RandomCluster {
 public:
  explicit RandomCluster(unsigned seed) : random_(seed) {}

  Amount Below(std::size_t limit) { return static_cast<Amount>(random_() % limit); }
  Text OneOf(std::initializer_list<const char*> texts) { return texts.begin()[Below(texts.size())]; }
  Text AnyName(std::size_t nodes) { return fmt::format("node-{}", Below(nodes)); }

  Resources AnyResources(std::size_t scale) {
    Resources resources;
    if (Below(8) > 0) resources["cpu"] = Below(100 * scale);
    if (Below(3) > 0) resources[OneOf({"nvidia.com/gpu", "nvidia.com/gpu", "amd.com/gpu"})] = Below(3 * scale);
    return resources;
  }

  ObjectPtr AnyNode(const Text& name) {
    auto node = std::make_shared<Node>();
    node->name = node->uid = name;
    node->cordoned = Below(8) == 0;
    node->conditions = {{.type = "Ready", .status = Below(8) == 0 ? "False" : "True"}};
    node->capacity = node->allocatable = AnyResources(3);
    if (Below(2) == 0) node->allocatable["pods"] = Below(4);
    for (Amount i = Below(4); i > 0; --i) node->labels[AnyLabel()] = AnyValue();
    for (Amount i = Below(6) - 2; i > 0; --i)
      node->taints.push_back({AnyTaint(), AnyValue(), OneOf({"NoSchedule", "NoExecute", "PreferNoSchedule"})});
    return node;
  }

  ObjectPtr AnyPod(std::size_t nodes) {
    auto pod = std::make_shared<Pod>();
    pod->ns = "team";
    pod->name = pod->uid = AnyName(2 * nodes);
    pod->node = AnyName(nodes);
    pod->spec = std::make_shared<PodSpec>(PodSpec{.requests = AnyResources(1)});
    return pod;
  }

  PodSpec AnySpec(std::size_t nodes) {
    PodSpec spec{.requests = AnyResources(2)};
    if (Below(4) == 0) spec.node_selector[AnyLabel()] = AnyValue();
    for (Amount i = Below(4) - 1; i > 0; --i) {
      NodeSelectorTerm& term = spec.node_affinity.emplace_back();
      for (Amount j = Below(3); j > 0; --j) {
        term.labels.push_back({AnyLabel(), OneOf({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Near"}), {}});
        for (Amount k = (Below(5) + 1) / 2; k > 0; --k) term.labels.back().values.push_back(AnyValue());
      }
      if (Below(4) == 0) term.fields.push_back({"metadata.name", OneOf({"In", "NotIn"}), {AnyName(nodes)}});
    }
    for (Amount i = Below(4); i > 0; --i) {
      spec.tolerations.push_back({Below(6) == 0 ? Text() : AnyTaint(), OneOf({"", "Equal", "Exists"}), AnyValue(),
                                  OneOf({"", "NoSchedule", "NoExecute"})});
    }
    return spec;
  }

  Batch AnyNodes(std::size_t count) {
    Batch nodes{.coverage = {.collection = {.kind = Kind::kNode, .resource = "nodes"}}, .replaces = true};
    for (std::size_t i = 0; i < count; ++i) nodes.upserts.push_back(AnyNode(fmt::format("node-{}", i)));
    return nodes;
  }

  Text AnyTaint() { return OneOf({"team", "a.io/x", "a.io/y", "node.kubernetes.io/unschedulable"}); }

 private:
  Text AnyLabel() { return OneOf({"pool", "zone", "size"}); }
  Text AnyValue() { return OneOf({"", "a", "1", "2", "-7", "9223372036854775807"}); }

  std::mt19937 random_;
};

}  // namespace runlens::testing
