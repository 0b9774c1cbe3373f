#include "diagnose/restricted.h"

#include <memory>
#include <set>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

Phrase RestrictText(std::string text, Restricted restricted) {
  return text.empty() ? Phrase() : Phrase(std::move(text), std::move(restricted));
}

template <typename NamespaceOf>
Phrase ListRestricted(const std::vector<Phrase>& items, NamespaceOf namespace_of, const Run& run, std::size_t most) {
  std::set<Text> others;
  std::vector<Phrase> own;
  for (std::size_t place = 0; place < items.size(); ++place) {
    if (const Text& ns = namespace_of(place); ns != run.ns) {
      others.insert(ns);
    } else if (own.size() < most) {
      own.push_back(items[place]);
    }
  }
  Phrase list = Phrase::List(items, most);
  if (others.empty()) return list;
  own.emplace_back(kHiddenRun);
  if (own.size() < items.size()) own.emplace_back("others");
  return Restrict(list,
                  {Restricted::Topic::kRuns, {others.begin(), others.end()}, Phrase::List(own, own.size()).ToString()});
}

}  // namespace

Phrase Restrict(const Phrase& words, Restricted restricted) {
  if (words.Find<Reference>() != nullptr) restricted.words = std::make_shared<const Phrase>(words);
  return RestrictText(words.ToString(), std::move(restricted));
}

Phrase AboutNodes(std::string text, std::string_view otherwise) {
  return RestrictText(std::move(text), {Restricted::Topic::kNodes, {}, std::string(otherwise)});
}

Phrase AboutQuota(std::string text, std::string_view otherwise) {
  return RestrictText(std::move(text), {Restricted::Topic::kQuota, {}, std::string(otherwise)});
}

Phrase AboutLogs(std::string text, std::string_view otherwise) {
  return RestrictText(std::move(text), {Restricted::Topic::kLogs, {}, std::string(otherwise)});
}

Phrase AboutRunsIn(const Text& ns, std::string text) {
  return RestrictText(std::move(text), {Restricted::Topic::kRuns, {ns}});
}

Phrase ListRunNames(const std::vector<Phrase>& items, const Run& run, std::size_t most) {
  const auto namespace_of = [&](std::size_t place) -> const Text& { return items[place].Find<Reference>()->ns; };
  return ListRestricted(items, namespace_of, run, most);
}

Phrase ListRunNames(std::span<const Workload* const> workloads, const Run& run, std::size_t most,
                    const std::function<Phrase(std::size_t)>& describe) {
  std::vector<Phrase> items(workloads.size());
  for (std::size_t place = 0, own = 0; place < workloads.size() && own < most; ++place) {
    const bool is_own = workloads[place]->ns == run.ns;
    if (is_own || place < most) items[place] = describe(place);
    if (is_own) ++own;
  }
  return ListRestricted(items, [&](std::size_t place) -> const Text& { return workloads[place]->ns; }, run, most);
}

}  // namespace runlens
