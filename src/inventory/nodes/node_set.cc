#include "inventory/nodes/node_set.h"

#include <bit>

namespace runlens {
namespace {

// With plain pointers and a fixed count, the compiler can take several words at once.
template <typename Combine>
void CombineWords(std::vector<std::uint64_t>& into, const std::vector<std::uint64_t>& other, Combine combine) {
  std::uint64_t* to = into.data();
  const std::uint64_t* from = other.data();
  for (std::size_t i = 0, count = into.size(); i < count; i += 2) {
    const std::uint64_t low = combine(to[i], from[i]);
    const std::uint64_t high = combine(to[i + 1], from[i + 1]);
    to[i] = low;
    to[i + 1] = high;
  }
}

}  // namespace

void NodeList::Add(std::size_t node) {
  const std::size_t word = node / NodeSet::kWordBits;
  if (words_.empty() || words_.back().first != word) words_.emplace_back(word, 0);
  words_.back().second |= NodeSet::BitOf(node);
}

bool NodeSet::empty() const {
  const std::uint64_t* words = words_.data();
  for (std::size_t i = 0, count = words_.size(); i < count; i += 4) {
    if ((words[i] | words[i + 1] | words[i + 2] | words[i + 3]) != 0) return false;
  }
  return true;
}

std::size_t NodeSet::size() const {
  std::size_t count = 0;
  for (const std::uint64_t word : words_) count += word == 0 ? 0 : static_cast<std::size_t>(std::popcount(word));
  return count;
}

std::size_t NodeSet::FirstFrom(std::size_t node) const {
  std::uint64_t wanted = ~(BitOf(node) - 1);
  const std::uint64_t* words = words_.data();
  for (std::size_t i = node / kWordBits, count = words_.size(); i < count; ++i, wanted = ~std::uint64_t{0}) {
    if (const std::uint64_t word = words[i] & wanted; word != 0)
      return (i * kWordBits) + static_cast<std::size_t>(std::countr_zero(word));
  }
  return room();
}

NodeSet& NodeSet::operator|=(const NodeList& other) {
  for (const auto& [word, bits] : other.words_) words_[word] |= bits;
  return *this;
}

NodeSet& NodeSet::operator|=(const NodeSet& other) {
  CombineWords(words_, other.words_, [](std::uint64_t a, std::uint64_t b) { return a | b; });
  return *this;
}

NodeSet& NodeSet::operator&=(const NodeSet& other) {
  CombineWords(words_, other.words_, [](std::uint64_t a, std::uint64_t b) { return a & b; });
  return *this;
}

NodeSet& NodeSet::operator-=(const NodeSet& other) {
  CombineWords(words_, other.words_, [](std::uint64_t a, std::uint64_t b) { return a & ~b; });
  return *this;
}

NodeSet operator|(NodeSet a, const NodeSet& b) {
  a |= b;
  return a;
}

NodeSet operator&(NodeSet a, const NodeSet& b) {
  a &= b;
  return a;
}

NodeSet operator&(const NodeSet& a, const NodeList& b) {
  NodeSet both = a.None();
  both |= b;
  both &= a;
  return both;
}

NodeSet operator-(NodeSet a, const NodeSet& b) {
  a -= b;
  return a;
}

}  // namespace runlens
