#include "mcp/shrink.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text/safe_text.h"

namespace runlens {
namespace {

constexpr std::size_t kMostItems = 1U << 15U;
constexpr std::size_t kTextBytesForEachItem = 64;
constexpr std::size_t kShortestText = 128;
constexpr std::size_t kMostFields = 40;  // An object with more is a map, such as labels.

class Cutter {
 public:
  explicit Cutter(std::size_t items) : items_(items) {}

  Shrunk operator()(const Json& value) {
    Shrunk shrunk{Cut(value, "")};
    for (const auto& [path, tally] : tallies_) {
      shrunk.cuts.push_back(fmt::format("{}: {} of {} {} shown", path, tally.shown, tally.total, tally.unit));
    }
    return shrunk;
  }

 private:
  struct Tally {
    std::string_view unit;
    std::size_t shown = 0;
    std::size_t total = 0;
  };

  void Note(const std::string& path, std::string_view unit, std::size_t shown, std::size_t total) {
    if (shown >= total) return;
    Tally& tally = tallies_[path];
    tally = {unit, tally.shown + shown, tally.total + total};
  }

  Json Cut(const Json& value, const std::string& path) {
    if (value.is_array()) {
      Json::Array items;
      for (const Json& item : value.items() | std::views::take(items_)) items.push_back(Cut(item, path + "[]"));
      Note(path, "items", items.size(), value.items().size());
      return Json(std::move(items));
    }
    if (value.is_object()) {
      Json::Object members;
      const std::size_t most = value.members().size() > kMostFields && !path.empty() ? items_ : value.members().size();
      for (const auto& [key, member] : value.members() | std::views::take(most)) {
        const bool stays_whole = key == "run_id" || key == "next_cursor";
        members.emplace_back(key,
                             stays_whole ? member : Cut(member, path.empty() ? key : fmt::format("{}.{}", path, key)));
      }
      Note(path, "entries", members.size(), value.members().size());
      return Json(std::move(members));
    }
    const std::string kept = CutInMiddle(value.string(), kShortestText + (items_ * kTextBytesForEachItem));
    Note(path, "bytes", kept.size(), value.string().size());
    return kept.size() < value.string().size() ? Json(kept) : value;
  }

  std::size_t items_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace

std::size_t MostThatFit(std::size_t most, const std::function<bool(std::size_t)>& fits) {
  // Tried first: what is whole needs no note, so it can fit where a little less does not.
  if (most <= 1 || fits(most)) return std::max<std::size_t>(most, 1);
  std::size_t fitting = 1;
  while (most - fitting > 1) {
    const std::size_t middle = fitting + ((most - fitting) / 2);
    (fits(middle) ? fitting : most) = middle;
  }
  return fitting;
}

Shrunk Shrink(const Json& value, const std::function<bool(const Shrunk&)>& fits) {
  return Cutter(MostThatFit(kMostItems, [&](std::size_t items) { return fits(Cutter(items)(value)); }))(value);
}

}  // namespace runlens
