#include "sources/files/export_extent.h"

#include <algorithm>
#include <string_view>
#include <unordered_set>

#include "model/pod.h"

namespace runlens {

void ExportExtent::Add(const Object& object) {
  if (object.kind == Kind::kKueueConfig) return;
  if (!object.ns.empty() && document_.namespaces.size() < 2) document_.namespaces.insert(object.ns);
  document_.has_pods |= object.kind == Kind::kPod;
  document_.has_nodes |= object.kind == Kind::kNode;
}

void ExportExtent::EndDocument(bool is_list) {
  if (is_list) {
    list_spans_namespaces_ |= document_.has_pods && document_.namespaces.size() > 1;
    list_has_nodes_ |= document_.has_pods && document_.has_nodes;
  } else {
    if (singles_.namespaces.size() < 2) singles_.namespaces.merge(document_.namespaces);
    singles_.has_pods |= document_.has_pods;
  }
  document_ = {};
}

bool ExportExtent::HasPodsOfAllNamespaces() const {
  return list_spans_namespaces_ || (singles_.has_pods && singles_.namespaces.size() > 1);
}

bool MayLackNodes(const Recording& recording, bool has_nodes_beside_pods) {
  std::unordered_set<std::string_view> nodes;
  for (const RecordedObject& recorded : recording.objects) {
    if (recorded.object->kind == Kind::kNode) nodes.insert(recorded.object->name);
  }
  return std::ranges::any_of(recording.objects, [&](const RecordedObject& recorded) {
    const Pod* pod = As<Pod>(recorded.object.get());
    if (pod == nullptr || pod->node.empty() || nodes.contains(pod->node)) return false;
    const Condition* ready = pod->FindCondition("Ready");
    const bool looks_well = pod->holds_resources() && !pod->is_deleting() && (ready == nullptr || ready->is_true());
    return looks_well || !has_nodes_beside_pods;
  });
}

}  // namespace runlens
