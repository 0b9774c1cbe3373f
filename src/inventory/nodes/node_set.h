#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace runlens {

// Some nodes, by their positions in a NodeIndex. Its size follows its members, so there can be one for each label.
class NodeList {
 public:
  // In rising order.
  void Add(std::size_t node);

 private:
  friend class NodeSet;

  std::vector<std::pair<std::size_t, std::uint64_t>> words_;
};

// The same as a bit for each node, so that one instruction handles many. Sets that meet must be of one index.
class NodeSet {
 public:
  static constexpr std::size_t kWordBits = 64;
  static constexpr std::size_t kBlockWords = 8;
  static constexpr std::size_t kBlockBits = kBlockWords * kWordBits;

  // Goes through the members in rising order.
  class Cursor {
   public:
    Cursor(const NodeSet& set, std::size_t node) : set_(&set), node_(node) {}
    std::size_t operator*() const { return node_; }
    void operator++() { node_ = set_->FirstFrom(node_ + 1); }
    bool operator==(const Cursor&) const = default;

   private:
    const NodeSet* set_;
    std::size_t node_;
  };

  NodeSet() = default;
  // Empty, with room for that many.
  explicit NodeSet(std::size_t nodes) : words_((nodes + kBlockBits - 1) / kBlockBits * kBlockWords) {}

  void Add(std::size_t node) { words_[node / kWordBits] |= BitOf(node); }
  void Remove(std::size_t node) { words_[node / kWordBits] &= ~BitOf(node); }
  // An empty set of the same index.
  NodeSet None() const { return NodeSet(room()); }

  bool empty() const;
  std::size_t size() const;
  std::size_t front() const { return FirstFrom(0); }
  Cursor begin() const { return {*this, front()}; }
  Cursor end() const { return {*this, room()}; }

  NodeSet& operator|=(const NodeList& other);
  NodeSet& operator|=(const NodeSet& other);
  NodeSet& operator&=(const NodeSet& other);
  NodeSet& operator-=(const NodeSet& other);
  auto operator<=>(const NodeSet&) const = default;

  static std::uint64_t BitOf(std::size_t node) { return std::uint64_t{1} << (node % kWordBits); }

 private:
  friend class NodeAmounts;

  std::size_t room() const { return words_.size() * kWordBits; }
  std::size_t FirstFrom(std::size_t node) const;

  std::vector<std::uint64_t> words_;  // Whole blocks.
};

NodeSet operator|(NodeSet a, const NodeSet& b);
NodeSet operator&(NodeSet a, const NodeSet& b);
NodeSet operator&(const NodeSet& a, const NodeList& b);
NodeSet operator-(NodeSet a, const NodeSet& b);

}  // namespace runlens
