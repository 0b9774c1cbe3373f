#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "history/store/database.h"
#include "model/object.h"

// How a history knows whose it is: by facts that only one cluster has. No one fact can be read by every user of every
// cluster, so it keeps all that its servers have seen.
namespace runlens {

enum class Mark : std::uint8_t {
  kKubeSystem,     // That namespace's UID.
  kPriorityLevel,  // The UID of the priority level "exempt", which the API server tells any user.
  kNamespace,      // The UID of another namespace.
  kNomadKey,       // The id of a key with which Nomad signs.
  kNomadNode,
  kRecording,  // It holds what --from or --demo gave, and no live cluster's runs.

  // These say how it was reached, which proves nothing, and serve while it is out of reach.
  kSystem,
  kAddress,
  kAuthority,  // A digest of a CA certificate. Empty for none.
  kContext,
};

using Marks = std::set<std::pair<Mark, std::string>>;

// In rising order of trust.
enum class ClusterMatch : std::uint8_t { kOther, kUnknown, kLikely, kSame };

// Whether both are of one cluster of `system`. Never kLikely.
ClusterMatch CompareMarks(const Marks& a, const Marks& b, System system);
bool ShareMark(const Marks& a, const Marks& b, Mark kind);
// The first of that kind, or null.
const std::string* FindMark(const Marks& marks, Mark kind);

// None for a history of version 1.
Result<Marks> LoadMarks(Database& database);
Result<void> SaveMarks(Database& database, const Marks& marks);

}  // namespace runlens
