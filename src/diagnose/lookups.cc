#include "diagnose/lookups.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>
#include <utility>
#include "model/owner.h"

namespace runlens {

std::span<const LookedUp> Lookups::Get(const Lookup& lookup) {
  const auto [place, is_new] = found_.try_emplace(lookup.key());
  if (is_new) wanted_.push_back(lookup);
  return place->second;
}

std::vector<const Event*> Lookups::EventsOf(const Text& kind, const Text& ns, const Text& name) {
  std::vector<const Event*> events;
  for (const LookedUp& found : Get({Lookup::What::kEventsByName, ns, {.kind = kind, .name = name}}))
    events.push_back(As<Event>(found.object.get()));
  std::ranges::sort(events, std::greater(), [](const Event* e) { return std::tie(e->last_at, e->name); });
  return events;
}

const GpuReading& Lookups::GpusOf(const Run& run) {
  static const GpuReading kUnread;
  are_gpus_wanted_ |= run.gpus_held > 0;
  if (!gpus_) return kUnread;
  std::set<Text> pods;
  for (const RunPod& member : run.pods) pods.insert(member.pod->name);
  std::erase_if(gpus_->devices, [&](const GpuDevice& device) { return !pods.contains(device.pod); });
  return *gpus_;
}

std::vector<Lookup> Lookups::TakeWanted() { return std::exchange(wanted_, {}); }

void Lookups::Put(const Lookup& lookup, Result<std::vector<LookedUp>> found) {
  if (found) {
    found_[lookup.key()] = *std::move(found);
    return;
  }
  std::string what = "its Normal events";
  if (lookup.what == Lookup::What::kEventsByName) what = fmt::format("the events of its {}s", lookup.subject.kind);
  if (lookup.what == Lookup::What::kItself) what = fmt::format("the status of its {}", lookup.subject.kind);
  if (lookup.what == Lookup::What::kChildren) what = fmt::format("what its {} owns", lookup.subject.kind);
  std::string line = fmt::format("could not read {}: {}", what, found.error().message);
  if (std::ranges::count(errors_, line) == 0) errors_.push_back(std::move(line));
}

Lookup LookupOf(Lookup::What what, const Object& subject) {
  Lookup lookup{what, subject.ns, {.name = subject.name, .uid = subject.uid}};
  if (const auto* owner = As<Owner>(&subject)) lookup.subject.kind = owner->type;
  if (subject.kind == Kind::kWorkload) lookup.subject.kind = "Workload";
  return lookup;
}

}  // namespace runlens
