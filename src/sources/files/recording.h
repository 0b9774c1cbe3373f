#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "model/batch.h"
#include "model/lookup.h"
#include "sources/files/attachments.h"

namespace runlens {

struct RecordedObject {
  Text resource;  // Of its collection.
  ObjectPtr object;
  std::string json;         // Trimmed to the fields that are read. Empty unless asked for, and for an implied object.
  bool is_deleted = false;  // By a watch event. A finished Recording has no such object.
};

// The state of a cluster at one moment.
struct Recording {
  Time recorded_at;
  std::vector<Coverage> coverage;       // Each object's resource has at least one entry.
  std::vector<RecordedObject> objects;  // By resource, namespace and name.
  std::vector<LookedUp> asides;         // What only a Lookup finds.
  Attachments attachments;
};

// Leaves out the objects of other namespaces, and says so in the coverage.
void KeepNamespace(Recording& recording, const std::string& ns);
// Adds a line to the `errors` of every answer from `recording`.
void NoteGap(Recording& recording, const std::string& line);

// One batch for each collection.
std::vector<Batch> ToBatches(Recording recording);

}  // namespace runlens
