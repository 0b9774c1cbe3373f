#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "base/shared_list.h"
#include "base/text/quantity.h"
#include "base/text/text.h"

namespace runlens {

// A handful of values by name, kept sorted in one allocation.
template <typename Value>
class SmallMap {
 public:
  using Entry = std::pair<Text, Value>;

  SmallMap() = default;
  SmallMap(std::initializer_list<Entry> entries) {
    for (const Entry& entry : entries) (*this)[entry.first] = entry.second;
  }

  const Value* Find(std::string_view key) const {
    for (const Entry& entry : entries_) {
      if (entry.first == key) return &entry.second;
    }
    return nullptr;
  }
  bool Has(std::string_view key) const { return Find(key) != nullptr; }
  // Empty or zero when `key` is absent.
  const Value& Get(std::string_view key) const {
    static const Value kAbsent{};
    const Value* value = Find(key);
    return value == nullptr ? kAbsent : *value;
  }
  // Adds `key` if it is absent. Cheapest when keys come in order, as the API server sends them.
  Value& operator[](Text key) {
    std::size_t at = entries_.size();
    while (at > 0 && key < entries_[at - 1].first) --at;
    if (at > 0 && entries_[at - 1].first == key) return entries_.Edit()[at - 1].second;
    entries_.emplace_back().first = std::move(key);
    const std::span<Entry> moved = entries_.Edit().subspan(at);
    std::rotate(moved.begin(), moved.end() - 1, moved.end());
    return moved.front().second;
  }

  // Adds those entries of `defaults` whose keys are absent.
  void AddMissing(const SmallMap& defaults) {
    for (const Entry& entry : defaults) {
      if (!Has(entry.first)) (*this)[entry.first] = entry.second;
    }
  }

  void Erase(std::string_view key) {
    entries_.EraseIf([key](const Entry& entry) { return entry.first == key; });
  }

  // As SharedList::TakeItems.
  SmallMap TakeItems() {
    SmallMap taken;
    taken.entries_ = entries_.TakeItems();
    return taken;
  }
  // Empties the map but keeps its memory, for a reader that fills it again.
  void clear() { entries_.clear(); }
  bool empty() const { return entries_.empty(); }
  std::size_t size() const { return entries_.size(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  void Prefetch() const { entries_.Prefetch(); }
  bool operator==(const SmallMap&) const = default;

 private:
  SharedList<Entry> entries_;
};

using Labels = SmallMap<Text>;
using Resources = SmallMap<Amount>;  // By resource name: "cpu", "nvidia.com/gpu".

}  // namespace runlens
