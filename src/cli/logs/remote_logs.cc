#include "cli/logs/remote_logs.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/backoff.h"
#include "base/io/line_reader.h"
#include "logs/record_json.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20U;
// Longer than a store holds a line back.
constexpr Duration kOverlap = 1min;

class RemoteLogs : public LogReader {
 public:
  RemoteLogs(AskForLogs ask, Arguments arguments, std::stop_token stop)
      : ask_(std::move(ask)), arguments_(std::move(arguments)), stop_(std::move(stop)) {}

  Result<void> Connect() {
    Arguments arguments;
    for (const auto& [name, value] : arguments_.values()) {
      if (recent_.empty() || (name != "since" && name != "tail")) arguments.Add(name, value);
    }
    if (!recent_.empty()) arguments.Add("since", FormatRfc3339(std::max(first_, newest_ - kOverlap), 9));
    Result<Reply> reply = ask_(arguments);
    RETURN_IF_ERROR(reply);
    reply_ = std::move(*reply);
    lines_.emplace(*reply_, kMaxLineBytes);
    given_.clear();
    for (const auto& [time, id] : recent_) given_.insert(id);
    return {};
  }

  Result<std::optional<LogBatch>> Next() override {
    if (failure_) return Failure(*failure_);
    LogBatch batch;
    if (!lines_) {
      RETURN_IF_ERROR(Reconnect());
      return batch;
    }
    do {
      const Result<std::optional<Line>> line = lines_->Next();
      if (line && !*line) return std::nullopt;
      if (line) {
        Take((*line)->text, batch);
        continue;
      }
      if (!arguments_.GetBoolean("follow") || stop_.stop_requested()) return Wrap(line.error(), "read from the server");
      batch.problems.push_back(fmt::format("lost the server ({}); trying again", line.error().message));
      lines_.reset();
    } while (lines_ && lines_->HasBufferedLine() && !failure_);
    return batch;
  }

 private:
  Result<void> Reconnect() {
    if (!SleepFor(backoff_.Next(), stop_)) return Fail(Code::kCancelled, "cancelled");
    Result<void> connected = Connect();
    if (connected) backoff_.Reset();
    return !connected && IsRetryable(connected.error().code) ? Result<void>() : connected;
  }

  void Take(std::string_view line, LogBatch& batch) {
    if (line.empty()) return;
    const Json json = Json::Parse(line).value_or(Json());
    for (const Json& problem : json["errors"].items()) batch.problems.push_back(problem.string());
    if (json["error"].is_string()) failure_ = Error{Code::kUnavailable, json["error"].string()};
    if (json["errors"].is_array() || failure_) return;
    Result<LogRecord> record = ReadLogRecord(json);
    if (!record) {
      failure_ = Wrap(record.error(), "read from the server").value();
    } else if (!arguments_.GetBoolean("follow") || IsNew(*record)) {
      batch.records.push_back(std::move(*record));
    }
  }

  bool IsNew(const LogRecord& record) {
    if (given_.erase(record.Id()) > 0) return false;
    first_ = recent_.empty() ? record.time : std::min(first_, record.time);
    newest_ = std::max(newest_, record.time);
    recent_.emplace_back(record.time, record.Id());
    while (recent_.front().first < newest_ - kOverlap) recent_.pop_front();
    return true;
  }

  AskForLogs ask_;
  Arguments arguments_;
  std::stop_token stop_;
  Reply reply_;
  std::optional<LineReader> lines_;  // Empty while disconnected.
  std::optional<Error> failure_;     // Reported after the lines that came before it.
  Backoff backoff_{300ms, 10s};

  Time first_;
  Time newest_;
  std::deque<std::pair<Time, std::uint64_t>> recent_;  // The lines within the overlap.
  std::set<std::uint64_t> given_;                      // Those that the present reply will repeat.
};

}  // namespace

Result<std::unique_ptr<LogReader>> ReadRemoteLogs(AskForLogs ask, Arguments arguments, std::stop_token stop) {
  auto reader = std::make_unique<RemoteLogs>(std::move(ask), std::move(arguments), std::move(stop));
  RETURN_IF_ERROR(reader->Connect());
  return reader;
}

}  // namespace runlens
