#include "diagnose/inquiry.h"

namespace runlens {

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

const LogReading* Inquiry::Read(const LogWish& wish) {
  if (is_brief()) return nullptr;
  const auto found = logs->find(wish.key());
  if (found != logs->end()) return &found->second;
  wishes.push_back(wish);
  return nullptr;
}

}  // namespace runlens
