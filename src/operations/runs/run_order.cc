#include "operations/runs/run_order.h"

#include <algorithm>
#include <compare>

namespace runlens {
namespace {

struct RunOrder {
  std::string_view name;
  std::string_view reversed;
  std::strong_ordering (*compare)(const Run&, const Run&);
};

constexpr RunOrder kRunOrders[] = {
    {"lifecycle", "-lifecycle", [](const Run& a, const Run& b) { return a.lifecycle <=> b.lifecycle; }},
    {"name", "-name", [](const Run& a, const Run& b) { return a.name.view() <=> b.name.view(); }},
    {"namespace", "-namespace", [](const Run& a, const Run& b) { return a.ns.view() <=> b.ns.view(); }},
    {"gpus", "-gpus", [](const Run& a, const Run& b) { return a.gpus_requested <=> b.gpus_requested; }},
    {"created", "-created", [](const Run& a, const Run& b) { return a.created_at <=> b.created_at; }},
};

}  // namespace

Parameter SortParameter() {
  Parameter parameter{
      .name = "sort",
      .help = "The order, rising, or falling with a minus. lifecycle puts trouble first. Adds `total`."};
  for (const RunOrder& order : kRunOrders)
    parameter.choices.insert(parameter.choices.end(), {order.name, order.reversed});
  return parameter;
}

void SortRuns(std::vector<RunPtr>& runs, std::string_view sort, std::size_t count) {
  for (const RunOrder& order : kRunOrders) {
    if (sort != order.name && sort != order.reversed) continue;
    const bool falls = sort == order.reversed;
    const auto precedes = [&](const RunPtr& a, const RunPtr& b) {
      if (const auto by_key = order.compare(*a, *b); std::is_neq(by_key)) return std::is_lt(by_key) != falls;
      return a->created_at != b->created_at ? a->created_at > b->created_at : a->id < b->id;
    };
    std::ranges::partial_sort(runs, runs.begin() + static_cast<std::ptrdiff_t>(std::min(count, runs.size())), precedes);
  }
}

}  // namespace runlens
