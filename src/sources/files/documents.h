#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "sources/decode/object_decoder.h"

namespace runlens {

struct DocumentVisitor {
  // Called with each object loaded into the decoder. The heading has its kind, or else that of its list.
  std::function<void(const Heading&)> on_object;
  // Something is missing, though the rest can be read: an item without a kind, an error that kubectl printed.
  std::function<void(std::string)> on_gap;
  // After the objects of each document.
  std::function<void(bool is_list)> on_end = [](bool /*is_list*/) {};
};

// Far above the largest cluster. They end input that would never end.
struct DocumentLimits {
  std::size_t bytes = std::size_t{16} << 30U;
  std::size_t bytes_between_objects = std::size_t{64} << 20U;
  std::size_t objects = 2'000'000;  // Lists and odd items count too.
};

// Finds the objects in UTF-8 text that kubectl or the API server wrote: lists and single objects, as one or
// more documents of JSON or YAML. Errors give the cause alone.
Result<void> ReadDocuments(std::unique_ptr<ByteStream> text, ObjectDecoder& decoder, const DocumentVisitor& visitor,
                           const DocumentLimits& limits = {});

}  // namespace runlens
