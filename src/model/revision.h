#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <string_view>

#include "base/text/strings.h"
#include "base/time.h"

namespace runlens {

inline constexpr std::string_view kRevisionAnnotation = "deployment.kubernetes.io/revision";
inline constexpr std::string_view kRevisionHistoryAnnotation = "deployment.kubernetes.io/revision-history";
inline constexpr std::string_view kRevisionHashLabel = "controller-revision-hash";

// From the value of kRevisionHistoryAnnotation.
inline std::vector<std::int64_t> ParseFormerNumbers(std::string_view history) {
  std::vector<std::int64_t> numbers;
  for (const std::string_view former : Split(history, ',')) {
    if (const auto number = ParseInteger(former)) numbers.push_back(*number);
  }
  return numbers;
}

// One pod template of a Deployment, StatefulSet or DaemonSet: a ReplicaSet or a ControllerRevision.
struct Revision {
  std::int64_t number = 0;                   // Going back to it gives it a new, highest one.
  std::vector<std::int64_t> former_numbers;  // Oldest first. Only a ReplicaSet records them.
  std::string name;
  std::string hash;  // As in its pods' labels.
  Time created_at;
  std::map<std::string, std::uint64_t> fields;  // A hash of each value, by path: "containers.web.image".
};

struct RevisionHistory {
  std::vector<Revision> revisions;  // By number. Empty if they could not be read.
  std::int64_t partition = 0;       // A StatefulSet's pods below this are left alone.
  bool updates_on_delete = false;
};

}  // namespace runlens
