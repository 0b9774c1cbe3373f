#include <utility>

#include "base/io/line_reader.h"
#include "base/text/strings.h"
#include "sources/decode/frame_reader.h"
#include "sources/decode/object_decoder.h"
#include "sources/decode/protobuf_walker.h"
#include "sources/decode/wire.h"

namespace runlens {
namespace {

using Type = WatchEvent::Type;
using NextEvent = Result<std::optional<WatchEvent>>;

Failure NoEvent() { return Fail(Code::kInvalid, "the watch sent something that is no event"); }

// `read_status` and `read_object` read the event's object as one or the other.
template <typename ReadStatus, typename ReadObject>
NextEvent MakeEvent(std::string_view type, ObjectDecoder& decoder, ReadStatus read_status, ReadObject read_object) {
  if (type == "ERROR") {
    Heading status = read_status();
    return WatchEvent{.type = Type::kError, .error_status = status.code, .problem = std::move(status.message)};
  }
  if (type != "ADDED" && type != "MODIFIED" && type != "DELETED" && type != "BOOKMARK") return NoEvent();
  Result<ObjectPtr> object = read_object();
  WatchEvent event{.resource_version = decoder.resource_version()};
  if (type == "BOOKMARK") return event;
  event.type = type == "DELETED" ? Type::kDeleted : Type::kChanged;
  if (object) {
    event.object = *std::move(object);
  } else {
    event.problem = object.error().message;
  }
  return event;
}

// One {"type": ..., "object": ...} a line.
class JsonWatchDecoder : public WatchDecoder {
 public:
  JsonWatchDecoder(const ResourceType& type, ByteStream& body) : type_(&type), lines_(body, kMaxItemBytes) {}

  NextEvent Next() override {
    while (true) {
      const Result<std::optional<Line>> line = lines_.Next();
      RETURN_IF_ERROR(line);
      if (!*line) return std::nullopt;
      if (!Trim((*line)->text).empty()) return Decode(**line);
    }
  }

  bool HasBufferedEvent() const override { return lines_.HasBufferedLine(); }

 private:
  NextEvent Decode(const Line& line) {
    if (line.truncated) {
      return Fail(Code::kInvalid, "one object is larger than the limit of {} MiB", kMaxItemBytes >> 20U);
    }
    decoder_.LoadJson(line.text);
    const Result<Heading> heading = decoder_.ReadJsonHeading();
    if (!heading) return line.terminated ? NoEvent() : Fail(Code::kInvalid, "the watch ended inside an event");
    return MakeEvent(
        heading->event_type, decoder_, [&] { return decoder_.ReadJsonHeading("object").value_or(Heading{}); },
        [&] { return decoder_.DecodeJson(*type_, "object"); });
  }

  const ResourceType* type_;
  LineReader lines_;
  ObjectDecoder decoder_;
};

// Each frame is a big-endian length and {type = 1, object = 2 {raw = 1}}, whose `raw` has magic and an envelope.
class ProtobufWatchDecoder : public WatchDecoder {
 public:
  ProtobufWatchDecoder(const ResourceType& type, ByteStream& body) : type_(&type), frames_(body) {}

  NextEvent Next() override {
    const Result<bool> at_end = frames_.AtEnd();
    RETURN_IF_ERROR(at_end);
    if (*at_end) return std::nullopt;
    Result<std::string_view> bytes = frames_.Take(kLengthBytes);
    if (bytes) bytes = frames_.Take(LengthIn(*bytes));
    RETURN_IF_ERROR(bytes);

    std::string_view envelope = ProtobufField(ProtobufField(*bytes, 2), 1);
    if (!envelope.starts_with(kProtobufMagic)) return NoEvent();
    envelope.remove_prefix(kProtobufMagic.size());
    const std::string_view object = ProtobufField(envelope, 2);
    return MakeEvent(
        ProtobufField(*bytes, 1), decoder_, [&] { return decoder_.ReadProtobufStatus(object); },
        [&] { return decoder_.DecodeProtobuf(*type_, ProtobufField(ProtobufField(envelope, 1), 1), object); });
  }

  bool HasBufferedEvent() const override {
    const std::string_view buffered = frames_.buffered();
    return buffered.size() >= kLengthBytes && buffered.size() - kLengthBytes >= LengthIn(buffered);
  }

 private:
  static constexpr std::size_t kLengthBytes = 4;

  static std::size_t LengthIn(std::string_view frame) {
    std::size_t length = 0;
    for (const char byte : frame.substr(0, kLengthBytes)) length = (length * 256) + static_cast<unsigned char>(byte);
    return length;
  }

  const ResourceType* type_;
  FrameReader frames_;
  ObjectDecoder decoder_;
};

}  // namespace

std::unique_ptr<WatchDecoder> WatchDecoder::Create(const ResourceType& type, Encoding encoding, ByteStream& body) {
  if (encoding == Encoding::kJson) return std::make_unique<JsonWatchDecoder>(type, body);
  return std::make_unique<ProtobufWatchDecoder>(type, body);
}

}  // namespace runlens
