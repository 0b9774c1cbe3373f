#include "sources/files/documents.h"

#include <cctype>
#include <utility>
#include <vector>

#include "base/io/kubectl_text.h"
#include "base/io/metered_stream.h"
#include "base/json/json_splitter.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "sources/files/how_to_save.h"
#include "sources/files/yaml_as_json.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxUntypedBytes = std::size_t{1} << 30U;
constexpr int kMaxListDepth = 4;

Failure TableOutput() { return NoObjects("it is a table or describe output, not JSON or YAML; {}", kHowToSave); }

void NoteChatter(std::string_view line, const DocumentVisitor& visitor) {
  if (std::string error = KubectlErrorIn(line); !error.empty()) visitor.on_gap(std::move(error));
}

bool IsWatchEventType(std::string_view type) {
  return type == "ADDED" || type == "MODIFIED" || type == "DELETED" || type == "BOOKMARK" || type == "ERROR";
}

// One JSON document: a list, a single object, or a watch event.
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

  bool has_items() const { return items_ > 0; }
  // Whether it was read to its end as one, even if Read then failed.
  bool is_watch_event() const { return is_watch_event_; }

 private:
  Result<Heading> Load(std::string_view json) {
    decoder_->LoadJson(json);
    return decoder_->ReadJsonHeading();
  }

  Result<Heading> LoadMembers() { return Load(fmt::format("{{{}}}", members_)); }

  Result<void> AddMember(const JsonPart& part) {
    if (part.key == "object") event_object_ = part.json;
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
      visitor_->on_object(*item, /*is_deleted=*/false);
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
    if (const std::string_view kind = ItemKindOf(list_); !kind.empty()) {
      visitor_->on_object({.api_version = list_.api_version, .api_kind = std::string(kind)}, /*is_deleted=*/false);
    } else {
      ++kindless_;
    }
  }

  Result<void> Finish(bool has_items) {
    const Result<Heading> heading = LoadMembers();
    if (!heading) return Fail(Code::kInvalid, "not valid JSON");
    list_ = *heading;
    if (list_.api_kind == "Status" && !has_items) {
      return NoObjects("it is an error from the API server, not objects: {}", list_.message);
    }
    if (list_.api_kind == "Table") return TableOutput();
    if (has_items || list_.api_kind.ends_with("List")) return FinishList();
    is_watch_event_ = list_.api_kind.empty() && IsWatchEventType(list_.event_type) && !event_object_.empty();
    if (is_watch_event_) return FinishWatchEvent(list_.event_type);
    if (list_.api_kind.empty()) {
      return NoObjects("it has no \"kind\", so it is not a Kubernetes object or list; {}", kHowToSave);
    }
    visitor_->on_object(list_, /*is_deleted=*/false);
    visitor_->on_end(nullptr);
    return {};
  }

  Result<void> FinishWatchEvent(std::string_view type) {
    if (type == "BOOKMARK") return {};
    const Heading object = Load(event_object_).value_or(Heading{});
    if (type == "ERROR") {
      return NoObjects("the API server ended the watch with an error: {}", CutInMiddle(object.message, 500));
    }
    if (object.api_kind == "Table") return TableOutput();
    if (object.api_kind.empty()) return NoObjects("a watch event holds no Kubernetes object");
    visitor_->on_object(object, /*is_deleted=*/type == "DELETED");
    visitor_->on_end(nullptr);
    return {};
  }

  Result<void> FinishList() {
    for (const std::string& json : untyped_) {
      decoder_->LoadJson(json);
      VisitAsItemOfList();
    }
    if (odd_ > 0 && odd_ == items_) {
      return NoObjects("none of its items is a Kubernetes object; {}", kHowToSave);
    }
    if (kindless_ > 0 && kindless_ + odd_ == items_) {
      return NoObjects("neither the list nor its items name a kind of object; {}", kHowToSave);
    }
    if (kindless_ > 0) visitor_->on_gap(fmt::format("{} of the items have no kind", kindless_));
    if (!list_.continue_token.empty()) visitor_->on_gap("it is one page of a longer list");
    visitor_->on_end(&list_);
    return {};
  }

  ObjectDecoder* decoder_;
  const DocumentVisitor* visitor_;
  InputMeter* meter_;
  int depth_;
  std::string members_;
  std::string event_object_;
  bool is_watch_event_ = false;
  Heading list_;
  std::size_t items_ = 0;
  std::size_t odd_ = 0;
  std::size_t kindless_ = 0;
  std::vector<std::string> untyped_;
  std::size_t untyped_bytes_ = 0;
};

