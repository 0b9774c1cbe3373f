#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/time.h"
#include "sources/kubernetes/discovery.h"

namespace runlens {

struct ListNote {
  enum class Outcome : std::uint8_t { kUnknown, kShort, kLong, kForbidden };

  Outcome outcome = Outcome::kUnknown;
  Time read_at;
  Time followed_at;  // When a question last went on to it after its first lists.
};

// What one command leaves for the next about a cluster. It decides only when and how something is asked for, never
// what an answer says. It holds the names of kinds and namespaces, and nothing of any object.
struct ClusterNotes {
  using ListName = std::pair<std::string, std::string>;  // The resource, and the namespace or "".

  ServedVersions served;
  std::map<ListName, ListNote> lists;
};

// Times are kept to the hour, so most commands leave the text as it is.
std::string FormatNotes(const ClusterNotes& notes);
// Empty notes, unless `text` is exactly what a program that reads the same kinds has formatted. Leaves out what is
// over a week from `now`.
ClusterNotes ParseNotes(std::string_view text, Time now);

// Empty if it cannot be read.
std::string ReadNotesFile(const std::string& path);
// Replaces the file as a whole, in a folder that only the user can open. A failure is nobody's concern.
void WriteNotesFile(const std::string& path, std::string_view text);

}  // namespace runlens
