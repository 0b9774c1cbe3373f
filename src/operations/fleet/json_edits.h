#pragma once

#include <string_view>

#include "base/json/json.h"

// Changed copies of a reply's objects.
namespace runlens {

// The member keeps its place, or else comes last.
Json With(const Json& object, std::string_view key, Json value);
Json Without(const Json& object, std::string_view key);

// Numbers are added, and objects member by member. Null is unknown, and so is a sum with it. Of anything else, `a`.
Json SumOf(const Json& a, const Json& b);

}  // namespace runlens
