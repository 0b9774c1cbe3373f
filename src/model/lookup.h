#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>
#include "model/object.h"

namespace runlens {

// Objects that are too many, or of too many kinds, for the inventory. They are read for one run when a rule asks.
struct Lookup {
  enum class What : std::uint8_t {
    kNormalEvents,  // About `subject`.
    kEventsByName,  // Of any type, about something that may be gone: only its kind and name are known.
    kItself,        // An owner of a kind that has no schema, as an Owner.
    kChildren,      // What `subject` owns beside pods and known owners, likewise.
  };

  What what = What::kItself;
  Text ns;
  OwnerRef subject;

  std::pair<What, Text> key() const {
    return {what, what == What::kEventsByName ? Text(subject.kind.str() + "/" + ns.str() + "/" + subject.name.str())
                                              : subject.uid};
  }
};

struct LookedUp {
  ObjectPtr object;
  std::string json;  // Trimmed to the fields that are read, for a snapshot. It can be empty.
};

}  // namespace runlens
