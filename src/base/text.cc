#include "base/text.h"

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <cstring>
#include <new>

namespace runlens {

Text::Text(std::string_view text) : Text(text, HashOf(text)) {}

Text::Text(std::string_view text, std::uint32_t hash) {
  if (text.empty()) return;
  void* memory = ::operator new(sizeof(Shared) + text.size());
  std::memcpy(static_cast<char*>(memory) + sizeof(Shared), text.data(), text.size());
  shared_ = new (memory) Shared{{1}, static_cast<std::uint32_t>(text.size()), hash};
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
  constexpr std::size_t kBuckets = 4096;
  if (text.empty()) return {};
  if (recent_.empty()) recent_.resize(2 * kBuckets);
  const std::uint32_t hash = Text::HashOf(text);
  Text& first = recent_[2 * (hash % kBuckets)];
  if (first.hash() == hash && first == text) return first;
  Text& second = recent_[(2 * (hash % kBuckets)) + 1];
  if (second.hash() != hash || second != text) second = Text(text, hash);
  std::swap(first.shared_, second.shared_);
  return first;
}

}  // namespace runlens
