#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace runlens {

struct EmbeddedFile {
  std::string_view path;  // Within its folder: "logs/vision/train-7/main.log".
  std::string_view bytes;
};

// A folder that is compiled into the program. `embed_folder(<target> <Function> <folder>)` in a layer.cmake
// defines `EmbeddedFolder <Function>()` in this namespace; the layer declares it in a header of its own.
class EmbeddedFolder {
 public:
  // `files` must be sorted by path, and live for ever.
  constexpr explicit EmbeddedFolder(std::span<const EmbeddedFile> files) : files_(files) {}

  std::optional<std::string_view> Find(std::string_view path) const;
  // The files whose paths start with `prefix`, sorted by path.
  std::span<const EmbeddedFile> List(std::string_view prefix = {}) const;

 private:
  std::span<const EmbeddedFile> files_;
};

}  // namespace runlens
