#include "sources/files/file_reader.h"

#include <absl/container/btree_map.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "base/io/borrowed_stream.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "model/pod.h"
#include "sources/files/dump_text.h"
#include "sources/files/how_to_save.h"

namespace runlens {
namespace {

constexpr std::size_t kMostLinesOfFile = 1000;

// Hand-written objects can lack their apiVersion.
const ResourceType* TypeOf(const Heading& heading) {
  if (!heading.api_version.empty()) return FindResourceType(heading.group(), heading.api_kind);
  const auto found = std::ranges::find(ResourceTypes(), heading.api_kind, &ResourceType::api_kind);
  return found == ResourceTypes().end() ? nullptr : &*found;
}

// Unlike the kind of some other operator, such a one is a slip that must not pass in silence.
bool IsMisspelled(std::string_view api_kind) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  return !std::ranges::all_of(api_kind, is_plain) ||
         std::ranges::any_of(ResourceTypes(), [&](const ResourceType& type) {
           return type.api_kind != api_kind && EqualsIgnoringCase(type.api_kind, api_kind);
         });
}

// Drops repeats whenever the list has doubled, so that a long record of a watch takes the memory of its last state.
void Gather(std::vector<RecordedObject>& objects, RecordedObject recorded) {
  constexpr std::size_t kFewObjects = 50'000;
  if (objects.size() == objects.capacity() && objects.size() >= kFewObjects) {
    KeepLastOfEach(objects);
    objects.reserve(2 * objects.size());
  }
  objects.push_back(std::move(recorded));
}

std::vector<std::string> LogNamesOf(const std::vector<ObjectPtr>& pods) {
  std::vector<std::string> names;
  for (const ObjectPtr& object : pods) {
    const PodSpecPtr& spec = As<Pod>(object.get())->spec;
    if (spec == nullptr) continue;
    for (const Container& container : spec->containers) {
      names.push_back(DumpedLogName(object->ns, object->name, container.name));
    }
  }
  return names;
}

}  // namespace

// The reading of one file.
class FileReader::Pass {
 public:
  Pass(FileReader& reader, std::string name, std::unique_ptr<ByteStream> text)
      : reader_(&reader), text_(std::move(text)), found_{.name = std::move(name)} {}

  Result<FileContents> Run() && {
    const Result<std::size_t> documents = ReadObjects();
    RETURN_IF_ERROR(documents);
    if (*documents == 0) return NoObjects("it holds no data; {}", last_gap_.empty() ? kHowToSave : last_gap_);
    while (true) {
      const Result<DumpText::Part> part = text_.NextPart();
      RETURN_IF_ERROR(part);
      if (*part == DumpText::Part::kEnd) break;
      if (*part == DumpText::Part::kLog) {
        RETURN_IF_ERROR(ReadLog());
      } else if (const Result<std::size_t> more = ReadObjects(); !more) {
        return Fail(Code::kInvalid, "after the log of {}: {}", text_.log_name(), more.error().message);
      }
    }
    found_.ends_among_logs = text_.is_cut_short();
    return std::move(found_);
  }

 private:
  Result<std::size_t> ReadObjects() {
    const DocumentVisitor visitor{
        .on_object = [this](const Heading& heading, bool is_deleted) { AddObject(heading, is_deleted); },
        .on_gap = [this](std::string gap) { AddGap(fmt::format("{}: {}", found_.name, last_gap_ = std::move(gap))); },
        .on_end = [this](const Heading* list) { EndDocument(list); }};
    return ReadDocuments(Borrow(text_), reader_->decoder_, visitor, reader_->meter_);
  }

  Result<void> ReadLog() {
    if (!listed_pods_.empty()) text_.Expect(LogNamesOf(std::exchange(listed_pods_, {})));
    RETURN_IF_ERROR(reader_->meter_.AddObject());
    Result<FileOpener> log = reader_->KeepInMemory(text_);
    if (!log) return Wrap(log.error(), "the log of {}", text_.log_name());
    found_.logs.of_containers[text_.log_name()] = *std::move(log);
    return {};
  }

