#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace runlens {

// An immutable string, one pointer wide, whose copies share their bytes. A cluster repeats the same
// labels, images and reasons thousands of times; with a TextPool they are stored once, and unlike
// entries of a global intern table they are freed with their last user.
// Copies may be used from different threads.
class Text {
 public:
  Text() = default;
  Text(std::string_view text);
  Text(const char* text) : Text(std::string_view(text)) {}
  Text(const std::string& text) : Text(std::string_view(text)) {}
  Text(const Text& other) : shared_(other.shared_) {
    if (shared_ != nullptr) shared_->users.fetch_add(1, std::memory_order_relaxed);
  }
  Text(Text&& other) noexcept : shared_(std::exchange(other.shared_, nullptr)) {}
  Text& operator=(Text other) noexcept {
    std::swap(shared_, other.shared_);
    return *this;
  }
  ~Text() {
    if (shared_ != nullptr) Release();
  }

  std::string_view view() const {
    return shared_ == nullptr ? std::string_view() : std::string_view(shared_->bytes(), shared_->size);
  }
  operator std::string_view() const { return view(); }
  std::string str() const { return std::string(view()); }
  bool empty() const { return shared_ == nullptr; }
  // Equals HashOf(view()), at no cost.
  std::uint32_t hash() const { return shared_ == nullptr ? 0 : shared_->hash; }
  static std::uint32_t HashOf(std::string_view text);
  void Prefetch() const { __builtin_prefetch(shared_); }

  friend bool operator==(const Text& a, const Text& b) {
    return a.shared_ == b.shared_ || (a.hash() == b.hash() && a.view() == b.view());
  }
  friend bool operator==(const Text& a, std::string_view b) { return a.view() == b; }
  friend bool operator==(const Text& a, const char* b) { return a.view() == b; }
  friend bool operator==(const Text& a, const std::string& b) { return a.view() == b; }
  friend std::strong_ordering operator<=>(const Text& a, const Text& b) {
    // These two settle most pairs without a call.
    if (a.shared_ == b.shared_) return std::strong_ordering::equal;
    if (!a.empty() && !b.empty() && a.first_byte() != b.first_byte()) return a.first_byte() <=> b.first_byte();
    return a.view() <=> b.view();
  }
  friend std::string_view format_as(const Text& text) { return text.view(); }

  template <typename H>
  friend H AbslHashValue(H state, const Text& text) {
    return H::combine(std::move(state), text.hash());
  }

 private:
  friend class TextPool;

  // The bytes follow this header in one allocation.
  struct Shared {
    std::atomic<std::uint32_t> users;
    std::uint32_t size;
    std::uint32_t hash;
    const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
  };

  unsigned char first_byte() const { return static_cast<unsigned char>(*shared_->bytes()); }
  void Release();

  Shared* shared_ = nullptr;
};

// Hands out the same Text for strings that it has seen lately, in bounded memory.
// Not thread-safe: each reader owns one.
class TextPool {
 public:
  Text Intern(std::string_view text);

 private:
  std::vector<Text> recent_;
  std::vector<std::uint8_t> tags_;  // Some bits of each one's hash: most of them have left the CPU's caches.
  Text evicted_;                    // Released one turn later, when it is back in them.
};

}  // namespace runlens
