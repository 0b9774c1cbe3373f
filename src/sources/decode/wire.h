#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "model/object.h"
#include "sources/decode/resource_types.h"

// Reads the bodies of the API server's lists and watches, item by item as the bytes arrive.
namespace runlens {

enum class Encoding : std::uint8_t { kJson, kProtobuf };

struct DecodedList {
  std::vector<ObjectPtr> objects;
  std::vector<std::string> skipped;  // A line for each item that could not be read.
  std::string resource_version;
  std::string continue_token;
};

// A body that is cut short or is no list is an error; one odd item is not.
// `on_progress`, if set, is told now and then how many more items have been read.
Result<DecodedList> DecodeList(const ResourceType& type, Encoding encoding, ByteStream& body,
                               const std::function<void(std::size_t)>& on_progress = {});

struct WatchEvent {
  enum class Type : std::uint8_t { kChanged, kDeleted, kBookmark, kError };

  Type type = Type::kBookmark;
  ObjectPtr object;  // Null for a bookmark, an error, and an object that is not kept or could not be read.
  std::string resource_version;
  int error_status = 0;  // For kError: the code of its Status, such as 410.
  std::string problem;   // The message of an error, or why the object could not be read.
};

class WatchDecoder {
 public:
  // `body` must outlive the decoder.
  static std::unique_ptr<WatchDecoder> Create(const ResourceType& type, Encoding encoding, ByteStream& body);
  virtual ~WatchDecoder() = default;

  // Waits for the next event. Nothing at a clean end; an error if the stream broke, or ended inside an event.
  virtual Result<std::optional<WatchEvent>> Next() = 0;
  // Whether Next can answer without waiting, so that a burst can be applied as one batch.
  virtual bool HasBufferedEvent() const = 0;
};

}  // namespace runlens