  void AddGap(std::string line) {
    if (found_.gaps.size() < kMostLinesOfFile) found_.gaps.push_back(std::move(line));
  }

  // Null for a kind that runlens has no schema for.
  const ResourceType* NoteType(const Heading& heading) {
    const ResourceType* type = TypeOf(heading);
    // Any other ConfigMap than Kueue's is of no kind that is known.
    if (type != nullptr && (type->kind != Kind::kKueueConfig || reader_->decoder_.DecodeJson(*type) != nullptr)) {
      found_.types.insert(type);
      return type;
    }
    if (found_.unknown_kinds.insert(heading.api_kind).second && IsMisspelled(heading.api_kind)) {
      AddGap(fmt::format("objects of kind \"{}\" were not read: check its spelling",
                         CutAtCharacter(heading.api_kind, 100)));
    }
    return nullptr;
  }

  Text NameOf(const ResourceType& known) {
    Text& name = resource_names_[&known];
    if (name.empty()) name = known.Name();
    return name;
  }

  void AddObject(const Heading& heading, bool is_deleted) {
    const ResourceType* known = NoteType(heading);
    if (heading.api_kind == "Secret") return;
    std::optional<ResourceType> stranger;
    if (known == nullptr) stranger = UnknownType(heading.group(), heading.api_kind);
    const ResourceType& type = known != nullptr ? *known : *stranger;

    ObjectDecoder& decoder = reader_->decoder_;
    Result<ObjectPtr> object = decoder.DecodeJson(type);
    if (!object && known != nullptr && found_.skipped[type.Name()].size() < kMostLinesOfFile) {
      found_.skipped[type.Name()].push_back(object.error().message);
    }
    if (!object || *object == nullptr) return;
    found_.extent.Add(**object);
    if (document_ns_.empty()) document_ns_ = (*object)->ns;
    if (type.kind == Kind::kPod) document_pods_.push_back(*object);
    Gather(known != nullptr ? found_.objects : found_.strangers,
           {.resource = known != nullptr ? NameOf(type) : ToLower(fmt::format("{}.{}", type.api_kind, type.group)),
            .object = *std::move(object),
            .json = reader_->keep_ == Keep::kObjectsAndJson ? decoder.TrimJson(type, heading.api_version) : "",
            .is_deleted = is_deleted});
  }

  void EndDocument(const Heading* list) {
    found_.extent.EndDocument(list != nullptr);
    if (const std::string_view kind = list == nullptr ? "" : ItemKindOf(*list); !kind.empty()) {
      found_.typed_lists.push_back({std::string(list->group()), std::string(kind), document_ns_.str()});
    }
    document_ns_ = {};
    listed_pods_ = std::exchange(document_pods_, {});
  }

  FileReader* reader_;
  DumpText text_;
  FileContents found_;
  std::string last_gap_;
  std::map<const ResourceType*, Text> resource_names_;
  Text document_ns_;
  std::vector<ObjectPtr> document_pods_;
  std::vector<ObjectPtr> listed_pods_;  // Of the last document. In a dump, their logs follow it.
};

Result<FileContents> FileReader::Read(std::string name, std::unique_ptr<ByteStream> text) {
  return Pass(*this, std::move(name), std::move(text)).Run();
}

void KeepLastOfEach(std::vector<RecordedObject>& objects) {
  absl::btree_map<std::tuple<std::string_view, std::string_view, std::string_view>, RecordedObject*> last;
  for (RecordedObject& recorded : objects) {
    last[{recorded.resource, recorded.object->ns, recorded.object->name}] = &recorded;
  }
  std::vector<RecordedObject> kept;
  kept.reserve(last.size());
  for (const auto& [identity, recorded] : last) kept.push_back(std::move(*recorded));
  objects = std::move(kept);
}

}  // namespace runlens
