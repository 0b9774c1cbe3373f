#pragma once

#include <cstdint>

#include "model/object.h"
#include "model/pod_spec.h"
#include "schema/fields.h"

// Messages that several kinds share.
namespace runlens {

Table<Object> MetadataFields();
inline auto Metadata() { return Nest("metadata", 1, MetadataFields()); }

// Each built-in kind numbers the fields of its conditions in its own way.
struct ConditionNumbers {
  std::uint32_t transition = 4;
  std::uint32_t reason = 5;
  std::uint32_t message = 6;
};
Table<Condition> ConditionFields(ConditionNumbers numbers);
inline auto Conditions(std::uint32_t number = 0, ConditionNumbers numbers = {}) {
  return Nest<&Object::conditions>("conditions", number, ConditionFields(numbers));
}

// {"name": ...}
Table<Text> NameFields();
Table<Requirement> RequirementFields();
Table<Selector> SelectorFields();
Table<Taint> TaintFields();
Table<Toleration> TolerationFields();

}  // namespace runlens
