#include "sources/files/source.h"

#include <utility>

#include "sources/files/recorder.h"

namespace runlens {
namespace {

class RecordedSource : public Source {
 public:
  RecordedSource(std::string description, const Recording& recording)
      : description_(std::move(description)), recorded_at_(recording.recorded_at), batches_(ToBatches(recording)) {}

  System system() const override { return System::kKubernetes; }
  std::string Describe() const override { return description_; }
  std::string DefaultNamespace() const override { return {}; }
  std::optional<Time> RecordedAt() const override { return recorded_at_; }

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
  std::string description_;
  Time recorded_at_;
  std::vector<Batch> batches_;
};

}  // namespace

std::unique_ptr<Source> MakeRecordedSource(std::string description, const Recording& recording) {
  return std::make_unique<RecordedSource>(std::move(description), recording);
}

Result<std::unique_ptr<Source>> OpenFiles(const std::vector<std::string>& paths) {
  const Result<Recording> recording = RecordFiles(paths, Recorder::Keep::kObjects);
  RETURN_IF_ERROR(recording);
  return MakeRecordedSource(InputNames(paths), *recording);
}

Result<std::unique_ptr<Source>> OpenDemo() {
  const Result<Recording> recording = RecordDemo(Recorder::Keep::kObjects);
  RETURN_IF_ERROR(recording);
  return MakeRecordedSource("the bundled demo", *recording);
}

}  // namespace runlens
