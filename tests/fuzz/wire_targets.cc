// What an API server, or something in its place, sends.
#include "base/json/json.h"
#include "base/json/json_splitter.h"
#include "base/text/strings.h"
#include "fuzz/targets.h"
#include "sources/decode/wire.h"

namespace runlens::fuzz {
namespace {

// The kind that `input` names first, so that a recorded reply is a seed as it is.
const ResourceType& TypeNamedIn(std::string_view input) {
  const std::string_view start = input.substr(0, 200);
  for (const ResourceType& type : ResourceTypes()) {
    if (Contains(start, std::string(type.api_kind) + "List")) return type;
  }
  return *FindResourceType("", "Pod");
}

std::string IdentityOf(const ObjectPtr& object) {
  return object == nullptr ? "none" : fmt::format("{}/{} {}", object->ns, object->name, object->uid);
}

Result<std::string> OutlineList(std::string_view input, Encoding encoding, std::size_t piece_bytes) {
  const Result<DecodedList> list = DecodeList(TypeNamedIn(input), encoding, *StreamOf(std::string(input), piece_bytes));
  RETURN_IF_ERROR(list);
  std::string outline = Join(list->skipped, "\n") + list->resource_version + list->continue_token;
  for (const ObjectPtr& object : list->objects) {
    Require(object != nullptr && !object->name.empty());
    outline += IdentityOf(object);
  }
  return outline;
}

void CheckList(std::string_view input, Encoding encoding) {
  const Result<std::string> whole = OutlineList(input, encoding, kOnePiece);
  RequireSame(whole.value_or("an error"), OutlineList(input, encoding, SmallPieces(input)).value_or("an error"));
}

std::string OutlineWatch(std::string_view input, std::size_t piece_bytes) {
  const std::unique_ptr<ByteStream> body = StreamOf(std::string(input), piece_bytes);
  const Encoding encoding = input.starts_with('\0') ? Encoding::kProtobuf : Encoding::kJson;
  const std::unique_ptr<WatchDecoder> decoder = WatchDecoder::Create(TypeNamedIn(input), encoding, *body);
  std::string outline;
  while (true) {
    const Result<std::optional<WatchEvent>> next = decoder->Next();
    if (!next) return outline + next.error().message;
    if (!*next) return outline;
    const WatchEvent& event = **next;
    outline += fmt::format("{} {} {} {} {}\n", static_cast<int>(event.type), IdentityOf(event.object),
                           event.resource_version, event.error_status, event.problem);
  }
}

Result<std::vector<std::string>> SplitInParts(std::string_view input, std::size_t piece_bytes) {
  const std::unique_ptr<ByteStream> stream = StreamOf(std::string(input), piece_bytes);
  JsonSplitter splitter(*stream, "items");
  for (std::vector<std::string> parts;;) {
    const Result<std::optional<JsonPart>> part = splitter.Next();
    RETURN_IF_ERROR(part);
    if (!*part) return parts;
    if ((*part)->type != JsonPart::Type::kEnd) parts.emplace_back((*part)->json);
  }
}

}  // namespace

void ProtobufList(std::string_view input) { CheckList(input, Encoding::kProtobuf); }

void JsonList(std::string_view input) { CheckList(input, Encoding::kJson); }

void WatchFrames(std::string_view input) {
  RequireSame(OutlineWatch(input, kOnePiece), OutlineWatch(input, SmallPieces(input)));
}

// simdjson is the reference: what it takes for an array splits into its elements.
void ListSplitting(std::string_view input) {
  const auto whole = SplitInParts(input, kOnePiece);
  const auto pieced = SplitInParts(input, SmallPieces(input));
  Require(whole ? pieced && *whole == *pieced : !pieced);
  const Json reference = Json::Parse(input).value_or(Json());
  if (reference.is_object()) Require(whole.has_value());
  if (!reference.is_array()) return;
  Require(whole && whole->size() == reference.items().size());
  for (std::size_t i = 0; i < whole->size(); ++i) {
    RequireSame(Json::Parse("[" + (*whole)[i] + "]").value().items().at(0).Dump(), reference.items()[i].Dump());
  }
}

}  // namespace runlens::fuzz
