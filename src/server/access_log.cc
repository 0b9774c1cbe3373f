#include "server/access_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "auth/authority.h"
#include "base/io/files.h"
#include "base/json/json_writer.h"
#include "base/notice.h"
#include "base/secrets/secrets.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

void WriteSubjects(JsonWriter& json, const ServerRequest& request) {
  constexpr std::size_t kMostBytes = 512;
  const Fields query = ParseQuery(request.query).value_or(Fields());
  const std::string_view token = BearerToken(request.headers);
  for (const std::string_view name : {"run_id", "namespace", "name"}) {
    const std::string_view value = FindHeader(query, name);
    if (value.empty()) continue;
    json.Field(name, !token.empty() && Contains(value, token) ? "***" : MaskSecrets(value.substr(0, kMostBytes)));
  }
}

// Takes from `lines` those that it wrote. Each is one write, so that no warning on the same stream splits it.
Result<void> AppendLines(const std::string& destination, std::span<const std::string>& lines) {
  const bool is_file = destination != "stderr" && destination != "stdout";
  const int standard = destination == "stderr" ? STDERR_FILENO : STDOUT_FILENO;
  const int descriptor =
      is_file ? open(destination.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0640) : standard;
  if (descriptor < 0) return SystemFailure();
  Result<void> written;
  while (!lines.empty() && written) {
    written = WriteAll(descriptor, lines.front());
    if (written) lines = lines.subspan(1);
  }
  if (is_file) close(descriptor);
  return written;
}

// One JSON object and a newline. Of what the client sent it holds the method, and the names that an answered
// request asked about: a token can turn up anywhere in a URL.
std::string FormatAccessLine(const ReplyRecord& record, Time now) {
  constexpr std::size_t kLongestMethod = 7;
  const ServerRequest& request = record.request;
  const ServerResponse& response = record.response;
  const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(record.took).count();
  JsonWriter json;
  json.BeginObject().Field("time", FormatRfc3339(now, 3)).FieldOrNull("caller", response.caller);
  json.Field("peer", request.peer_address);
  json.FieldOrNull("method", request.method.size() <= kLongestMethod ? request.method : "other");
  json.Field("route", record.route).Field("status", response.status);
  json.Field("duration_ms", static_cast<double>(microseconds) / 1000);
  if (response.stream || response.events) {
    json.Field("stream", true);
  } else {
    json.Field("bytes", response.body.size());
  }
  if (response.status == 200) WriteSubjects(json, request);
  return json.EndObject().Take() + "\n";
}

}  // namespace

class AccessLog::Backlog {
 public:
  void Push(std::string line) {
    constexpr std::size_t kMostLines = 8192;
    const std::scoped_lock lock(mutex_);
    if (lines_.size() < kMostLines) {
      lines_.push_back(std::move(line));
    } else {
      ++dropped_;
    }
    changed_.notify_all();
  }

  void WriteUntilClosed(const std::string& destination) {
    std::unique_lock lock(mutex_);
    std::size_t lost = 0;
    bool was_failing = false;
    while (true) {
      changed_.wait(lock, [this] { return closing_ || !lines_.empty(); });
      if (lines_.empty()) break;
      std::vector<std::string> batch = std::exchange(lines_, {});
      lost += std::exchange(dropped_, 0);
      lock.unlock();
      const std::size_t reports = lost > 0 ? 1 : 0;
      if (lost > 0)
        batch.push_back(fmt::format("{{\"time\":\"{}\",\"dropped\":{}}}\n", FormatRfc3339(SystemNow(), 3), lost));
      std::span<const std::string> rest = batch;
      const Result<void> written = AppendLines(destination, rest);
      lost = written ? 0 : lost + rest.size() - reports;
      if (!written && !was_failing) Warn(fmt::format("write access log {}: {}", destination, written.error().message));
      was_failing = !written;
      lock.lock();
    }
    closed_ = true;
    changed_.notify_all();
  }

  // Whether the writer has ended in time.
  bool Close(Duration patience) {
    std::unique_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
    return changed_.wait_for(lock, patience, [this] { return closed_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::string> lines_;
  std::size_t dropped_ = 0;
  bool closing_ = false;
  bool closed_ = false;
};

Result<std::unique_ptr<AccessLog>> AccessLog::Open(std::string destination) {
  std::span<const std::string> nothing;
  if (const Result<void> opened = AppendLines(destination, nothing); !opened) {
    return Wrap(opened.error(), "--access-log {}", destination);
  }
  return std::make_unique<AccessLog>(std::move(destination));
}

AccessLog::AccessLog(std::string destination)
    : backlog_(std::make_shared<Backlog>()),
      writer_([backlog = backlog_, to = std::move(destination)] { backlog->WriteUntilClosed(to); }) {}

// A pipe that nobody reads must not keep the server from stopping.
AccessLog::~AccessLog() { backlog_->Close(2s) ? writer_.join() : writer_.detach(); }

void AccessLog::Add(const ReplyRecord& record) {
  // Probes and the dashboard's files would drown the rest.
  if (record.is_public && record.response.status / 100 != 4) return;
  backlog_->Push(FormatAccessLine(record, SystemNow()));
}

}  // namespace runlens
