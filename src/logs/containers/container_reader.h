#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/io/line_reader.h"
#include "logs/containers/container_logs.h"

namespace runlens {

// How many containers are asked for at once.
inline constexpr std::size_t kParallelLogRequests = 16;

struct PodContainer {
  PodPtr pod;
  LogOriginPtr origin;

  const ContainerStatus* status() const { return pod->FindStatus(origin->container); }
  bool has_restarted() const;
  bool has_started() const;
  bool is_running() const;
};

// The container `name` of a pod of `run`.
PodContainer ContainerOf(const LogSelector& run, const RunPod& member, std::string_view name);

// The containers that `query` asks for and that can have a log.
std::vector<PodContainer> ContainersOf(const LogQuery& query, const ContainerLogs& logs);

// Adds to `batch` what went wrong in reading `containers`, given an error or none for each. When none of them could
// be read, that is the result instead.
Result<void> ReportUnread(const LogQuery& query, const std::vector<PodContainer>& containers,
                          const std::vector<std::optional<Error>>& errors, LogBatch& batch);

struct StampedLine {
  Time time;
  std::uint64_t serial = 0;  // How many of the container's lines before it have the same time.
  std::string_view text;     // Dies at the next call to the reader.
  bool truncated = false;
};

// Reads one container's log: its previous run, then its current one. It remembers its last line, so neither a broken
// connection nor another pass loses or repeats one. Not thread-safe.
class ContainerReader {
 public:
  enum class Runs : std::uint8_t { kCurrent, kPrevious, kBoth };

  struct Pass {
    Runs runs = Runs::kBoth;
    bool follow = false;
    bool will_return = false;  // Another pass follows, so a line that is still being written can wait for it.
    Time since;
    Time until;
    std::optional<std::size_t> tail_lines;
    std::stop_token stop;
  };

  // `logs` must outlive the reader.
  explicit ContainerReader(const ContainerLogs& logs) : logs_(&logs) {}

  // All that `query` wants of `container`, in one pass.
  static Pass PassFor(const LogQuery& query, const PodContainer& container, const ContainerLogs& logs);

  // Starts a pass over the lines that earlier passes did not give. Contacts nothing yet.
  void Begin(PodContainer container, Pass pass);
  // Nothing at the end of the pass.
  Result<std::optional<StampedLine>> NextLine();
  // The next line that `filter` wants.
  Result<std::optional<LogRecord>> NextRecord(const LogFilter& filter);

  // Whether this pass got as far as a log.
  bool has_opened() const { return has_opened_; }
  // Set once, if the log was rotated between two passes.
  std::optional<LogGap> TakeGap() { return std::exchange(gap_, std::nullopt); }

 private:
  struct Place {
    Time time;
    std::uint64_t serial = 0;
  };

  Result<void> Open();
  Result<std::optional<StampedLine>> ReadOpenRun();
  Result<void> Recover(const Error& error);
  void Close();
  StampedLine Parse(const Line& line);
  std::uint64_t SerialAt(Time time);
  bool WasGiven(const StampedLine& line);

  const ContainerLogs* logs_;
  PodContainer container_;
  Pass pass_;
  std::vector<Runs> runs_left_;  // The next one last.
  bool has_opened_ = false;
  int breaks_ = 0;  // Since the last new line.

  std::unique_ptr<ByteStream> stream_;
  std::optional<LineReader> lines_;
  Time line_time_;
  std::deque<Place> recent_;  // The last line of each of the latest timestamps.
  Time newest_read_;

  std::optional<Place> last_given_;
  Time newest_given_;
  bool is_catching_up_ = false;
  bool has_found_place_ = false;  // This pass has come upon a line that was given.
  std::optional<LogGap> gap_;
};

// `line` as a record, if `filter` wants it.
std::optional<LogRecord> RecordOf(const StampedLine& line, const LogOriginPtr& origin, const LogFilter& filter);

}  // namespace runlens
