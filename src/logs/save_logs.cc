#include "logs/save_logs.h"

#include "base/io/files.h"
#include "base/parallel.h"
#include "base/secrets/secrets.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "logs/containers/container_reader.h"
#include "logs/message.h"
#include "logs/stores.h"

namespace runlens {
namespace {

// More than a kubelet keeps by default.
constexpr std::size_t kMaxLines = 1'000'000;
constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
constexpr std::size_t kParallelSaves = 8;
constexpr std::size_t kMostNamed = 5;

struct Saving {
  TailRequest request;
  Result<void> written;
  std::string problem;
  bool is_saved = false;
  bool has_failed = false;
};

// An escape sequence in the middle of "token=..." would hide it from the mask.
std::string WithCleanFrames(std::string_view line) {
  std::vector<std::string> frames;
  for (const std::string_view frame : Split(line, '\r')) frames.push_back(CleanMessage(frame));
  return Join(frames, "\r");
}

std::string MaskedLog(const std::vector<TailLine>& tail) {
  std::vector<Time> times;
  std::vector<std::string> lines;
  for (const TailLine& line : tail) {
    if (line.text.empty()) lines.emplace_back();
    for (const std::string_view part : Split(line.text, '\n')) lines.push_back(WithCleanFrames(part));
    times.resize(lines.size(), line.time);
  }
  MaskSecretsInLines(lines);
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) text += fmt::format("{} {}\n", FormatRfc3339(times[i], 9), lines[i]);
  return text;
}

void Save(const LogStore& store, const std::string& folder, Saving& saving) {
  const TailRequest& request = saving.request;
  const Result<std::string> path = RecordedLogPath(*request.pod, request.container, request.previous);
  const Result<std::vector<TailLine>> lines = path ? store.Tail(request) : Failure(path.error());
  if (!lines) {
    const Code code = lines.error().code;
    if (!request.previous || code != Code::kNotFound) saving.problem = lines.error().message;
    saving.has_failed = code != Code::kNotFound && code != Code::kForbidden;
    return;
  }
  const std::string text = MaskedLog(*lines);
  if (lines->size() == kMaxLines || text.size() >= kMaxBytes)
    saving.problem = fmt::format("{} holds only the log's end", *path);
  saving.written = WriteFile(folder + "/" + *path, text);
  if (!saving.written) saving.written = Wrap(saving.written.error(), "write {}/{}", folder, *path);
  saving.is_saved = saving.written.has_value();
}

}  // namespace

Result<SavedLogs> SaveLogs(const LogStore& store, const std::vector<PodPtr>& pods, const std::string& folder) {
  std::vector<Saving> savings;
  for (const PodPtr& pod : pods) {
    for (const Container& declared : pod->spec->containers) {
      const PodContainer container{pod, std::make_shared<const LogOrigin>(OriginOf({pod}, declared.name))};
      if (container.has_started()) savings.push_back({{pod, declared.name.str(), false, kMaxLines, kMaxBytes}});
      if (container.has_restarted()) savings.push_back({{pod, declared.name.str(), true, kMaxLines, kMaxBytes}});
    }
  }
  ForEachInParallel(savings.size(), kParallelSaves, [&](std::size_t i) { Save(store, folder, savings[i]); });
  SavedLogs saved;
  std::int64_t unnamed = 0;
  for (Saving& saving : savings) {
    RETURN_IF_ERROR(saving.written);
    saved.files += saving.is_saved ? 1 : 0;
    saved.failed_reads += saving.has_failed ? 1 : 0;
    if (saving.problem.empty()) continue;
    if (saved.problems.size() < kMostNamed) {
      saved.problems.push_back(std::move(saving.problem));
    } else {
      ++unnamed;
    }
  }
  if (unnamed > 0) saved.problems.push_back(fmt::format("and {} could not be saved whole", Count(unnamed, "more log")));
  return saved;
}

}  // namespace runlens
