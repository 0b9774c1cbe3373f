#pragma once

#include <map>
#include <string>
#include <vector>

#include "sources/files/attachments.h"
#include "sources/files/recording.h"

namespace runlens {

// The logs of `kubectl cluster-info dump`.
struct DumpLogs {
  std::map<std::string, FileOpener> of_containers;  // By DumpedLogName: from standard output, without markers.
  std::map<std::string, FileOpener> of_pods;        // By "<namespace>/<pod>": a folder's logs.txt, with markers.

  bool empty() const { return of_containers.empty() && of_pods.empty(); }
  // A log of `later` takes the place of one with the same name.
  void Add(DumpLogs later);
};

// The logs of the pods among `objects`, under the paths and in the form that a snapshot has.
Attachments AttachDumpLogs(DumpLogs logs, const std::vector<RecordedObject>& objects);

}  // namespace runlens
