#include "base/text/text.h"

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <bit>
#include <cstring>
#include <new>

#include "base/text/same_bytes.h"

namespace runlens {
namespace {

// Of the length and three words alone, which is much cheaper than a whole hash. A clash costs only some sharing.
std::uint64_t Glance(std::string_view text) {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15U;
  std::uint64_t mixed = text.size();
  if (text.size() < sizeof(mixed)) {
    for (const char byte : text) mixed = (mixed << 8U) | static_cast<unsigned char>(byte);
    return mixed * kOdd;
  }
  const std::size_t last = text.size() - sizeof(mixed);
  const auto spread = [&](std::size_t at, int turn) { return std::rotl(WordAt<std::uint64_t>(text, at) * kOdd, turn); };
  return (mixed ^ spread(0, 13) ^ spread(last / 2, 29) ^ spread(last, 47)) * kOdd;
}

}  // namespace

Text::Text(std::string_view text) {
  if (text.empty()) return;
  void* memory = ::operator new(sizeof(Shared) + text.size());
  std::memcpy(static_cast<char*>(memory) + sizeof(Shared), text.data(), text.size());
  shared_ = new (memory) Shared{{1}, static_cast<std::uint32_t>(text.size()), HashOf(text)};
}

void Text::Release() {
  if (shared_->users.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(shared_);
}

std::uint32_t Text::HashOf(std::string_view text) {
  if (text.empty()) return 0;
  return static_cast<std::uint32_t>(absl::HashOf(absl::string_view(text.data(), text.size())));
}

Text TextPool::Intern(std::string_view text) {
  // Two slots a bucket, the last one used first: a run of unique names cannot push out a common label.
  constexpr unsigned kBucketBits = 12;
  if (text.empty()) return {};
  if (recent_.empty()) {
    recent_.resize(std::size_t{2} << kBucketBits);
    tags_.resize(recent_.size());
  }
  const std::uint64_t glance = Glance(text);
  const auto tag = static_cast<std::uint8_t>(glance >> (56 - kBucketBits));
  const auto holds_it = [&](std::size_t slot) { return tags_[slot] == tag && SameBytes(recent_[slot], text); };
  const std::size_t first = 2 * (glance >> (64 - kBucketBits));
  const std::size_t second = first + 1;
  if (holds_it(first)) return recent_[first];
  if (!holds_it(second)) {
    recent_[second].Prefetch();
    evicted_ = std::exchange(recent_[second], text);
  }
  tags_[second] = std::exchange(tags_[first], tag);
  std::swap(recent_[first].shared_, recent_[second].shared_);
  return recent_[first];
}

}  // namespace runlens
