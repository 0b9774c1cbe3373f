#include "base/io/saved_text.h"
#include "base/text/strings.h"
#include "logs/containers/container_logs.h"
#include "logs/stores.h"

namespace runlens {
namespace {

class RecordedLogs : public ContainerLogs {
 public:
  explicit RecordedLogs(RecordedFiles files) : files_(std::move(files)) {}

  std::string Name() const override { return "files"; }
  bool IsRecording() const override { return true; }

  Result<std::unique_ptr<ByteStream>> Open(const Pod& pod, std::string_view container,
                                           const ContainerLogRequest& request) const override {
    const Result<std::string> path = RecordedLogPath(pod, container, request.previous);
    RETURN_IF_ERROR(path);
    Result<std::unique_ptr<ByteStream>> file = files_(*path);
    if (!file && file.error().code == Code::kNotFound) file = files_(*path + ".gz");
    if (!file && file.error().code == Code::kNotFound) return Fail(Code::kNotFound, "the recording has no {}", *path);
    if (file) file = DecodeSavedText(std::move(*file));
    // kInvalid would blame the question, but it is the store that cannot answer.
    if (!file) return Fail(Code::kUnavailable, "{}: {}", *path, file.error().message);
    return file;
  }

 private:
  RecordedFiles files_;
};

}  // namespace

Result<std::string> RecordedLogPath(const Pod& pod, std::string_view container, bool previous) {
  for (const std::string_view name : {pod.ns.view(), pod.name.view(), container}) {
    if (name.empty() || name.starts_with('.') || Contains(name, "/") || name.find('\0') != std::string_view::npos) {
      return Fail(Code::kNotFound, "\"{}\" cannot be the name of a file", name);
    }
  }
  return fmt::format("logs/{}/{}/{}{}.log", pod.ns, pod.name, container, previous ? ".previous" : "");
}

Result<LogStorePtr> OpenFolderStore(std::string_view /*argument*/, const LogStoreOptions& options) {
  if (!options.recording) return Fail(Code::kInvalid, "it needs --from or --demo");
  return StoreOfContainerLogs(std::make_unique<RecordedLogs>(options.recording));
}

}  // namespace runlens
