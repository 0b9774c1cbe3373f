#include "base/text/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "base/text/strings.h"

namespace runlens {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> two_back(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_back.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_back[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string Count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string Ordinal(std::int64_t number) {
  constexpr std::string_view kEndings[] = {"th", "st", "nd", "rd"};
  const std::int64_t last = number % 10;
  const bool is_plain = last < 0 || last > 3 || number / 10 % 10 == 1;
  return fmt::format("{}{}", number, kEndings[is_plain ? 0 : last]);
}

std::string ListInWords(const std::vector<std::string>& items, std::size_t most) {
  if (items.size() < 2) return Join(items, "");
  const std::span all(items);
  if (items.size() > most) return fmt::format("{} and {} more", Join(all.first(most), ", "), items.size() - most);
  return fmt::format("{} and {}", Join(all.first(items.size() - 1), ", "), items.back());
}

std::vector<std::string> NearNames(std::string_view typed, const std::vector<std::string_view>& names,
                                   std::size_t most) {
  const std::string wanted = ToLower(typed);
  const std::size_t tolerated = std::clamp<std::size_t>(wanted.size() / 3, 1, 3);
  std::vector<std::pair<std::size_t, std::string_view>> near;
  for (const std::string_view name : names) {
    const std::size_t length_gap = std::max(name.size(), wanted.size()) - std::min(name.size(), wanted.size());
    const std::size_t distance = length_gap <= tolerated ? EditDistance(wanted, ToLower(name)) : length_gap;
    if (distance <= tolerated || (wanted.size() >= 3 && ContainsIgnoringCase(name, wanted)))
      near.emplace_back(distance, name);
  }
  std::ranges::sort(near);
  near.erase(std::unique(near.begin(), near.end()), near.end());
  std::vector<std::string> nearest;
  for (const auto& [distance, name] : near) {
    if (nearest.size() < most) nearest.emplace_back(name);
  }
  return nearest;
}

std::string DidYouMean(std::string_view typed, const std::vector<std::string_view>& names, std::size_t most) {
  const std::vector<std::string> near = NearNames(typed, names, most);
  return near.empty() ? "" : fmt::format("; did you mean {}?", Join(near, " or "));
}

}  // namespace runlens
