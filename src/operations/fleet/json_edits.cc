#include "operations/fleet/json_edits.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace runlens {

Json With(const Json& object, std::string_view key, Json value) {
  Json::Object members = object.members();
  const auto place = std::ranges::find(members, key, &Json::Object::value_type::first);
  if (place == members.end()) {
    members.emplace_back(key, std::move(value));
  } else {
    place->second = std::move(value);
  }
  return Json(std::move(members));
}

Json Without(const Json& object, std::string_view key) {
  Json::Object members = object.members();
  std::erase_if(members, [&](const auto& member) { return member.first == key; });
  return Json(std::move(members));
}

Json SumOf(const Json& a, const Json& b) {
  if (a.is_null() || b.is_null()) return {};
  std::int64_t whole = 0;
  if (a.is_integer() && b.is_integer() && !__builtin_add_overflow(a.integer(), b.integer(), &whole)) return Json(whole);
  if (a.is_number()) return Json(std::round((a.number() + b.number()) * 1e6) / 1e6);
  if (!a.is_object()) return a;
  Json::Object members = a.members();
  for (const auto& [key, value] : b.members()) {
    const auto place = std::ranges::find(members, key, &Json::Object::value_type::first);
    if (place == members.end()) {
      members.emplace_back(key, value);
    } else {
      place->second = SumOf(place->second, value);
    }
  }
  return Json(std::move(members));
}

}  // namespace runlens
