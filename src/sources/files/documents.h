#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "sources/decode/object_decoder.h"
#include "sources/files/input_meter.h"

namespace runlens {

struct DocumentVisitor {
  // Called with each object loaded into the decoder. The heading has its kind, or else that of its list.
  // `is_deleted` is for the object of a watch's DELETED event.
  std::function<void(const Heading&, bool is_deleted)> on_object;
  // Something is missing, though the rest can be read: an item without a kind, an error that kubectl printed.
  std::function<void(std::string)> on_gap;
  // After the objects of each document. `list` is null for a single object.
  std::function<void(const Heading* list)> on_end;
};

// "Pod" for a PodList. Empty for a plain List.
std::string_view ItemKindOf(const Heading& list);

// Finds the objects in UTF-8 text that kubectl or the API server wrote: lists, single objects and watch events, as one
// or more documents of JSON or YAML. Returns how many documents there were. Errors give the cause alone.
Result<std::size_t> ReadDocuments(std::unique_ptr<ByteStream> text, ObjectDecoder& decoder,
                                  const DocumentVisitor& visitor, InputMeter& meter);

}  // namespace runlens
