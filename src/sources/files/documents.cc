#include "sources/files/documents.h"

#include <cctype>
#include <utility>
#include <vector>

#include "base/io/kubectl_text.h"
#include "base/io/metered_stream.h"
#include "base/json/json_splitter.h"
#include "base/text/quantity.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "sources/files/how_to_save.h"
#include "sources/files/yaml_as_json.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxUntypedBytes = std::size_t{1} << 30U;
constexpr int kMaxListDepth = 4;

Failure TableOutput() { return Fail(Code::kInvalid, "it is kubectl's text for people, not data; {}", kHowToSave); }

// Holds one input to its limits.
class InputMeter {
 public:
  explicit InputMeter(const DocumentLimits& limits) : limits_(limits) {}

  Result<void> AddBytes(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > limits_.bytes) return Fail(Code::kInvalid, "it is larger than the limit of {}B", Size(limits_.bytes));
    if (bytes_ - bytes_at_last_object_ <= limits_.bytes_between_objects) return {};
    return Fail(Code::kInvalid, "it goes on for more than {}B without an object", Size(limits_.bytes_between_objects));
  }

  Result<void> AddObject() {
    bytes_at_last_object_ = bytes_;
    if (++objects_ <= limits_.objects) return {};
    return Fail(Code::kInvalid, "it has more than the limit of {} objects", limits_.objects);
  }

 private:
  static std::string Size(std::size_t bytes) { return FormatAmount("memory", static_cast<Amount>(bytes)); }

  DocumentLimits limits_;
  std::size_t bytes_ = 0;
  std::size_t bytes_at_last_object_ = 0;
  std::size_t objects_ = 0;
};

// One JSON document: a list, or a single object.
class Document {
 public:
  Document(ObjectDecoder& decoder, const DocumentVisitor& visitor, InputMeter& meter, int depth)
      : decoder_(&decoder), visitor_(&visitor), meter_(&meter), depth_(depth) {}

  Result<void> Read(JsonSplitter& splitter) {
    while (true) {
      const Result<std::optional<JsonPart>> next = splitter.Next();
      RETURN_IF_ERROR(next);
      const JsonPart part = next->value_or(JsonPart{});
      if (part.type != JsonPart::Type::kMember) RETURN_IF_ERROR(meter_->AddObject());
      if (part.type == JsonPart::Type::kEnd) return Finish(splitter.saw_array());
      RETURN_IF_ERROR(part.type == JsonPart::Type::kElement ? AddItem(part.json) : AddMember(part));
    }
  }

 private:
  Result<Heading> Load(std::string_view json) {
    decoder_->LoadJson(json);
    return decoder_->ReadJsonHeading();
  }

  Result<Heading> LoadMembers() { return Load(fmt::format("{{{}}}", members_)); }

  Result<void> AddMember(const JsonPart& part) {
    members_ += fmt::format("{}\"{}\":{}", members_.empty() ? "" : ",", part.key, part.json);
    if (members_.size() <= kMaxItemBytes) return {};
    return Fail(Code::kInvalid, "one object is larger than the limit of {} MiB", kMaxItemBytes >> 20U);
  }

  Result<void> AddItem(std::string_view json) {
    if (++items_ == 1) list_ = LoadMembers().value_or(Heading{});
    const Result<Heading> item = Load(json);
    if (!item) {
      ++odd_;
      visitor_->on_gap(fmt::format("item {}: {}", items_, item.error().message));
    } else if (item->api_kind.ends_with("List")) {
      if (depth_ == kMaxListDepth) return Fail(Code::kInvalid, "lists are nested more than {} deep", kMaxListDepth);
      const std::unique_ptr<ByteStream> inner = StreamOf(std::string(json));
      JsonSplitter splitter(*inner, "items", kMaxItemBytes);
      return Document(*decoder_, *visitor_, *meter_, depth_ + 1).Read(splitter);
    } else if (!item->api_kind.empty()) {
      visitor_->on_object(*item);
    } else if (list_.api_kind.empty() || list_.api_version.empty()) {
      return HoldUntilKindIsKnown(json);
    } else {
      VisitAsItemOfList();
    }
    return {};
  }

  Result<void> HoldUntilKindIsKnown(std::string_view json) {
    untyped_bytes_ += untyped_.emplace_back(json).size() + sizeof(std::string);
    if (untyped_bytes_ <= kMaxUntypedBytes) return {};
    return Fail(Code::kInvalid, "more than 1 GiB of items come before the kind of their list");
  }

  void VisitAsItemOfList() {
    constexpr std::string_view kList = "List";
    const std::string& kind = list_.api_kind;
    if (kind.size() > kList.size() && kind.ends_with(kList)) {
      visitor_->on_object({.api_version = list_.api_version, .api_kind = kind.substr(0, kind.size() - kList.size())});
    } else {
      ++kindless_;
    }
  }

