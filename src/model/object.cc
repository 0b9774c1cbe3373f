#include "model/object.h"

#include "base/text/same_bytes.h"

#include "base/text/strings.h"

namespace runlens {

std::string_view GroupOfApiVersion(std::string_view api_version) {
  return Contains(api_version, "/") ? Before(api_version, "/") : "";
}

std::string_view OwnerRef::group() const { return GroupOfApiVersion(api_version); }

const OwnerRef* Object::owner() const {
  for (const OwnerRef& candidate : owners) {
    if (candidate.is_controller) return &candidate;
  }
  return owners.empty() ? nullptr : &owners.front();
}

const Condition* Object::FindCondition(std::string_view type) const {
  const Condition* newest = nullptr;
  for (const Condition& condition : conditions) {
    if (SameBytes(condition.type, type) && (newest == nullptr || condition.changed_at > newest->changed_at))
      newest = &condition;
  }
  return newest;
}

const Condition* Object::TrueCondition(std::string_view type) const {
  const Condition* condition = FindCondition(type);
  return condition != nullptr && condition->is_true() ? condition : nullptr;
}

const Text& Object::AnnotationOrLabel(std::string_view key) const {
  const Text& annotation = annotations.Get(key);
  return annotation.empty() ? labels.Get(key) : annotation;
}

}  // namespace runlens
