#include "base/io/embedded.h"

#include <algorithm>

namespace runlens {

std::optional<std::string_view> EmbeddedFolder::Find(std::string_view path) const {
  const std::span<const EmbeddedFile> found = List(path);
  if (found.empty() || found.front().path != path) return std::nullopt;
  return found.front().bytes;
}

std::span<const EmbeddedFile> EmbeddedFolder::List(std::string_view prefix) const {
  const auto start_of = [&](const EmbeddedFile& file) { return file.path.substr(0, prefix.size()); };
  const auto found = std::ranges::equal_range(files_, prefix, {}, start_of);
  return {found.begin(), found.end()};
}

}  // namespace runlens
