#include "inventory/inventory.h"

#include <utility>

#include "inventory/object_writer.h"
#include "inventory/run_writer.h"
#include "inventory/state.h"

namespace runlens {

Inventory::Inventory() : state_(std::make_unique<InventoryState>()) {}
Inventory::~Inventory() = default;

bool Inventory::Apply(std::vector<Batch> batches, Time now) {
  const std::scoped_lock turn(turnstile_);
  const std::scoped_lock lock(mutex_);
  std::vector<Key> touched;
  for (const auto& [key, due_at] : state_->rechecks) {
    if (due_at <= now) touched.push_back(key);
  }
  if (batches.empty() && touched.empty()) return false;

  ++state_->version;
  const Snapshot view(*state_, {}, now);
  WriteObjects(*state_, view, std::move(batches), touched);
  WriteRuns(*state_, view, std::move(touched));
  return true;
}

void Inventory::MakeRoomForChurn() {
  const std::scoped_lock turn(turnstile_);
  const std::scoped_lock lock(mutex_);
  // Abseil fills a table to 28/32, but reuses erased slots only up to 25/32. Between the two, churn doubles it.
  const auto make_room = [](auto&... tables) { (tables.reserve((tables.size() * 28 / 25) + 1), ...); };
  make_room(state_->by_uid, state_->children, state_->events, state_->runs, state_->runs_by_name);
  for (auto& [kind, tables] : state_->objects) {
    for (auto& [resource, table] : tables) make_room(table);
  }
}

Snapshot Inventory::TakeSnapshot(Time now) const {
  const std::scoped_lock turn(turnstile_);
  return {*state_, std::shared_lock(mutex_), now};
}

}  // namespace runlens
