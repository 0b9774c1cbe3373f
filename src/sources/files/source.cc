#include "sources/files/source.h"

#include <map>
#include <mutex>
#include <utility>

#include "model/event.h"
#include "sources/files/inputs.h"

namespace runlens {
namespace {

class SourceOfRecording : public RecordedSource {
 public:
  SourceOfRecording(std::string description, Recording recording)
      : description_(std::move(description)),
        recorded_at_(recording.recorded_at),
        attachments_(std::move(recording.attachments)),
        asides_(std::move(recording.asides)) {
    for (const RecordedObject& recorded : recording.objects) {
      if (recorded.object->kind == Kind::kEvent) warnings_.push_back({recorded.object, recorded.json});
    }
    batches_ = ToBatches(std::move(recording));
  }

  Attachments attachments() const override { return attachments_; }
  System system() const override { return System::kKubernetes; }
  std::string Describe() const override { return description_; }
  std::string DefaultNamespace() const override { return {}; }
  std::optional<Time> RecordedAt() const override { return recorded_at_; }

  Result<std::vector<LookedUp>> LookUp(const Lookup& lookup, const std::stop_token& /*stop*/) override {
    std::call_once(indexed_, [this] { Index(); });
    const auto found = index_.find(lookup.key());
    std::vector<LookedUp> objects;
    if (found == index_.end()) return objects;
    for (const LookedUp* candidate : found->second) {
      if (candidate->object->ns == lookup.ns) objects.push_back(*candidate);
    }
    return objects;
  }

  void Read(const SourceRequest& request) override {
    for (const Batch& batch : batches_) request.on_batch(batch);
  }

  void Watch(const SourceRequest& request) override {
    Read(request);
    if (request.on_synced) request.on_synced();
    while (SleepFor(1h, request.stop)) {
    }
  }

 private:
  // Most commands look nothing up.
  void Index() {
    for (const LookedUp& warning : warnings_) IndexByName(*As<Event>(warning.object.get()), warning);
    for (const LookedUp& aside : asides_) {
      if (const auto* event = As<Event>(aside.object.get())) {
        IndexByName(*event, aside);
        index_[{Lookup::What::kNormalEvents, event->subject_uid}].push_back(&aside);
      }
      for (const OwnerRef& owner : aside.object->owners) index_[{Lookup::What::kChildren, owner.uid}].push_back(&aside);
    }
  }

  void IndexByName(const Event& event, const LookedUp& found) {
    const Lookup lookup{
        Lookup::What::kEventsByName, event.ns, {.kind = event.subject_kind, .name = event.subject_name}};
    index_[lookup.key()].push_back(&found);
  }

  std::string description_;
  Time recorded_at_;
  std::vector<Batch> batches_;
  Attachments attachments_;
  std::vector<LookedUp> asides_;
  std::vector<LookedUp> warnings_;
  std::once_flag indexed_;
  std::map<std::pair<Lookup::What, Text>, std::vector<const LookedUp*>> index_;
};

}  // namespace

std::unique_ptr<RecordedSource> MakeRecordedSource(std::string description, Recording recording) {
  return std::make_unique<SourceOfRecording>(std::move(description), std::move(recording));
}

Result<std::unique_ptr<RecordedSource>> OpenFiles(const std::vector<std::string>& paths) {
  Result<Recording> recording = RecordFiles(paths, Recorder::Keep::kObjects);
  RETURN_IF_ERROR(recording);
  return MakeRecordedSource(InputNames(paths), *std::move(recording));
}

Result<std::unique_ptr<RecordedSource>> OpenDemo() {
  Result<Recording> recording = RecordDemo(Recorder::Keep::kObjects);
  RETURN_IF_ERROR(recording);
  return MakeRecordedSource("the bundled demo", *std::move(recording));
}

}  // namespace runlens
