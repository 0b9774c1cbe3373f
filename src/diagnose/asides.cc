#include "diagnose/asides.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"

namespace runlens {
namespace {

// By topic. No kind of object has a space in its name.
constexpr std::string_view kAsideKinds[] = {"About nodes", "About quota", "About runs"};

Phrase MakeAside(Aside::Topic topic, std::string_view namespaces, std::string text, std::string_view otherwise) {
  if (text.empty()) return {};
  return {std::move(text), {kAsideKinds[static_cast<std::size_t>(topic)], namespaces, otherwise}};
}

}  // namespace

Phrase AboutNodes(std::string text, std::string_view otherwise) {
  return MakeAside(Aside::Topic::kNodes, "", std::move(text), otherwise);
}

Phrase AboutQuota(std::string text, std::string_view otherwise) {
  return MakeAside(Aside::Topic::kQuota, "", std::move(text), otherwise);
}

Phrase AboutRunsIn(const Text& ns, std::string text) { return MakeAside(Aside::Topic::kRuns, ns, std::move(text), ""); }

Phrase ListRunNames(const std::vector<Phrase>& items, const Run& run, std::size_t most) {
  std::set<Text> others;
  std::vector<Phrase> own;
  for (const Phrase& item : items) {
    const Text ns = item.spans().front().reference.value_or(Reference()).ns;
    if (ns != run.ns) {
      others.insert(ns);
    } else if (own.size() < most) {
      own.push_back(item);
    }
  }
  Phrase list = Phrase::List(items, most);
  if (others.empty()) return list;
  own.emplace_back(kHiddenRun);
  if (own.size() < items.size()) own.emplace_back("others");
  return MakeAside(Aside::Topic::kRuns, Join(others, ","), list.ToString(), Phrase::List(own, own.size()).ToString());
}

std::optional<Aside> Aside::Of(const Reference& reference) {
  const auto* kind = std::ranges::find(kAsideKinds, reference.kind.view());
  if (kind == std::end(kAsideKinds)) return std::nullopt;
  return Aside{static_cast<Topic>(kind - std::begin(kAsideKinds)), Split(reference.ns, ','), reference.name};
}

}  // namespace runlens