  Result<void> Finish(bool has_items) {
    const Result<Heading> heading = LoadMembers();
    if (!heading) return Fail(Code::kInvalid, "not valid JSON");
    list_ = *heading;
    if (list_.api_kind == "Status" && !has_items) {
      return Fail(Code::kInvalid, "it is an error from the API server, not objects: {}", list_.message);
    }
    if (list_.api_kind == "Table") return TableOutput();
    if (has_items || list_.api_kind.ends_with("List")) return FinishList();
    if (list_.api_kind.empty()) {
      return Fail(Code::kInvalid, "it has no \"kind\", so it is no Kubernetes object or list; {}", kHowToSave);
    }
    visitor_->on_object(list_);
    visitor_->on_end(/*is_list=*/false);
    return {};
  }

  Result<void> FinishList() {
    for (const std::string& json : untyped_) {
      decoder_->LoadJson(json);
      VisitAsItemOfList();
    }
    if (odd_ > 0 && odd_ == items_) {
      return Fail(Code::kInvalid, "none of its items is a Kubernetes object; {}", kHowToSave);
    }
    if (kindless_ > 0 && kindless_ + odd_ == items_) {
      return Fail(Code::kInvalid, "neither the list nor its items name a kind of object; {}", kHowToSave);
    }
    if (kindless_ > 0) visitor_->on_gap(fmt::format("{} of the items have no kind", kindless_));
    if (!list_.continue_token.empty()) visitor_->on_gap("it is one page of a longer list");
    visitor_->on_end(/*is_list=*/true);
    return {};
  }

  ObjectDecoder* decoder_;
  const DocumentVisitor* visitor_;
  InputMeter* meter_;
  int depth_;
  std::string members_;
  Heading list_;
  std::size_t items_ = 0;
  std::size_t odd_ = 0;
  std::size_t kindless_ = 0;
  std::vector<std::string> untyped_;
  std::size_t untyped_bytes_ = 0;
};

// Returns how many documents there were.
Result<std::size_t> ReadJsonDocuments(ByteStream& json, ObjectDecoder& decoder, const DocumentVisitor& visitor,
                                      InputMeter& meter, const std::function<void(std::string_view)>& on_chatter) {
  JsonSplitter splitter(json, "items", kMaxItemBytes);
  ChatterFilter chatter;
  for (std::size_t documents = 0;;) {
    const Result<char> next = splitter.Peek();
    RETURN_IF_ERROR(next);
    if (*next == '\0') return documents;
    if (*next == '{' || *next == '[') {
      RETURN_IF_ERROR(Document(decoder, visitor, meter, 0).Read(splitter));
      chatter = {};
      ++documents;
      continue;
    }
    const Result<std::string> line = splitter.SkipLine();
    RETURN_IF_ERROR(line);
    if (chatter.Drops(*line)) {
      on_chatter(*line);
    } else if (line->starts_with("---")) {
      chatter = {};
    } else if (!line->starts_with('#')) {
      return Fail(Code::kInvalid, "not valid JSON: a document is followed by \"{}\"", CutAtCharacter(Trim(*line), 40));
    }
  }
}

std::string_view FirstLineOfData(std::string_view text) {
  for (ChatterFilter chatter; !text.empty(); text = After(text, "\n")) {
    const std::string_view line = Trim(Before(text, "\n"));
    if (!chatter.Drops(line) && !line.empty() && !line.starts_with('#')) return line;
  }
  return {};
}

// Such as a row of a table without its header. YAML would take any number of them for one long word.
bool IsProse(std::string_view line) {
  const bool starts_with_word = !line.empty() && std::isalnum(static_cast<unsigned char>(line.front())) != 0;
  return starts_with_word && !Contains(Before(line, "  "), ":");
}

}  // namespace

Result<void> ReadDocuments(std::unique_ptr<ByteStream> text, ObjectDecoder& decoder, const DocumentVisitor& visitor,
                           const DocumentLimits& limits) {
  constexpr std::size_t kHeadBytes = std::size_t{128} << 10U;
  Result<std::string> head = ReadAtLeast(*text, kHeadBytes);
  RETURN_IF_ERROR(head);
  const std::string_view first = FirstLineOfData(std::string_view(*head).substr(0, kHeadBytes));
  if (IsKubectlTable(first)) return TableOutput();
  if (Contains(first, std::string_view("\0", 1))) return Fail(Code::kInvalid, "it is not text; {}", kHowToSave);
  if (IsProse(first)) return NeitherJsonNorYaml();
  const bool is_json = first.starts_with('{') || first.starts_with('[');
  InputMeter meter(limits);
  MeteredStream metered(Prepend(*std::move(head), std::move(text)),
                        [&](std::size_t bytes) { return meter.AddBytes(bytes); });

  std::string kubectl_error;
  const auto on_chatter = [&](std::string_view line) {
    if (std::string error = KubectlErrorIn(line); !error.empty()) visitor.on_gap(kubectl_error = std::move(error));
  };
  const std::unique_ptr<ByteStream> converted = is_json ? nullptr : YamlAsJson(metered, on_chatter);
  const Result<std::size_t> documents =
      ReadJsonDocuments(is_json ? metered : *converted, decoder, visitor, meter, on_chatter);
  RETURN_IF_ERROR(documents);
  if (*documents > 0) return {};
  return Fail(Code::kInvalid, "it holds no data; {}", kubectl_error.empty() ? kHowToSave : kubectl_error);
}

}  // namespace runlens
