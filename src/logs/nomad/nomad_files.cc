#include "logs/nomad/nomad_files.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <utility>

#include "base/text/strings.h"
#include "logs/containers/container_reader.h"
#include "logs/message.h"

namespace runlens {
namespace {

constexpr Duration kPollEvery = 500ms;
constexpr Duration kFlushTime = 3s;
constexpr std::size_t kMostLineBytes = std::size_t{1} << 20U;
constexpr std::size_t kOverlapBytes = std::size_t{8} << 10U;
constexpr std::size_t kBytesAfterRotation = std::size_t{64} << 10U;

// A reply that is not plain is made of frames, each with up to 64 KiB in base64 and the name of its file.
constexpr std::size_t kMostFrameBytes = std::size_t{128} << 10U;

Result<HttpResponse> GetTaskFile(const NomadClient& client, const TaskFile& file, Origin origin, std::size_t offset,
                                 bool is_plain, const std::stop_token& stop) {
  return client.Get({"/v1/client/fs/logs/" + EscapeUrl(file.allocation->uid),
                     {{"namespace", file.allocation->ns.str()},
                      {"task", file.task},
                      {"type", std::string(file.stream)},
                      {"origin", origin == Origin::kStart ? "start" : "end"},
                      {"offset", std::to_string(offset)},
                      {"plain", is_plain ? "true" : "false"}},
                     stop});
}

// Whether the first of its files, which are numbered from 0, has been deleted.
bool WasRotatedAway(const NomadClient& client, const TaskFile& file, const std::stop_token& stop) {
  const Result<HttpResponse> response = GetTaskFile(client, file, Origin::kStart, 0, false, stop);
  if (!response) return false;
  const std::string frames = ReadAtLeast(*response->body, kMostFrameBytes).value_or("");
  const std::string_view name = Before(After(frames, R"("File":")"), "\"");
  return !name.empty() && !name.ends_with(".0");
}

// How far one file has been read.
struct Place {
  TaskFile file;
  LogOriginPtr origin;
  std::size_t offset = 0;
  std::string last_bytes;  // Rotation shifts offsets without a word, so each read begins by finding these again.
  std::string unfinished;
  std::uint64_t lines = 0;
  bool is_backlog = true;
  bool was_over = false;  // Its task, in the round before.
  bool is_last_pass = false;
  bool was_reported = false;
};

class TaskFileReader : public LogReader {
 public:
  TaskFileReader(const NomadClient& client, LogQuery query, FollowSource follow)
      : client_(&client), query_(std::move(query)), follow_(std::move(follow)) {
    BeginRound(query_.selector, !follow_);
    if (due_.empty() && !follow_) problems_.emplace_back("no task has started");
  }

  Result<std::optional<LogBatch>> Next() override {
    LogBatch batch{.problems = std::exchange(problems_, {})};
    if (due_.empty() && batch.problems.empty()) {
      if (is_last_round_) return LastUnfinishedLines();
      if (!SleepFor(kPollEvery, query_.stop)) return Fail(Code::kCancelled, "cancelled");
      const FollowState state = follow_();
      BeginRound(state.selector, state.ended);
    }
    while (!due_.empty() && batch.records.empty()) {
      Place& place = *due_.front();
      const Result<bool> has_more = ReadPiece(place, batch);
      if (has_more && *has_more) continue;
      body_.reset();
      due_.pop_front();
      if (!has_more) RETURN_IF_ERROR(Report(place, has_more.error(), batch));
    }
    return batch;
  }

 private:
  // Of files whose last pass did not come, because their job was purged. Nothing once there are none.
  std::optional<LogBatch> LastUnfinishedLines() {
    LogBatch batch;
    for (Place& place : places_ | std::views::values) {
      if (!place.unfinished.empty() && !place.is_last_pass) EndLine(place, "", batch);
    }
    return batch.records.empty() ? std::nullopt : std::optional(std::move(batch));
  }

