#pragma once

#include <compare>
#include <string>

namespace runlens {

// What Kubernetes RBAC must allow for a command to work.
struct Permission {
  std::string verb;
  std::string group;
  std::string resource;
  std::string subresource;
  std::string ns;    // Empty: in all namespaces, or on a resource that has none.
  std::string name;  // Empty: on every object.

  std::strong_ordering operator<=>(const Permission&) const = default;
};

}  // namespace runlens
