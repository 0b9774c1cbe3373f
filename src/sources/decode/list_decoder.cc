#include <utility>

#include "base/json/json_splitter.h"
#include "sources/decode/frame_reader.h"
#include "sources/decode/object_decoder.h"
#include "sources/decode/protobuf_walker.h"
#include "sources/decode/wire.h"

namespace runlens {
namespace {

class ListDecoder {
 public:
  ListDecoder(const ResourceType& type, const std::function<void(std::size_t)>& on_progress)
      : type_(&type), on_progress_(&on_progress) {}

  Result<void> ReadJson(ByteStream& body) {
    JsonSplitter splitter(body, "items", kMaxItemBytes);
    const Result<char> first = splitter.Peek();
    RETURN_IF_ERROR(first);
    if (*first != '{') return NoList();
    Heading heading;
    while (true) {
      const Result<std::optional<JsonPart>> next = splitter.Next();
      RETURN_IF_ERROR(next);
      const JsonPart part = next->value_or(JsonPart{});
      if (part.type == JsonPart::Type::kEnd) break;
      if (part.type == JsonPart::Type::kElement) {
        decoder_.LoadJson(part.json);
        Add(decoder_.DecodeJson(*type_));
      } else if (part.key == "kind" || part.key == "metadata") {
        decoder_.LoadJson(fmt::format("{{\"{}\":{}}}", part.key, part.json));
        const Result<Heading> member = decoder_.ReadJsonHeading();
        if (!member) return NoList();
        if (part.key == "kind") heading = *member;
        if (part.key == "metadata") SetMetadata(*member);
      }
    }
    if (!splitter.saw_array() && !heading.api_kind.ends_with("List")) return NoList();
    // Reading to the end lets the stream report a cut, and frees its connection.
    const Result<char> after = splitter.Peek();
    RETURN_IF_ERROR(after);
    return *after == '\0' ? Result<void>() : NoList();
  }

  // The envelope is {typeMeta = 1 {apiVersion = 1, kind = 2}, raw = 2}, and `raw` is the list.
  Result<void> ReadProtobuf(ByteStream& body) {
    FrameReader reader(body);
    const Result<std::string_view> magic = reader.Take(kProtobufMagic.size());
    RETURN_IF_ERROR(magic);
    if (*magic != kProtobufMagic) return NoList();
    bool has_list = false;
    while (true) {
      const Result<bool> at_end = reader.AtEnd();
      RETURN_IF_ERROR(at_end);
      if (*at_end) return has_list ? Result<void>() : NoList();
      const Result<FieldHead> head = TakeHead(reader);
      RETURN_IF_ERROR(head);
      has_list = has_list || head->number == 2;
      RETURN_IF_ERROR(head->number == 2 ? ReadItems(reader, head->size) : ReadEnvelopeField(reader, *head));
    }
  }

  DecodedList Take() {
    ReportProgress();
    return std::move(list_);
  }

 private:
  struct FieldHead {
    std::uint64_t number;
    std::uint64_t size;
  };

  Failure NoList() const { return Fail(Code::kInvalid, "the reply is no list of {}", type_->plural); }

  // Every field of an envelope or a list is length-delimited.
  Result<FieldHead> TakeHead(FrameReader& reader) const {
    const Result<std::uint64_t> tag = reader.TakeVarint();
    RETURN_IF_ERROR(tag);
    if (*tag % 8 != 2) return NoList();
    const Result<std::uint64_t> size = reader.TakeVarint();
    RETURN_IF_ERROR(size);
    return FieldHead{*tag / 8, *size};
  }

  Result<void> ReadEnvelopeField(FrameReader& reader, const FieldHead& head) {
    const Result<std::string_view> bytes = reader.Take(head.size);
    RETURN_IF_ERROR(bytes);
    if (head.number != 1) return {};
    api_version_ = ProtobufField(*bytes, 1);
    return ProtobufField(*bytes, 2).ends_with("List") ? Result<void>() : NoList();
  }

  // The list is {metadata = 1, items = 2}.
  Result<void> ReadItems(FrameReader& reader, std::uint64_t size) {
    const std::uint64_t start = reader.position();
    while (reader.position() - start < size) {
      const Result<FieldHead> head = TakeHead(reader);
      RETURN_IF_ERROR(head);
      const Result<std::string_view> bytes = reader.Take(head->size);
      RETURN_IF_ERROR(bytes);
      if (head->number == 1) SetMetadata(decoder_.ReadProtobufListMetadata(*bytes));
      if (head->number == 2) Add(decoder_.DecodeProtobuf(*type_, api_version_, *bytes));
    }
    return reader.position() - start == size ? Result<void>() : NoList();
  }

  void SetMetadata(const Heading& heading) {
    list_.resource_version = heading.resource_version;
    list_.continue_token = heading.continue_token;
  }

  void Add(Result<ObjectPtr> object) {
    constexpr std::size_t kItemsPerReport = 500;
    if (!object) {
      list_.skipped.push_back(object.error().message);
    } else if (*object != nullptr) {
      list_.objects.push_back(*std::move(object));
    }
    if (++unreported_ == kItemsPerReport) ReportProgress();
  }

  void ReportProgress() {
    if (*on_progress_ && unreported_ > 0) (*on_progress_)(unreported_);
    unreported_ = 0;
  }

  const ResourceType* type_;
  const std::function<void(std::size_t)>* on_progress_;
  ObjectDecoder decoder_;
  std::string api_version_;
  DecodedList list_;
  std::size_t unreported_ = 0;
};

}  // namespace

Result<DecodedList> DecodeList(const ResourceType& type, Encoding encoding, ByteStream& body,
                               const std::function<void(std::size_t)>& on_progress) {
  ListDecoder decoder(type, on_progress);
  RETURN_IF_ERROR(encoding == Encoding::kJson ? decoder.ReadJson(body) : decoder.ReadProtobuf(body));
  return decoder.Take();
}

}  // namespace runlens
