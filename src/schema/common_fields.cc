#include "schema/common_fields.h"

#include <algorithm>

#include <fmt/core.h>
#include "model/pod.h"
#include "model/revision.h"
#include "model/submitter.h"

namespace runlens {
namespace {

// Any other annotation can hold env values or command lines: last-applied-configuration and Argo's template do.
constexpr std::string_view kKeptAnnotationPrefixes[] = {
    "kueue.x-k8s.io/",
    "jobset.sigs.k8s.io/",
    "leaderworkerset.sigs.k8s.io/",
};
constexpr std::string_view kKeptAnnotations[] = {
    kCompletionIndexKey,
    "batch.kubernetes.io/job-index-failure-count",
    kRevisionAnnotation,
    kRevisionHistoryAnnotation,
    "gpu-fraction",
    "gpu-memory",
    "kubectl.kubernetes.io/default-container",
    "kubernetes.io/config.mirror",
    "openrl.client_log_id",
    "pod-group-name",
    "scheduling.k8s.io/group-name",
    "scheduling.volcano.sh/queue-name",
    "volume.kubernetes.io/selected-node",
    "workflows.argoproj.io/node-name",
};

bool IsKeptAnnotation(std::string_view key) {
  return std::ranges::count(kKeptAnnotations, key) != 0 || IsSubmitterKey(key) ||
         std::ranges::any_of(kKeptAnnotationPrefixes, [&](std::string_view prefix) { return key.starts_with(prefix); });
}

// Text that no other object repeats would only push useful entries out of the pool.
template <Text Object::* kMember>
auto Unique(std::string_view name, std::uint32_t number) {
  return Call(name, number, Field::Shape::kText,
              [](Object& object, const FieldValue& value, Reading&) { object.*kMember = value.text; });
}

Table<OwnerRef> OwnerRefFields() {
  return Fields<OwnerRef>(Read<&OwnerRef::api_version>("apiVersion", 5),  //
                          Read<&OwnerRef::kind>("kind", 1),               //
                          Read<&OwnerRef::name>("name", 3),               //
                          Read<&OwnerRef::uid>("uid", 4),                 //
                          Read<&OwnerRef::is_controller>("controller", 6));
}

}  // namespace

Table<Object> MetadataFields() {
  static const auto kTable = Fields<Object>(
      Unique<&Object::name>("name", 1),   //
      Read<&Object::ns>("namespace", 3),  //
      Unique<&Object::uid>("uid", 5),
      Call("resourceVersion", 6, Field::Shape::kText,
           [](Object&, const FieldValue& value, Reading& reading) { reading.resource_version = value.text; }),
      Call("generation", 7, Field::Shape::kInteger,
           [](Object&, const FieldValue& value, Reading& reading) { reading.generation = value.number; }),
      Read<&Object::created_at>("creationTimestamp", 8),
      Read<&Object::deletion_due_at>("deletionTimestamp", 9).LiesAhead(),  //
      Read<&Object::labels>("labels", 11),                                 //
      Read<&Object::annotations>("annotations", 12).OnlyKeys(IsKeptAnnotation),
      Nest<&Object::owners>("ownerReferences", 13, OwnerRefFields()),
      Call("finalizers", 14, Field::Shape::kText, [](Object& object, const FieldValue& value, Reading& reading) {
        object.finalizers = object.finalizers.empty() ? reading.texts.Intern(value.text)
                                                      : Text(fmt::format("{}, {}", object.finalizers, value.text));
      }).List());
  return kTable;
}

Table<Condition> ConditionFields(ConditionNumbers numbers) {
  return Fields<Condition>(Read<&Condition::type>("type", 1),      //
                           Read<&Condition::status>("status", 2),  //
                           Read<&Condition::reason>("reason", numbers.reason),
                           Read<&Condition::message>("message", numbers.message),
                           Read<&Condition::changed_at>("lastTransitionTime", numbers.transition),
                           Moment("lastProbeTime"), Moment("lastHeartbeatTime"), Moment("lastUpdateTime"));
}

Table<Text> NameFields() { return Fields<Text>(Read("name", 1)); }

Table<Requirement> RequirementFields() {
  return Fields<Requirement>(Read<&Requirement::key>("key", 1),      //
                             Read<&Requirement::op>("operator", 2),  //
                             Read<&Requirement::values>("values", 3));
}

Table<Selector> SelectorFields() {
  return Fields<Selector>(Read<&Selector::labels>("matchLabels", 1),
                          Nest<&Selector::requirements>("matchExpressions", 2, RequirementFields()));
}

Table<Taint> TaintFields() {
  return Fields<Taint>(Read<&Taint::key>("key", 1),        //
                       Read<&Taint::value>("value", 2),    //
                       Read<&Taint::effect>("effect", 3),  //
                       Moment("timeAdded"));
}

Table<Toleration> TolerationFields() {
  return Fields<Toleration>(Read<&Toleration::key>("key", 1),        //
                            Read<&Toleration::op>("operator", 2),    //
                            Read<&Toleration::value>("value", 3),    //
                            Read<&Toleration::effect>("effect", 4),  //
                            Read<&Toleration::seconds>("tolerationSeconds", 5));
}

}  // namespace runlens
