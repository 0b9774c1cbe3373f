#include "fit/unread_policies.h"
#include <algorithm>
#include <string_view>
#include "base/text/strings.h"

namespace runlens {

namespace {

using Listing = Destination::Listing;
using Overturns = Caveat::Overturns;

}  // namespace

std::vector<Caveat> UnreadPolicies(const Destination& destination, const Text& ns, const PodSpec& spec) {
  std::vector<Caveat> caveats;
  const auto leaves_room = [](const Container& c) { return !c.requests.Has("cpu") || !c.requests.Has("memory"); };
  if (destination.ListingOf(Kind::kResourceQuota, ns) == Listing::kUnread)
    caveats.push_back({"the ResourceQuotas of its namespace could not be read", Overturns::kAStart});
  if (destination.ListingOf(Kind::kLimitRange, ns) == Listing::kUnread &&
      std::ranges::any_of(spec.containers, leaves_room)) {
    caveats.push_back(
        {"its containers leave their CPU or memory to LimitRanges, which could not be read", Overturns::kAStart});
  }

  // kubectl saves the same for a kind without objects as for one that was not asked for.
  std::vector<std::string_view> assumed_absent;
  const auto check_saved = [&](Kind kind, std::string_view type) {
    if (destination.ListingOf(kind, ns) != Listing::kNotSaved) return;
    if (!destination.HasRefusedPods(kind, ns)) return assumed_absent.push_back(type);
    caveats.push_back(
        {Say("a {} has refused pods in its namespace, and is not in the input", type), Overturns::kAStart});
  };
  check_saved(Kind::kResourceQuota, "ResourceQuota");
  check_saved(Kind::kLimitRange, "LimitRange");
  if (!assumed_absent.empty()) {
    caveats.push_back({Say("the cluster was saved with no {}, so its namespace is assumed to have none",
                           Join(assumed_absent, " or "))});
  }
  return caveats;
}

}  // namespace runlens
