#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/shared_list.h"
#include "base/text/text.h"
#include "base/time.h"
#include "model/labels.h"

// The model is plain data. An object never changes once it is shared: a newer one takes its place.
namespace runlens {

enum class System : std::uint8_t { kKubernetes, kNomad, kOpenRl };

// Which struct an Object is.
enum class Kind : std::uint8_t {
  kPod,
  kOwner,
  kWorkload,
  kEvent,
  kNode,
  kClusterQueue,
  kLocalQueue,
  kCohort,
  kResourceFlavor,
  kAdmissionCheck,
  kTopology,
  kKueueConfig,
  kNamespace,
  kVolumeClaim,
  kDeviceSlice,
  kDeviceClaim,
  kDisruptionBudget,
  kPriorityClass,
  kWorkloadPriorityClass,
  kGang,
  kGangQueue,
  kLimitRange,
  kResourceQuota,
  kRuntimeClass,
  kTrainingRuntime,
  kMultiKueueConfig,
  kMultiKueueCluster,
};

struct OwnerRef {
  Text api_version;
  Text kind;
  Text name;
  Text uid;
  bool is_controller = false;

  // "batch" for "batch/v1", and empty for "v1".
  std::string_view group() const;
  bool operator==(const OwnerRef&) const = default;
};

struct Condition {
  Text type;
  Text status;  // True, False or Unknown.
  Text reason;
  Text message;
  Time changed_at;  // Moves only when `status` flips.

  bool is_true() const { return status == "True"; }
  bool operator==(const Condition&) const = default;
};

struct Object {
  Kind kind;
  System system = System::kKubernetes;
  Text ns;  // Empty for a cluster-wide object.
  Text name;
  Text uid;  // Never empty: a source makes one up for input that has none.
  Time created_at;
  Time deletion_due_at;  // Set once it is being deleted: the end of its grace period, which can lie ahead.
  Text finalizers;       // Joined by commas.
  Labels labels;
  Labels annotations;  // Only those that the model reads: others can hold env values and command lines.
  SharedList<OwnerRef> owners;
  SharedList<Condition> conditions;  // In no useful order.

  explicit Object(Kind of_kind) : kind(of_kind) {}

  bool is_deleting() const { return IsSet(deletion_due_at); }
  // The controlling owner, or else the first one. Null without owners.
  const OwnerRef* owner() const;
  // The newest condition of `type`, whatever its status.
  const Condition* FindCondition(std::string_view type) const;
  // The same, but only while its status is True.
  const Condition* TrueCondition(std::string_view type) const;
  // The annotation `key`, or else the label.
  const Text& AnnotationOrLabel(std::string_view key) const;
};

template <Kind kOfKind>
struct ObjectOf : Object {
  static constexpr Kind kKind = kOfKind;
  ObjectOf() : Object(kOfKind) {}
};

using ObjectPtr = std::shared_ptr<const Object>;

// `object` as a T, or null if it is null or of another kind.
template <typename T>
const T* As(const Object* object) {
  return object != nullptr && object->kind == T::kKind ? static_cast<const T*>(object) : nullptr;
}

// "batch" for "batch/v1", and nothing for "v1".
std::string_view GroupOfApiVersion(std::string_view api_version);

}  // namespace runlens