  void BeginRound(const LogSelector& selector, bool has_ended) {
    has_ended_ = has_ended;
    for (const LogSelector& run : selector.EachRun()) Schedule(run);
    is_last_round_ = has_ended && std::ranges::all_of(due_, &Place::is_last_pass);
    is_first_round_ = false;
  }

  void Schedule(const LogSelector& run) {
    std::vector<RunPod> pods = run.pods;
    std::ranges::stable_sort(pods, {}, [](const RunPod& member) { return member.pod->created_at; });
    for (const RunPod& member : pods) {
      if (!run.MayRead(member.pod->ns)) continue;
      for (const ContainerStatus& task : member.pod->statuses) {
        const PodContainer container = ContainerOf(run, member, task.name);
        if (container.has_started() && WantsOrigin(query_.filter, *container.origin)) Schedule(container);
      }
    }
  }

  void Schedule(const PodContainer& container) {
    for (const std::string_view stream : kTaskStreams) {
      const std::string& task = container.origin->container;
      const Place fresh{{container.pod, task, stream}, container.origin};
      const auto [at, is_new] = places_.try_emplace(fmt::format("{}/{}/{}", container.pod->uid, task, stream), fresh);
      Place& place = at->second;
      if (place.is_last_pass) continue;
      place.is_backlog = is_first_round_;
      // Nomad calls a task dead before it has flushed its output, so an end that has just come gets one more round.
      const bool is_over = has_ended_ || container.pod->is_finished();
      const bool is_old_news =
          is_first_round_ && (!follow_ || container.pod->last_exit_at() + kFlushTime < query_.Now());
      place.is_last_pass = (std::exchange(place.was_over, is_over) || is_old_news) && is_over;
      due_.push_back(&place);
    }
  }

  // Returns whether the file has more.
  Result<bool> ReadPiece(Place& place, LogBatch& batch) {
    if (body_ == nullptr) RETURN_IF_ERROR(Resume(place, batch));
    const Result<std::string_view> piece = body_->Read();
    RETURN_IF_ERROR(piece);
    has_read_ = true;
    if (place.lines == 0 && place.offset == 0 && !piece->empty()) NoteRotation(place, batch);
    place.was_reported = false;
    place.offset += piece->size();
    place.last_bytes += piece->substr(piece->size() - std::min(piece->size(), kOverlapBytes));
    place.last_bytes.erase(0, place.last_bytes.size() - std::min(place.last_bytes.size(), kOverlapBytes));
    std::string_view rest = *piece;
    for (; Contains(rest, "\n"); rest = After(rest, "\n")) EndLine(place, Before(rest, "\n"), batch);
    place.unfinished += rest;
    const bool is_at_end = piece->empty() && place.is_last_pass && !place.unfinished.empty();
    if (is_at_end || place.unfinished.size() > kMostLineBytes) EndLine(place, "", batch);
    return !piece->empty();
  }

  void NoteRotation(const Place& place, LogBatch& batch) const {
    if (!WasRotatedAway(*client_, place.file, query_.stop)) return;
    ReportGap(
        place,
        fmt::format("earlier lines of {} are gone: Nomad has rotated its {}", place.origin->Name(), place.file.stream),
        batch);
  }

  void ReportGap(const Place& place, const std::string& message, LogBatch& batch) const {
    batch.problems.push_back(message);
    batch.gaps.push_back({.origin = place.origin, .before = TimeOfNextLine(place), .message = message});
  }

  Time TimeOfNextLine(const Place& place) const {
    return place.is_backlog ? NominalTime(*place.file.allocation, place.file.stream) : query_.Now();
  }

  Result<void> Resume(Place& place, LogBatch& batch) {
    auto body = OpenTaskFile(*client_, place.file, Origin::kStart, place.offset - place.last_bytes.size(), query_.stop);
    RETURN_IF_ERROR(body);
    body_ = *std::move(body);
    if (place.last_bytes.empty()) return {};
    const Result<std::string> head = ReadAtLeast(*body_, place.last_bytes.size());
    RETURN_IF_ERROR(head);
    if (!head->starts_with(place.last_bytes)) return ResumeAfterRotation(place, batch);
    body_ = Prepend(head->substr(place.last_bytes.size()), std::move(body_));
    return {};
  }

