#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace runlens {

// A list, one pointer wide, for objects that are kept in great numbers and that repeat each other.
// A list that was changed has its items to itself, with room to grow. A copy of it has no spare room, and further
// copies of that share its items until they are changed themselves. Copies may be used from different threads.
template <typename T>
class SharedList {
 public:
  using value_type = T;

  SharedList() = default;
  SharedList(std::span<const T> items) : block_(items.empty() ? nullptr : CopyOf(items, items.size())) {}
  SharedList(std::initializer_list<T> items) : SharedList(std::span<const T>(items)) {}
  SharedList(const std::vector<T>& items) : SharedList(std::span<const T>(items)) {}
  SharedList(const SharedList& other) {
    if (other.empty()) return;
    if (other.IsOwn()) {
      block_ = CopyOf(other, other.size());
    } else {
      block_ = other.block_;
      block_->count.fetch_add(1, std::memory_order_relaxed);
    }
  }
  SharedList(SharedList&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  // Like a vector, it keeps its room when it is given an empty list.
  SharedList& operator=(SharedList other) noexcept {
    if (other.empty()) {
      clear();
    } else {
      std::swap(block_, other.block_);
    }
    return *this;
  }
  ~SharedList() {
    if (block_ != nullptr) Release(block_);
  }

  std::size_t size() const { return block_ == nullptr ? 0 : block_->size; }
  bool empty() const { return size() == 0; }
  const T* begin() const { return block_ == nullptr ? nullptr : block_->items(); }
  const T* end() const { return block_ == nullptr ? nullptr : block_->items() + block_->size; }
  const T& operator[](std::size_t index) const { return block_->items()[index]; }
  const T& front() const { return (*this)[0]; }
  const T& back() const { return (*this)[size() - 1]; }
  void Prefetch() const { __builtin_prefetch(block_); }
  friend bool operator==(const SharedList& a, const SharedList& b) {
    return a.block_ == b.block_ || std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

  // The items, to be changed in place.
  std::span<T> Edit() {
    if (empty()) return {};
    if (!IsOwn()) MakeRoom();
    return {block_->items(), size()};
  }
  T& emplace_back() {
    if (!IsOwn() || block_->size == block_->count.load(std::memory_order_relaxed)) MakeRoom();
    return *std::construct_at(block_->items() + block_->size++);
  }
  void push_back(T item) { emplace_back() = std::move(item); }
  template <typename Predicate>
  void EraseIf(Predicate is_unwanted) {
    const std::span<T> items = Edit();
    if (!items.empty()) Truncate(std::remove_if(items.begin(), items.end(), is_unwanted) - items.begin());
  }
  // A copy with no spare room. What this list has to itself is moved there, so it is left fit only for `clear`.
  SharedList TakeItems() {
    if (!IsOwn() || empty()) return *this;
    SharedList taken;
    taken.block_ = Allocate(size());
    for (T& item : Edit()) std::construct_at(taken.block_->items() + taken.block_->size++, std::move(item));
    return taken;
  }
  void clear() {
    if (IsOwn()) {
      Truncate(0);
    } else if (block_ != nullptr) {
      Release(std::exchange(block_, nullptr));
    }
  }

 private:
  // The items follow this header in one allocation.
  struct alignas(void*) Block {
    std::atomic<std::uint32_t> count;  // Of its users; or, while it is one list's own, of the items it has room for.
    std::uint32_t size : 31;
    std::uint32_t is_own : 1;
    T* items() { return reinterpret_cast<T*>(this + 1); }
  };

  static Block* Allocate(std::size_t room) {
    static_assert(alignof(T) <= alignof(Block));
    return new (::operator new(sizeof(Block) + (room * sizeof(T)))) Block{{1}, 0, 0};
  }
  static Block* CopyOf(std::span<const T> items, std::size_t room) {
    Block* block = Allocate(room);
    for (const T& item : items) std::construct_at(block->items() + block->size++, item);
    return block;
  }
  static void Release(Block* block) {
    if (!block->is_own && block->count.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    std::destroy_n(block->items(), std::size_t{block->size});
    ::operator delete(block);
  }

  bool IsOwn() const { return block_ != nullptr && block_->is_own; }
  void Truncate(std::size_t kept) {
    while (block_->size > kept) std::destroy_at(block_->items() + --block_->size);
  }
  void MakeRoom() {
    const std::size_t room = std::max<std::size_t>(2 * size(), 4);
    const SharedList old = std::move(*this);
    block_ = CopyOf(old, room);
    block_->is_own = 1;
    block_->count.store(static_cast<std::uint32_t>(room), std::memory_order_relaxed);
  }

  Block* block_ = nullptr;
};

}  // namespace runlens
