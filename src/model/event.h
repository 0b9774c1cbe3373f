#pragma once

#include <cstdint>

#include "model/object.h"

namespace runlens {

// The inventory has only the Warnings. Others are looked up.
struct Event : ObjectOf<Kind::kEvent> {
  Text subject_kind;
  Text subject_name;
  Text subject_uid;  // Join on this: an earlier object can have had the same name.
  Text container;    // From a field path such as "spec.containers{web}".
  Text reason;
  Text message;
  std::int32_t count = 1;
  bool is_warning = true;
  Time first_at;
  Time last_at;  // Always set: the newest of its time fields.
};

}  // namespace runlens
