#include "fit/unread_policies.h"
#include <algorithm>
#include <span>
#include <string_view>
#include "base/text/strings.h"

namespace runlens {

namespace {

using Listing = Destination::Listing;
using Overturns = Caveat::Overturns;

// From the API server's refusals.
constexpr std::string_view kSignsOfQuota[] = {"exceeded quota: ", "failed quota: "};
constexpr std::string_view kSignsOfLimitRange[] = {" usage per Container is ", " usage per Pod is ",
                                                   " max limit to request ratio per "};

bool AnyEventShows(std::span<const std::string_view> signs, const Text& ns, const Snapshot& snapshot) {
  bool is_shown = false;
  snapshot.ForEachObject(Kind::kEvent, [&](const Object& event) {
    const auto has_sign = [&](std::string_view sign) { return Contains(As<Event>(&event)->message, sign); };
    is_shown = is_shown || (event.ns == ns && std::ranges::any_of(signs, has_sign));
  });
  return is_shown;
}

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
  const auto check_saved = [&](Kind kind, std::string_view type, std::span<const std::string_view> signs) {
    if (destination.ListingOf(kind, ns) != Listing::kNotSaved) return;
    if (!AnyEventShows(signs, ns, destination.snapshot())) return assumed_absent.push_back(type);
    caveats.push_back(
        {Say("a {} has refused pods in its namespace, and is not in the input", type), Overturns::kAStart});
  };
  check_saved(Kind::kResourceQuota, "ResourceQuota", kSignsOfQuota);
  check_saved(Kind::kLimitRange, "LimitRange", kSignsOfLimitRange);
  if (!assumed_absent.empty()) {
    caveats.push_back({Say("the cluster was saved with no {}, so its namespace is assumed to have none",
                           Join(assumed_absent, " or "))});
  }
  return caveats;
}

}  // namespace runlens
