#include "sources/files/recorder.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text/wording.h"
#include "model/event.h"
#include "sources/files/how_to_save.h"
#include "sources/files/links.h"

namespace runlens {
namespace {

using State = Coverage::State;

constexpr std::size_t kMostGaps = 1000;

void MoveAll(std::vector<RecordedObject> from, std::vector<RecordedObject>& to) {
  if (to.empty()) return to.swap(from);
  std::ranges::move(from, std::back_inserter(to));
}

// Normal events, and the objects of unknown kinds that something owns.
void SetAside(std::vector<RecordedObject> strangers, Recording& recording) {
  const auto is_listed = [](const RecordedObject& recorded) {
    const auto* event = As<Event>(recorded.object.get());
    return event == nullptr || event->is_warning;
  };
  const auto normal = std::ranges::stable_partition(recording.objects, is_listed);
  std::erase_if(strangers, [](const RecordedObject& stranger) { return stranger.object->owners.empty(); });
  std::ranges::move(normal, std::back_inserter(strangers));
  recording.objects.erase(normal.begin(), normal.end());
  for (RecordedObject& aside : strangers) recording.asides.push_back({std::move(aside.object), std::move(aside.json)});
}

// Whoever saves objects with `kubectl get` chooses their kinds. A dump looks like the whole cluster, and is not.
void NoteWhatDumpsLack(std::vector<Coverage>& all) {
  for (Coverage& coverage : all) {
    const Kind kind = coverage.collection.kind;
    const bool is_jobs = coverage.collection.resource == "jobs.batch";
    const bool is_kueue = kind == Kind::kWorkload || kind == Kind::kClusterQueue || kind == Kind::kLocalQueue;
    if (coverage.state != State::kUnread || !coverage.error.message.empty() || (!is_jobs && !is_kueue)) continue;
    coverage.error = {Code::kUnavailable,
                      "kubectl cluster-info dump saves no Jobs, StatefulSets or custom resources, so queues, and runs "
                      "that have no pods, can be missing; add them with a second --from"};
  }
}

}  // namespace

void Recorder::AddGap(std::string line) {
  if (gaps_.size() < kMostGaps) gaps_.push_back(std::move(line));
}

Result<void> Recorder::AddFile(std::string_view name, std::unique_ptr<ByteStream> text) {
  Result<FileContents> contents = reader_.Read(std::string(name), std::move(text));
  if (!contents) return Fail(Code::kInvalid, "{}", contents.error().message);
  AddFiles(name, {&*contents, 1});
  return {};
}

Result<void> Recorder::AddDescribed(std::string_view name, std::unique_ptr<ByteStream> text) {
  Result<FileContents> contents = reader_.Read(std::string(name), std::move(text));
  if (!contents) return Fail(Code::kInvalid, "{}", contents.error().message);
  AddDescribed(*std::move(contents));
  return {};
}

void Recorder::AddDescribed(FileContents file) {
  MoveAll(std::move(file.objects), recording_.objects);
  MoveAll(std::move(file.strangers), strangers_);
  unknown_kinds_.merge(file.unknown_kinds);
  for (auto& [resource, lines] : file.skipped) std::ranges::move(lines, std::back_inserter(skipped_[resource]));
  for (std::string& gap : file.gaps) AddGap(std::move(gap));
  AddDumpLogs(std::move(file.logs));
}

void Recorder::AddFiles(std::string_view name, std::span<FileContents> files) {
  std::vector<TypedList> lists;
  bool ends_among_logs = false;
  for (FileContents& file : files) {
    for (const ResourceType& type : ResourceTypes()) {
      if (file.types.contains(&type)) {
        AddComplete(type, file.extent.HasPodsOfAllNamespaces(), file.extent.HasNodesBesidePods());
      }
    }
    std::ranges::move(file.typed_lists, std::back_inserter(lists));
    ends_among_logs |= file.ends_among_logs;
    AddDescribed(std::move(file));
  }
  const std::optional<DumpExtent> dump = MeasureDump(lists, ends_among_logs);
  if (!dump) return;
  has_dump_ = true;
  if (dump->is_cut_short) AddGap(fmt::format("{}: the dump is cut short, so pods and logs can be missing", name));
  // In a dump, an empty list shows that there are no such objects.
  for (const TypedList& list : lists) {
    const ResourceType* type = FindResourceType(list.group, list.item_kind);
    if (type != nullptr) AddComplete(*type, dump->has_all_namespaces, /*has_nodes_beside_pods=*/true);
  }
}

void Recorder::AddManifest(Manifest manifest) {
  recording_.recorded_at = std::max(recording_.recorded_at, manifest.recorded_at);
  for (Coverage& coverage : manifest.coverage) AddCoverage(std::move(coverage));
}

void Recorder::AddComplete(const ResourceType& type, bool has_all_namespaces, bool has_nodes_beside_pods) {
  AddCoverage({.collection = {.kind = type.kind, .resource = type.Name()},
               .may_be_partial = type.kind == Kind::kPod && !has_all_namespaces});
  if (type.kind == Kind::kNode)
    has_nodes_beside_pods_ = has_nodes_beside_pods_.value_or(false) || has_nodes_beside_pods;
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
  if (has_dump_) NoteWhatDumpsLack(all);
  std::string_view last;
  for (const RecordedObject& recorded : recording_.objects) {
    if (std::exchange(last, recorded.resource) != recorded.resource.view()) {
      cover(recorded.object->kind, recorded.resource.str(), State::kComplete);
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
  for (std::vector<RecordedObject>* objects : {&recording_.objects, &strangers_}) {
    KeepLastOfEach(*objects);
    std::erase_if(*objects, [](const RecordedObject& recorded) { return recorded.is_deleted; });
  }
  const std::size_t before = recording_.objects.size();
  MatchMadeUpUids(recording_.objects, strangers_);
  AdoptOwners(recording_.objects, strangers_);
  AddImpliedReplicaSets(recording_.objects);
  if (recording_.objects.size() != before) KeepLastOfEach(recording_.objects);
  SetAside(std::move(strangers_), recording_);
  CompleteCoverage();
  for (const std::string& gap : gaps_) NoteGap(recording_, gap);
  recording_.recorded_at = std::max(recording_.recorded_at, reader_.newest_time());
  if (!IsSet(recording_.recorded_at)) recording_.recorded_at = SystemNow();
  if (!dump_logs_.empty()) {
    attachments_.insert(attachments_.begin(), AttachDumpLogs(std::move(dump_logs_), recording_.objects));
  }
  recording_.attachments = MergeAttachments(std::move(attachments_));
  return std::move(recording_);
}

}  // namespace runlens
