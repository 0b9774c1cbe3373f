#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>
#include "inventory/snapshot.h"

namespace runlens {

// The cluster that manifests would go to, with the objects that come along with them. Must not outlive either.
class Destination {
 public:
  enum class Listing : std::uint8_t { kWhole, kNotInstalled, kNotSaved, kUnread };

  Destination(const Snapshot& snapshot, std::span<const ObjectPtr> brought);

  const Snapshot& snapshot() const { return *snapshot_; }
  bool BringsAny(Kind kind) const;

  // One that is brought takes the place of the cluster's.
  template <typename T>
  const T* Find(std::string_view ns, std::string_view name) const {
    const auto brought = brought_.find({T::kKind, ns, name});
    return brought != brought_.end() ? As<T>(brought->second) : snapshot_->Find<T>(ns, name);
  }
  // By name.
  template <typename T>
  std::vector<const T*> AllIn(const Text& ns) const {
    std::vector<const T*> objects;
    for (const Text& name : NamesIn(T::kKind, ns)) objects.push_back(Find<T>(ns, name));
    return objects;
  }
  // `, but there is "main"` if an object of `kind` has a name near `typed`, or nothing.
  std::string ButThereIs(Kind kind, const Text& ns, std::string_view typed) const;

  // kNotSaved is for a file without any such object, which is also how kubectl saves an empty list.
  Listing ListingOf(Kind kind, std::string_view ns = {}) const;
  // Whether an object that is not found does not exist.
  bool KnowsAll(Kind kind, std::string_view ns = {}) const { return ListingOf(kind, ns) <= Listing::kNotInstalled; }
  // Whether an event shows that a ResourceQuota, or a LimitRange, has refused pods in `ns`.
  bool HasRefusedPods(Kind policy, const Text& ns) const;
  // Whether the API server lets pods that request `resource` tolerate the taint of that name.
  bool AddsTolerationFor(const Text& resource) const;

 private:
  const std::set<Text>& NamesIn(Kind kind, const Text& ns) const;

  const Snapshot* snapshot_;
  std::map<std::tuple<Kind, std::string_view, std::string_view>, const Object*> brought_;
  mutable std::map<std::pair<Kind, Text>, std::set<Text>> names_;
  mutable std::map<Text, std::set<Kind>> refusing_policies_;  // By namespace.
  mutable std::map<Text, bool> added_tolerations_;
};

}  // namespace runlens
