#include "inventory/state.h"

#include <algorithm>

#include "inventory/ownership.h"

namespace runlens {

Key NodeKey(System system, const Text& name) {
  static const Text kNomad = "nomad";
  return {system == System::kNomad ? kNomad : Text(), name};
}

const ObjectPtr& InventoryState::FindByUid(std::string_view uid) const {
  static const ObjectPtr kNone;
  const auto found = by_uid.find(uid);
  return found == by_uid.end() ? kNone : *found;
}

Key InventoryState::RootOf(Key key) const {
  std::vector<Text> climbed;
  while (key.group == Key::Group::kNone) {
    const ObjectPtr& object = FindByUid(key.id);
    std::optional<Key> parent = object == nullptr || object->ns != key.ns ? std::nullopt : ParentKey(*object);
    if (!parent) return key;
    climbed.push_back(key.id);
    // Owners that own each other have no top. Whichever of them we start from, pick the same one.
    if (const auto loop = std::ranges::find(climbed, parent->id); loop != climbed.end() && parent->group == key.group) {
      return {key.ns, *std::min_element(loop, climbed.end())};
    }
    key = *std::move(parent);
  }
  return key;
}

}  // namespace runlens
