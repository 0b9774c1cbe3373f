#include "sources/files/recorder.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iterator>
#include <tuple>
#include <utility>

#include "base/io/files.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "sources/files/demo.h"
#include "sources/files/documents.h"
#include "sources/files/how_to_save.h"
#include "sources/files/links.h"

namespace runlens {
namespace {

using State = Coverage::State;

constexpr std::size_t kMostSkippedLines = 1000;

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

// Also sorts them.
void KeepLastOfEach(std::vector<RecordedObject>& objects) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, RecordedObject*> last;
  for (RecordedObject& recorded : objects) {
    last[{recorded.resource, recorded.object->ns, recorded.object->name}] = &recorded;
  }
  std::vector<RecordedObject> kept;
  kept.reserve(last.size());
  for (const auto& [identity, recorded] : last) kept.push_back(std::move(*recorded));
  objects = std::move(kept);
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

void MoveAll(std::vector<RecordedObject> from, std::vector<RecordedObject>& to) {
  if (to.empty()) return to.swap(from);
  std::ranges::move(from, std::back_inserter(to));
}

Result<void> RecordFile(Recorder& recorder, const std::string& path, bool is_described) {
  Result<std::unique_ptr<ByteStream>> text = OpenTextFile(path);
  const auto add = is_described ? &Recorder::AddDescribed : &Recorder::AddFile;
  const Result<void> added = text ? (recorder.*add)(InputNames({path}), *std::move(text)) : Failure(text.error());
  if (!added) return Fail(Code::kInvalid, "read {}: {}", InputNames({path}), added.error().message);
  return {};
}

Result<void> RecordFolder(Recorder& recorder, const std::filesystem::path& folder) {
  std::error_code ignored;
  if (!std::filesystem::exists(folder / kObjectsFile, ignored)) {
    return Fail(Code::kInvalid, "read {}: the folder has no {}; name its files one by one", folder.string(),
                kObjectsFile);
  }
  const bool is_snapshot = std::filesystem::exists(folder / kManifestFile, ignored);
  if (is_snapshot) {
    Result<Manifest> manifest = ReadManifest(folder / kManifestFile);
    RETURN_IF_ERROR(manifest);
    recorder.AddManifest(*std::move(manifest));
  }
  return RecordFile(recorder, folder / kObjectsFile, is_snapshot);
}

}  // namespace

void Recorder::AddGap(std::string line) {
  if (gaps_.size() < kMostSkippedLines) gaps_.push_back(std::move(line));
}

void Recorder::AddObject(const Heading& heading) {
  const ResourceType* known = TypeOf(heading);
  if (known == nullptr && unknown_kinds_.insert(heading.api_kind).second && IsMisspelled(heading.api_kind)) {
    AddGap(
        fmt::format("objects of kind \"{}\" were not read: check its spelling", CutAtCharacter(heading.api_kind, 100)));
  }
  if (heading.api_kind == "Secret") return;
  std::optional<ResourceType> stranger;
  if (known == nullptr) stranger = BareOwnerType(heading.group(), heading.api_kind);
  const ResourceType& type = known != nullptr ? *known : *stranger;
  if (known != nullptr) in_text_.types.insert(known);

  Result<ObjectPtr> object = decoder_.DecodeJson(type);
  if (!object && known != nullptr && skipped_[type.Name()].size() < kMostSkippedLines) {
    skipped_[type.Name()].push_back(object.error().message);
  }
  if (!object || *object == nullptr) return;
  in_text_.extent.Add(**object);
  Gather(known != nullptr ? in_text_.objects : in_text_.strangers,
         {.resource = known != nullptr ? type.Name() : ToLower(fmt::format("{}.{}", type.api_kind, type.group)),
          .object = *std::move(object),
          .json = keep_ == Keep::kObjectsAndJson ? decoder_.TrimJson(type, heading.api_version) : ""});
}

Result<void> Recorder::AddDescribed(std::string_view name, std::unique_ptr<ByteStream> text) {
  in_text_ = {};
  const auto on_gap = [&](const std::string& gap) { AddGap(fmt::format("{}: {}", name, gap)); };
  RETURN_IF_ERROR(ReadDocuments(std::move(text), decoder_,
                                {[this](const Heading& heading) { AddObject(heading); }, on_gap,
                                 [this](bool is_list) { in_text_.extent.EndDocument(is_list); }}));
  MoveAll(std::move(in_text_.objects), recording_.objects);
  MoveAll(std::move(in_text_.strangers), strangers_);
  return {};
}

Result<void> Recorder::AddFile(std::string_view name, std::unique_ptr<ByteStream> text) {
  RETURN_IF_ERROR(AddDescribed(name, std::move(text)));
  for (const ResourceType& type : ResourceTypes()) {
    if (!in_text_.types.contains(&type)) continue;
    AddCoverage({.collection = {.kind = type.kind, .resource = type.Name()},
                 .may_be_partial = type.kind == Kind::kPod && !in_text_.extent.HasPodsOfAllNamespaces()});
    if (type.kind == Kind::kNode)
      has_nodes_beside_pods_ = has_nodes_beside_pods_.value_or(false) || in_text_.extent.HasNodesBesidePods();
  }
  return {};
}

void Recorder::AddManifest(Manifest manifest) {
  recording_.recorded_at = std::max(recording_.recorded_at, manifest.recorded_at);
  for (Coverage& coverage : manifest.coverage) AddCoverage(std::move(coverage));
}

// What one input lacks, another can have.
void Recorder::AddCoverage(Coverage coverage) {
  std::vector<std::string>& lines = skipped_[coverage.collection.resource];
  lines.insert(lines.end(), coverage.skipped.begin(), coverage.skipped.end());
  coverage.skipped.clear();
  const auto earlier = std::ranges::find(recording_.coverage, coverage.collection, &Coverage::collection);
  if (earlier == recording_.coverage.end()) {
    recording_.coverage.push_back(std::move(coverage));
  } else if (coverage.state == State::kComplete && earlier->state == State::kComplete) {
    earlier->may_be_partial &= coverage.may_be_partial;
  } else if (coverage.state == State::kComplete ||
             (earlier->state == State::kUnread && earlier->error.message.empty())) {
    *earlier = std::move(coverage);
  }
}

void Recorder::CompleteCoverage() {
  std::vector<Coverage>& all = recording_.coverage;
  const auto cover = [&](Kind kind, const std::string& resource, State otherwise) {
    if (std::ranges::none_of(all, [&](const Coverage& c) { return c.collection.resource == resource; })) {
      all.push_back({.collection = {.kind = kind, .resource = resource}, .state = otherwise});
    }
  };
  for (const ResourceType& type : ResourceTypes()) cover(type.kind, type.Name(), State::kUnread);
  std::string_view last;
  for (const RecordedObject& recorded : recording_.objects) {
    if (std::exchange(last, recorded.resource) != recorded.resource) {
      cover(recorded.object->kind, recorded.resource, State::kComplete);
    }
  }
  for (Coverage& coverage : all) {
    coverage.skipped = std::exchange(skipped_[coverage.collection.resource], {});
    if (coverage.collection.kind == Kind::kNode && has_nodes_beside_pods_)
      coverage.may_be_partial = MayLackNodes(recording_, *has_nodes_beside_pods_);
  }
}

Result<Recording> Recorder::Finish() && {
  if (recording_.coverage.empty() && recording_.objects.empty() && !unknown_kinds_.empty()) {
    return Fail(Code::kInvalid, "it has no kind of object that runlens reads, only {}; {}",
                ListInWords({unknown_kinds_.begin(), unknown_kinds_.end()}), kHowToSave);
  }
  KeepLastOfEach(recording_.objects);
  KeepLastOfEach(strangers_);
  const std::size_t before = recording_.objects.size();
  MatchMadeUpUids(recording_.objects, strangers_);
  AdoptOwners(recording_.objects, std::move(strangers_));
  AddImpliedReplicaSets(recording_.objects);
  if (recording_.objects.size() != before) KeepLastOfEach(recording_.objects);
  CompleteCoverage();
  for (const std::string& gap : gaps_) NoteGap(recording_, gap);
  recording_.recorded_at = std::max(recording_.recorded_at, decoder_.newest_time());
  if (!IsSet(recording_.recorded_at)) recording_.recorded_at = SystemNow();
  return std::move(recording_);
}

std::string InputNames(std::vector<std::string> paths) {
  std::ranges::replace(paths, std::string("-"), std::string("standard input"));
  return ListInWords(paths);
}

Result<Recording> RecordFiles(const std::vector<std::string>& paths, Recorder::Keep keep) {
  Recorder recorder(keep);
  for (const std::string& path : paths) {
    std::error_code ignored;
    const bool is_folder = path != "-" && std::filesystem::is_directory(path, ignored);
    RETURN_IF_ERROR(is_folder ? RecordFolder(recorder, path) : RecordFile(recorder, path, /*is_described=*/false));
  }
  Result<Recording> recording = std::move(recorder).Finish();
  if (!recording) return Wrap(recording.error(), "read {}", InputNames(paths));
  return recording;
}

Result<Recording> RecordDemo(Recorder::Keep keep) {
  Recorder recorder(keep);
  Result<Manifest> manifest = ParseManifest(DemoFolder().Find(kManifestFile).value_or(""));
  RETURN_IF_ERROR(manifest);
  recorder.AddManifest(*std::move(manifest));
  RETURN_IF_ERROR(
      recorder.AddDescribed("the demo", StreamOf(std::string(DemoFolder().Find(kObjectsFile).value_or("")))));
  return std::move(recorder).Finish();
}

}  // namespace runlens
