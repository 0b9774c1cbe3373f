#include "sources/files/dump_logs.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/io/saved_text.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "model/pod.h"
#include "sources/files/dump_text.h"

namespace runlens {
namespace {

// A dump has no timestamps. Each line gets one, so that a time which the program printed stays part of its text.
class StampedLog : public ByteStream {
 public:
  StampedLog(std::unique_ptr<ByteStream> log, Time time) : log_(std::move(log)), stamp_(FormatRfc3339(time, 9) + " ") {}

  Result<std::string_view> Read() override {
    const Result<std::string_view> piece = log_->Read();
    RETURN_IF_ERROR(piece);
    stamped_.clear();
    for (std::string_view rest = *piece; !rest.empty();) {
      const std::string_view line = rest.substr(0, Before(rest, "\n").size() + 1);
      if (std::exchange(starts_line_, line.ends_with('\n'))) stamped_ += stamp_;
      stamped_ += line;
      rest.remove_prefix(line.size());
    }
    return stamped_;
  }

 private:
  std::unique_ptr<ByteStream> log_;
  std::string stamp_;
  std::string stamped_;
  bool starts_line_ = true;
};

Result<std::unique_ptr<ByteStream>> OpenDumpedLog(const DumpLogs& logs, const Pod& pod, std::string_view container) {
  const std::string name = DumpedLogName(pod.ns, pod.name, container);
  if (const auto log = logs.of_containers.find(name); log != logs.of_containers.end()) return log->second();
  const auto file = logs.of_pods.find(fmt::format("{}/{}", pod.ns, pod.name));
  if (file == logs.of_pods.end()) return NoSuchAttachment();
  Result<std::unique_ptr<ByteStream>> text = file->second().and_then(DecodeSavedText);
  RETURN_IF_ERROR(text);
  auto parts = std::make_unique<DumpText>(*std::move(text));
  while (true) {
    const Result<DumpText::Part> part = parts->NextPart();
    RETURN_IF_ERROR(part);
    if (*part == DumpText::Part::kEnd) return NoSuchAttachment();
    if (*part == DumpText::Part::kLog && parts->log_name() == name) return parts;
  }
}

// Where kubectl cannot get a log, it writes one line with its own error instead.
Result<std::unique_ptr<ByteStream>> UnlessKubectlFailed(std::unique_ptr<ByteStream> log, bool has_started) {
  constexpr std::size_t kMaxErrorBytes = 4096;
  Result<std::string> head = ReadAtLeast(*log, kMaxErrorBytes);
  RETURN_IF_ERROR(head);
  const std::string_view line = Trim(*head);
  const bool is_error = line.starts_with("Request log error: ") || line.starts_with("Create log request error: ");
  if (!has_started && (is_error || line.empty())) return NoSuchAttachment();
  if (!is_error || Contains(line, "\n")) return Prepend(*std::move(head), std::move(log));
  return Fail(Code::kUnavailable, "kubectl could not get it for the dump: {}", CutInMiddle(After(line, ": "), 500));
}

// Of the run whose log the kubelet gives: the last one, while the container waits to start again. Not set if none.
Time StartOfLoggedRun(const Pod& pod, std::string_view container) {
  const ContainerStatus* status = pod.FindStatus(container);
  if (status == nullptr) return {};
  return status->state.is_waiting() ? status->previous.started_at : status->state.started_at;
}

}  // namespace

void DumpLogs::Add(DumpLogs later) {
  for (auto& [name, log] : later.of_containers) of_containers[name] = std::move(log);
  for (auto& [name, file] : later.of_pods) of_pods[name] = std::move(file);
}

Attachments AttachDumpLogs(DumpLogs logs, const std::vector<RecordedObject>& objects) {
  const auto pods = std::make_shared<std::map<std::string, PodPtr, std::less<>>>();  // By their folder in a snapshot.
  for (const RecordedObject& recorded : objects) {
    if (recorded.object->kind != Kind::kPod) continue;
    (*pods)[fmt::format("logs/{}/{}/", recorded.object->ns, recorded.object->name)] =
        std::static_pointer_cast<const Pod>(recorded.object);
  }
  return [pods, logs = std::make_shared<const DumpLogs>(std::move(logs))](
             std::string_view path) -> Result<std::unique_ptr<ByteStream>> {
    const std::size_t name_at = path.rfind('/') + 1;
    const auto found = pods->find(path.substr(0, name_at));
    if (found == pods->end() || After(path.substr(name_at), ".") != "log") return NoSuchAttachment();
    const Pod& pod = *found->second;
    const std::string_view container = Before(path.substr(name_at), ".");
    const Time started_at = StartOfLoggedRun(pod, container);
    Result<std::unique_ptr<ByteStream>> log = OpenDumpedLog(*logs, pod, container);
    if (log) log = UnlessKubectlFailed(*std::move(log), IsSet(started_at));
    RETURN_IF_ERROR(log);
    const Time stamp = IsSet(started_at) ? started_at : std::max(pod.created_at, Time(1s));
    return std::make_unique<StampedLog>(*std::move(log), stamp);
  };
}

}  // namespace runlens