// The documents of one text, and the lines between them.
class DocumentSequence {
 public:
  DocumentSequence(ByteStream& json, ObjectDecoder& decoder, const DocumentVisitor& visitor, InputMeter& meter)
      : splitter_(json, "items", kMaxItemBytes), decoder_(&decoder), visitor_(&visitor), meter_(&meter) {}

  Result<void> ReadAll() {
    while (true) {
      const Result<char> next = splitter_.Peek();
      RETURN_IF_ERROR(next);
      if (*next == '\0') return {};
      RETURN_IF_ERROR(*next == '{' || *next == '[' ? ReadDocument() : SkipLine());
    }
  }

  std::size_t documents() const { return documents_; }
  // After an error at the end of the text. An event that lacks a bracket swallows those that follow it.
  bool FailedInLastWatchEvent() const { return is_in_watch_ && !Contains(splitter_.unfinished(), "\n{"); }

 private:
  Result<void> ReadDocument() {
    Document document(*decoder_, *visitor_, *meter_, 0);
    Result<void> read = document.Read(splitter_);
    is_in_watch_ = document.is_watch_event() || (is_in_watch_ && !read && !document.has_items());
    if (!read && (!document.is_watch_event() || documents_ == 0)) return read;
    if (!read) visitor_->on_gap(read.error().message);
    chatter_ = {};
    ++documents_;
    return {};
  }

  Result<void> SkipLine() {
    const Result<std::string> line = splitter_.SkipLine();
    RETURN_IF_ERROR(line);
    if (chatter_.Drops(*line)) {
      NoteChatter(*line, *visitor_);
    } else if (line->starts_with("---")) {
      chatter_ = {};
    } else if (!line->starts_with('#')) {
      return Fail(Code::kInvalid, "not valid JSON: a document is followed by \"{}\"", CutAtCharacter(Trim(*line), 40));
    }
    return {};
  }

  JsonSplitter splitter_;
  ObjectDecoder* decoder_;
  const DocumentVisitor* visitor_;
  InputMeter* meter_;
  ChatterFilter chatter_;
  std::size_t documents_ = 0;
  bool is_in_watch_ = false;
};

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

std::string_view ItemKindOf(const Heading& list) {
  constexpr std::string_view kList = "List";
  const std::string_view kind = list.api_kind;
  return kind.ends_with(kList) ? kind.substr(0, kind.size() - kList.size()) : "";
}

Result<std::size_t> ReadDocuments(std::unique_ptr<ByteStream> text, ObjectDecoder& decoder,
                                  const DocumentVisitor& visitor, InputMeter& meter) {
  constexpr std::size_t kHeadBytes = std::size_t{128} << 10U;
  Result<std::string> head = ReadAtLeast(*text, kHeadBytes);
  RETURN_IF_ERROR(head);
  const std::string_view first = FirstLineOfData(std::string_view(*head).substr(0, kHeadBytes));
  if (IsKubectlTable(first)) return TableOutput();
  if (Contains(first, std::string_view("\0", 1))) return NoObjects("it is not text; {}", kHowToSave);
  if (IsProse(first)) return NeitherJsonNorYaml();
  const bool is_json = first.starts_with('{') || first.starts_with('[');
  bool has_ended = false;
  meter.StartText();
  MeteredStream metered(Prepend(*std::move(head), std::move(text)), [&](std::size_t bytes) {
    has_ended = bytes == 0;
    return meter.AddBytes(bytes);
  });
  const std::unique_ptr<ByteStream> converted =
      is_json ? nullptr : YamlAsJson(metered, [&](std::string_view line) { NoteChatter(line, visitor); });
  DocumentSequence sequence(is_json ? metered : *converted, decoder, visitor, meter);
  if (const Result<void> read = sequence.ReadAll(); !read) {
    // A watch never ends by itself, and Ctrl-C can stop it anywhere.
    if (!has_ended || !sequence.FailedInLastWatchEvent()) return Failure(read.error());
    visitor.on_gap("the last watch event is cut short, and was left out");
  }
  return sequence.documents();
}

}  // namespace runlens
