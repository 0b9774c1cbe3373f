#include "sources/files/recording.h"

#include <algorithm>
#include <map>
#include <utility>

namespace runlens {

std::vector<Batch> ToBatches(const Recording& recording) {
  std::vector<Batch> batches;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  for (const Coverage& coverage : recording.coverage) {
    places[{coverage.collection.resource, coverage.collection.ns}] = batches.size();
    batches.push_back({.coverage = coverage});
  }
  for (const RecordedObject& recorded : recording.objects) {
    auto place = places.find({recorded.resource, recorded.object->ns});
    if (place == places.end()) place = places.lower_bound({recorded.resource, ""});
    if (place != places.end()) batches[place->second].upserts.push_back(recorded.object);
  }
  return batches;
}

}  // namespace runlens
