#include "sources/files/recording.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sources/decode/resource_types.h"

namespace runlens {

void KeepNamespace(Recording& recording, const std::string& ns) {
  std::erase_if(recording.objects, [&](const RecordedObject& r) {
    return !r.object->ns.empty() && r.object->ns != ns && r.object->kind != Kind::kKueueConfig;
  });
  std::erase_if(recording.coverage,
                [&](const Coverage& c) { return !c.collection.ns.empty() && c.collection.ns != ns; });
  const auto has = [&](const Collection& wanted) {
    return std::ranges::count(recording.coverage, wanted, &Coverage::collection) > 0;
  };
  for (const ResourceType& type : ResourceTypes()) {
    const Collection all{.kind = type.kind, .resource = type.Name()};
    const Collection own{.kind = type.kind, .resource = type.Name(), .ns = ns};
    const auto wide = std::ranges::find(recording.coverage, all, &Coverage::collection);
    if (type.namespaced && wide != recording.coverage.end() && wide->state == Coverage::State::kComplete) {
      if (has(own)) {
        recording.coverage.erase(wide);
      } else {
        wide->collection = own;
      }
    }
    const auto narrow = std::ranges::find(recording.coverage, own, &Coverage::collection);
    if (narrow == recording.coverage.end() || has(all)) continue;
    if (narrow->state == Coverage::State::kNotInstalled) {
      narrow->collection = all;
    } else {
      recording.coverage.push_back(
          {all, Coverage::State::kUnread, {}, {Code::kUnavailable, "left out of the snapshot"}});
    }
  }
}

void NoteGap(Recording& recording, const std::string& line) {
  // Every answer needs pods or nodes.
  for (const Kind kind : {Kind::kPod, Kind::kNode}) {
    const auto found = std::ranges::find(recording.coverage, kind, [](const Coverage& c) { return c.collection.kind; });
    if (found != recording.coverage.end()) found->skipped.push_back(line);
  }
}

std::vector<Batch> ToBatches(Recording recording) {
  std::vector<Batch> batches;
  std::map<std::string_view, std::map<std::string_view, std::size_t>> places;  // By resource, then by namespace.
  for (const Coverage& coverage : recording.coverage) {
    places[coverage.collection.resource][coverage.collection.ns] = batches.size();
    batches.push_back({.coverage = coverage});
  }
  for (RecordedObject& recorded : recording.objects) {
    const auto& of_resource = places[recorded.resource];
    if (of_resource.empty()) continue;
    auto place = of_resource.size() == 1 ? of_resource.begin() : of_resource.find(recorded.object->ns);
    if (place == of_resource.end()) place = of_resource.begin();
    batches[place->second].upserts.push_back(std::move(recorded.object));
  }
  return batches;
}

}  // namespace runlens
