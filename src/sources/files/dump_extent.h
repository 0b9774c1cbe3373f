#pragma once

#include <optional>
#include <string>
#include <vector>

namespace runlens {

// A list that names the kind of its items, as the API server's do. `kubectl get` writes a plain "List".
struct TypedList {
  std::string group;
  std::string item_kind;  // "Pod" for a PodList.
  std::string ns;         // Of its items. An empty list names none.
};

// How much of its cluster `kubectl cluster-info dump` saved. A dump does not say that, so it is inferred.
struct DumpExtent {
  bool is_cut_short = false;
  bool has_all_namespaces = false;
};

// Nothing unless `lists`, in the order of the input, are those of a dump.
std::optional<DumpExtent> MeasureDump(const std::vector<TypedList>& lists, bool ends_among_logs);

}  // namespace runlens
