#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "history/store/marks.h"
#include "history/store/store.h"

// Which history is that of the sources at hand.
namespace runlens {

class Cluster;

// What the settings say.
struct HistoryPlace {
  std::shared_ptr<HistoryStore> named;  // If null, it is one of the files in `folder`.
  bool is_named_by_flag = false;
  std::string folder;
  Marks route;  // How the first live source is reached. Empty if there is none.
  bool records = false;
};

struct HistoryChoice {
  std::shared_ptr<HistoryStore> store;
  bool is_ours = false;  // Known to be of these sources, so that it may be written, and compared with them.
  std::string doubt;     // A line for `errors`.
  Marks marks;           // Of the sources.
  std::vector<System> reached;
};

// Changes no history. kNotFound if there is none, and kInvalid if the named one is of something else.
Result<HistoryChoice> ChooseHistory(const HistoryPlace& place, Cluster& cluster, const std::stop_token& stop);

// Whether `store` is of the cluster that has `marks`, by its own marks or else by its runs.
Result<ClusterMatch> LikenessOfStore(Cluster& cluster, HistoryStore& store, const Marks& marks,
                                     const std::vector<System>& systems, const std::stop_token& stop);

// The default files in `folder`; with an `address`, only those that were made for it.
std::vector<std::string> HistoryFilesIn(const std::string& folder, std::string_view address = {});

}  // namespace runlens
