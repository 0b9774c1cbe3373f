#include "diagnose/inquiry.h"

#include <algorithm>

#include "admission/kept_outlooks.h"
#include "base/text/strings.h"

namespace runlens {

KeptOutlooks& Surroundings::outlooks() {
  if (outlooks_ == nullptr) outlooks_ = std::make_shared<KeptOutlooks>();
  return *outlooks_;
}

TopologyRoom& Surroundings::RoomIn(const std::vector<Text>& labels) {
  return rooms_.try_emplace(labels, labels, *snapshot_).first->second;
}

const std::vector<std::string_view>& Surroundings::LocalQueuesIn(const Text& ns) {
  if (!local_queues_) {
    local_queues_.emplace();
    for (const LocalQueue* queue : snapshot_->All<LocalQueue>()) (*local_queues_)[queue->ns].push_back(queue->name);
  }
  return (*local_queues_)[ns];
}

std::vector<const Event*> Inquiry::AllEventsOf(const Object& subject) const {
  std::vector<const Event*> events = snapshot.EventsOf(subject);
  if (lookups == nullptr) return events;
  for (const LookedUp& found : lookups->Get(LookupOf(Lookup::What::kNormalEvents, subject)))
    events.push_back(As<Event>(found.object.get()));
  std::ranges::sort(events, std::greater(), [](const Event* e) { return std::tie(e->last_at, e->name); });
  return events;
}

const LogReading* Inquiry::Read(const LogWish& wish) {
  if (is_brief()) return nullptr;
  const auto found = logs->find(wish.key());
  if (found != logs->end()) return &found->second;
  wishes.push_back(wish);
  return nullptr;
}

// Kueue names a Workload "<kind>-<name>-<hash>".
const Event* Surroundings::WorkloadWarningOf(const Run& run) {
  if (!workload_warnings_) {
    auto& warnings = workload_warnings_.emplace();
    snapshot_->ForEachObject(Kind::kEvent, [&](const Object& object) {
      const Event& event = *As<Event>(&object);
      if (event.subject_kind != "Workload") return;
      const std::string_view name = event.subject_name;
      const Event*& newest = warnings[{event.ns, std::string(name.substr(0, name.rfind('-')))}];
      if (newest == nullptr || event.last_at > newest->last_at) newest = &event;
    });
  }
  const auto found = workload_warnings_->find({run.ns, fmt::format("{}-{}", ToLower(run.kind), run.name)});
  // An earlier run can have had the same name.
  return found == workload_warnings_->end() || found->second->last_at < run.created_at ? nullptr : found->second;
}

void Inquiry::NoteUnread(Kind kind, std::string_view note, Verdict& verdict) const {
  if (!snapshot.IsForbidden(kind)) verdict.errors.emplace_back(note);
}

}  // namespace runlens
