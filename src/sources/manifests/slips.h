#pragma once

#include <optional>
#include <string>
#include <vector>
#include "base/json/json.h"
#include "schema/schema.h"

namespace runlens {

// What is wrong with a manifest, and where.
struct ManifestFault {
  std::vector<std::string> path;  // Keys and indexes.
  std::string cause;
};

// A key of `object` that is a slip for one of `fields`, or stands where it cannot. To pass over such a key, as over
// all that are not read, would give the answer for another run than was meant.
std::optional<ManifestFault> FindSlip(const Json& object, const Message& fields);

}  // namespace runlens
