#include "mcp/line_server.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/allocator.h"
#include "base/io/files.h"
#include "base/io/line_reader.h"
#include "base/text/strings.h"
#include "mcp/protocol.h"

namespace runlens {
namespace {

constexpr std::size_t kLongestMessageBytes = std::size_t{256} << 10U;
constexpr std::size_t kCallsAtOnce = 4;  // Each can hold a whole cluster.
constexpr std::size_t kMostOpenCalls = 64;

class LineServer {
 public:
  LineServer(int output, const AskerFactory& make_asker, std::size_t max_bytes)
      : output_(output), make_asker_(&make_asker), max_bytes_(max_bytes) {
    for (std::size_t i = 0; i < kCallsAtOnce; ++i) {
      workers_.emplace_back([this](const std::stop_token& input_ended) { Work(input_ended); });
    }
  }

  void Take(Result<Json> message) {
    const std::string method = message ? (*message)["method"].string() : "";
    if (method == "notifications/cancelled") Cancel((*message)["params"]["requestId"].Dump());
    if (method != "tools/call" && !(message && message->is_array())) {
      Send(AnswerMcp(message, {}));
      return;
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return calls_.size() < kMostOpenCalls; });
    calls_.push_back({*std::move(message)});
    changed_.notify_all();
  }

  // Waits for the open calls.
  Result<void> Finish() {
    workers_.clear();
    return written_;
  }

  bool CanWrite() {
    const std::scoped_lock lock(output_mutex_);
    return written_.has_value();
  }

 private:
  struct OpenCall {
    Json message;
    std::stop_source stop;
    bool is_taken = false;
  };

  void Cancel(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    for (OpenCall& call : calls_) {
      if (call.message["id"].Dump() == id) call.stop.request_stop();
    }
  }

  void Work(const std::stop_token& input_ended) {
    std::unique_lock lock(mutex_);
    const auto next = [&] { return std::ranges::find(calls_, false, &OpenCall::is_taken); };
    while (changed_.wait(lock, input_ended, [&] { return next() != calls_.end(); })) {
      const auto call = next();
      call->is_taken = true;
      lock.unlock();
      Answer(*call);
      ReleaseFreeMemory();
      lock.lock();
      calls_.erase(call);
      changed_.notify_all();
    }
  }

  void Answer(const OpenCall& call) {
    if (call.stop.stop_requested()) return;
    const McpAnswer answer = AnswerMcp(call.message, {(*make_asker_)(call.stop.get_token()), max_bytes_});
    if (!call.stop.stop_requested()) Send(answer);
  }

  void Send(const McpAnswer& answer) {
    const std::scoped_lock lock(output_mutex_);
    if (written_ && !answer.json.empty()) written_ = WriteAll(output_, answer.json + "\n");
  }

  int output_;
  const AskerFactory* make_asker_;
  std::size_t max_bytes_;
  std::mutex output_mutex_;
  Result<void> written_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<OpenCall> calls_;
  std::vector<std::jthread> workers_;  // Last, so that they end before what they use.
};

}  // namespace

Result<void> ServeMcpLines(ByteStream& input, int output, const AskerFactory& make_asker, std::size_t max_bytes) {
  LineServer server(output, make_asker, max_bytes);
  LineReader lines(input, kLongestMessageBytes);
  while (server.CanWrite()) {
    const Result<std::optional<Line>> line = lines.Next();
    if (!line) return Wrap(line.error(), "read a request");
    if (!*line) break;
    if ((*line)->truncated) {
      server.Take(Fail(Code::kInvalid, "a message has at most {} bytes", kLongestMessageBytes));
    } else if (!Trim((*line)->text).empty()) {
      server.Take(Json::Parse((*line)->text));
    }
  }
  if (const Result<void> written = server.Finish(); !written) return Wrap(written.error(), "write an answer");
  return {};
}

}  // namespace runlens
