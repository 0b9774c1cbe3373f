#include "inventory/nodes/node_amounts.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "inventory/accelerators.h"

namespace runlens {
namespace {

constexpr std::size_t kWords = NodeSet::kBlockWords;

std::size_t WordOf(std::size_t node) { return node % NodeSet::kBlockBits / NodeSet::kWordBits; }

bool BlocksMeet(const std::uint64_t* a, const std::uint64_t* b) {
  std::uint64_t both = 0;
  for (std::size_t i = 0; i < kWords; ++i) both |= a[i] & b[i];
  return both != 0;
}

}  // namespace

std::optional<Amount> NodeAmounts::Get(std::size_t node) const {
  if (node / NodeSet::kBlockBits >= blocks_.size()) return std::nullopt;
  const std::vector<Level>& levels = blocks_[node / NodeSet::kBlockBits];
  const auto above = std::ranges::partition_point(
      levels, [&](const Level& level) { return (level.nodes[WordOf(node)] & NodeSet::BitOf(node)) != 0; });
  return above == levels.begin() ? std::nullopt : std::optional(std::prev(above)->amount);
}

void NodeAmounts::Set(std::size_t node, std::optional<Amount> amount) {
  const std::optional<Amount> before = Get(node);
  if (before == amount) return;
  const std::size_t block = node / NodeSet::kBlockBits;
  if (block >= blocks_.size()) blocks_.resize(block + 1);
  std::vector<Level>& levels = blocks_[block];
  const std::size_t word = WordOf(node);
  const std::uint64_t bit = NodeSet::BitOf(node);
  if (before) {
    const auto above = std::ranges::upper_bound(levels, *before, {}, &Level::amount);
    for (auto level = levels.begin(); level != above; ++level) level->nodes[word] &= ~bit;
    const auto own = std::prev(above);
    if (own->nodes == (above == levels.end() ? Level().nodes : above->nodes)) levels.erase(own);
  }
  if (!amount) return;
  auto own = std::ranges::lower_bound(levels, *amount, {}, &Level::amount);
  if (own == levels.end() || own->amount != *amount)
    own = levels.insert(own, Level{*amount, own == levels.end() ? Level().nodes : own->nodes});
  for (auto level = levels.begin(); level <= own; ++level) level->nodes[word] |= bit;
}

NodeSet NodeAmounts::AtLeast(Amount amount, NodeSet among) const {
  for (std::size_t block = 0, count = among.words_.size() / kWords; block < count; ++block) {
    std::uint64_t* words = &among.words_[block * kWords];
    if (!BlocksMeet(words, words)) continue;
    if (block >= blocks_.size() || blocks_[block].empty() || blocks_[block].back().amount < amount) {
      std::fill_n(words, kWords, 0);
      continue;
    }
    const std::vector<Level>& levels = blocks_[block];
    const Level& level = levels.front().amount >= amount
                             ? levels.front()
                             : *std::ranges::lower_bound(levels, amount, {}, &Level::amount);
    const std::uint64_t* enough = level.nodes.data();
    for (std::size_t i = 0; i < kWords; ++i) words[i] &= enough[i];
  }
  return among;
}

Amount NodeAmounts::Most(const NodeSet& among) const {
  Amount most = 0;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const std::vector<Level>& levels = blocks_[block];
    const auto is_reached = [&](const Level& l) { return BlocksMeet(l.nodes.data(), &among.words_[block * kWords]); };
    if (levels.empty() || levels.back().amount <= most || !is_reached(levels.front())) continue;
    most = std::max(most, std::prev(std::ranges::partition_point(levels, is_reached))->amount);
  }
  return most;
}

Amount NodeAmounts::Sum(const NodeSet& among, Amount enough) const {
  Amount sum = 0;
  for (std::size_t block = 0; block < blocks_.size() && sum < enough; ++block) {
    const std::uint64_t* words = &among.words_[block * kWords];
    Amount below = 0;
    for (const Level& level : blocks_[block]) {
      const std::uint64_t* reaching = level.nodes.data();
      if (!BlocksMeet(words, reaching)) break;
      Amount nodes = 0;
      for (std::size_t i = 0; i < kWords; ++i) nodes += std::popcount(words[i] & reaching[i]);
      sum = SaturatingAdd(sum, SaturatingMultiply(level.amount - std::exchange(below, level.amount), nodes));
    }
  }
  return sum;
}

NodeSet NodeAmounts::Lowest(const NodeSet& among) const {
  constexpr Amount kHighest = std::numeric_limits<Amount>::max();
  Amount least = kHighest;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const std::vector<Level>& levels = blocks_[block];
    const std::uint64_t* words = &among.words_[block * kWords];
    if (levels.empty() || levels.front().amount >= least || !BlocksMeet(words, levels.front().nodes.data())) continue;
    const auto all_reach = [&](const Level& level) {
      std::uint64_t lacking = 0;
      for (std::size_t i = 0; i < kWords; ++i) lacking |= words[i] & levels.front().nodes[i] & ~level.nodes[i];
      return lacking == 0;
    };
    least = std::min(least, std::prev(std::ranges::partition_point(levels, all_reach))->amount);
  }
  NodeSet lowest = AtLeast(least, among);
  if (least < kHighest) lowest -= AtLeast(least + 1, lowest);
  return lowest;
}

void NodeResources::Set(std::size_t node, const Resources& resources) {
  for (const auto& [resource, amount] : resources)
    by_resource_[resource].Set(node, amount > 0 ? std::optional(amount) : std::nullopt);
  const Amount* places = resources.Find("pods");
  places_.Set(node, places == nullptr ? std::numeric_limits<std::int32_t>::max() : std::max<Amount>(*places, 0));
  gpus_.Set(node, CountGpus(resources));
}

const NodeAmounts& NodeResources::Of(const Text& resource) const {
  static const NodeAmounts kNone;
  const auto found = by_resource_.find(resource);
  return found == by_resource_.end() ? kNone : found->second;
}

NodeSet NodeResources::Fitting(const Resources& requests, NodeSet among, Amount pods) const {
  // Backwards, as GPUs come after CPU and memory, and rule out the most nodes for the least work.
  for (const auto* request = requests.end(); request != requests.begin();) {
    const auto& [resource, amount] = *--request;
    if (amount <= 0) continue;
    if (amount > std::numeric_limits<Amount>::max() / pods) return among.None();
    among = Of(resource).AtLeast(amount * pods, std::move(among));
    if (among.empty()) return among;
  }
  return places_.AtLeast(pods, std::move(among));
}

}  // namespace runlens
