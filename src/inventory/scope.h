#pragma once

#include <array>
#include <string>
#include <string_view>

#include "model/object.h"

namespace runlens {

// The namespace that a question is about. Each system can have its own default, so there is one for each.
class Scope {
 public:
  // The same one everywhere. Empty for all namespaces.
  explicit Scope(std::string_view ns = {}) { namespaces_.fill(std::string(ns)); }

  const std::string& NamespaceIn(System system) const { return namespaces_.at(static_cast<std::size_t>(system)); }
  void Set(System system, std::string_view ns) { namespaces_.at(static_cast<std::size_t>(system)) = ns; }
  bool Contains(System system, std::string_view ns) const {
    return NamespaceIn(system).empty() || NamespaceIn(system) == ns;
  }

 private:
  std::array<std::string, 3> namespaces_;
};

}  // namespace runlens
