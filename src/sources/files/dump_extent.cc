#include "sources/files/dump_extent.h"

#include <algorithm>
#include <string_view>

namespace runlens {
namespace {

// Every cluster has kube-node-lease and kube-public. They hold no pods, so only -A asks for them. On standard output
// they have no names, as all their lists are empty; but -A goes through the namespaces in alphabetical order.
bool HasIdleSystemNamespaces(const std::vector<TypedList>& lists) {
  int found = 0;
  std::string_view last_named;
  std::string_view current;
  for (const TypedList& list : lists) {
    if (list.item_kind == "Event") current = {};
    if (!list.ns.empty()) last_named = current = list.ns;
    if (list.item_kind != "Pod") continue;
    const bool is_in_their_place = current.empty() && last_named >= "default" && last_named <= "kube-public";
    if (is_in_their_place || current == "kube-node-lease" || current == "kube-public") ++found;
  }
  return found >= 2;
}

}  // namespace

std::optional<DumpExtent> MeasureDump(const std::vector<TypedList>& lists, bool ends_among_logs) {
  const auto count = [&](std::string_view kind) { return std::ranges::count(lists, kind, &TypedList::item_kind); };
  // Hardly anyone saves ReplicationControllers by hand.
  if (count("ReplicationController") == 0 || count("Event") == 0) return std::nullopt;
  // A namespace starts with its events, and ends with its pods.
  const bool is_cut_short = ends_among_logs || count("Pod") < count("Event");
  constexpr int kBuiltInNamespaces = 4;
  return DumpExtent{
      .is_cut_short = is_cut_short,
      .has_all_namespaces = !is_cut_short && count("Pod") >= kBuiltInNamespaces && HasIdleSystemNamespaces(lists)};
}

}  // namespace runlens