  // Reads what rotation has left from its start, to find the place in it again.
  Result<void> ResumeAfterRotation(Place& place, LogBatch& batch) {
    auto body = OpenTaskFile(*client_, place.file, Origin::kStart, 0, query_.stop);
    RETURN_IF_ERROR(body);
    body_ = *std::move(body);
    std::string window;
    std::size_t passed = 0;
    std::size_t found = std::string::npos;
    while (found == std::string::npos) {
      const std::size_t surplus = window.size() - std::min(window.size(), kBytesAfterRotation);
      passed += surplus;
      window.erase(0, surplus);
      const Result<std::string_view> piece = body_->Read();
      RETURN_IF_ERROR(piece);
      if (piece->empty()) break;
      found = window.append(*piece).find(place.last_bytes);
    }
    const std::size_t skipped = found == std::string::npos ? 0 : found + place.last_bytes.size();
    if (found == std::string::npos) {
      ReportGap(place, fmt::format("Nomad rotated lines of {} away before they were read", place.origin->Name()),
                batch);
      place.last_bytes.clear();
    }
    place.offset = passed + skipped;
    body_ = Prepend(window.substr(skipped), std::move(body_));
    return {};
  }

  void EndLine(Place& place, std::string_view end, LogBatch& batch) const {
    LogRecord record{.time = TimeOfNextLine(place), .origin = place.origin, .serial = place.lines++};
    place.unfinished.append(end);
    // Its time depends on when it is read, and rotation gives its number to another line.
    const std::uint64_t file =
        StableHash(place.file.stream, StableHash(place.file.task, StableHash(place.file.allocation->uid)));
    record.id = StableHash(place.unfinished, file + record.serial);
    if (FillRecord(record, place.unfinished, query_.filter)) batch.records.push_back(std::move(record));
    place.unfinished.clear();
  }

  Result<void> Report(Place& place, const Error& error, LogBatch& batch) const {
    const Failure failure = Wrap(error, "read the {} of {}", place.file.stream, place.origin->Name());
    const bool is_hopeless = error.code == Code::kForbidden || (is_last_round_ && due_.empty());
    if (error.code == Code::kCancelled || (is_hopeless && !has_read_)) return failure;
    if (!std::exchange(place.was_reported, true)) batch.problems.push_back(failure.value().message);
    if (error.code != Code::kNotFound) place.is_last_pass = false;
    return {};
  }

  const NomadClient* client_;
  LogQuery query_;
  FollowSource follow_;
  std::map<std::string, Place> places_;
  std::deque<Place*> due_;
  std::unique_ptr<ByteStream> body_;  // Of the first that is due.
  std::vector<std::string> problems_;
  bool is_first_round_ = true;
  bool has_ended_ = false;
  bool is_last_round_ = false;
  bool has_read_ = false;
};

}  // namespace

Result<std::unique_ptr<ByteStream>> OpenTaskFile(const NomadClient& client, const TaskFile& file, Origin origin,
                                                 std::size_t offset, const std::stop_token& stop) {
  Result<HttpResponse> response = GetTaskFile(client, file, origin, offset, true, stop);
  if (response) return std::move(response->body);
  const Error& error = response.error();
  if (error.code == Code::kForbidden) return Fail(error.code, "{}; logs need the read-logs capability", error.message);
  if (ContainsIgnoringCase(error.message, "unknown allocation") || Contains(error.message, "no such file")) {
    return Fail(Code::kNotFound, "Nomad has collected the allocation, and its logs with it");
  }
  return Failure(error);
}

Time NominalTime(const Pod& allocation, std::string_view stream) {
  return std::max(allocation.created_at, Time(1s)) + (stream == kTaskStreams[0] ? 0us : 1us);
}

std::unique_ptr<LogReader> ReadTaskFiles(const NomadClient& client, LogQuery query, FollowSource follow) {
  return std::make_unique<TaskFileReader>(client, std::move(query), std::move(follow));
}

}  // namespace runlens
