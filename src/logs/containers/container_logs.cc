#include "logs/containers/container_logs.h"

#include "logs/containers/container_follow.h"
#include "logs/containers/container_merge.h"
#include "logs/containers/container_page.h"
#include "logs/message.h"
#include "logs/tail_buffer.h"

namespace runlens {
namespace {

class ContainerStore : public LogStore {
 public:
  explicit ContainerStore(std::unique_ptr<const ContainerLogs> logs) : logs_(std::move(logs)) {}

  std::string Name() const override { return logs_->Name(); }

  Result<LogPage> Page(const LogQuery& query, std::size_t limit, std::string_view position) const override {
    return PageContainerLogs(*logs_, query, limit, position);
  }

  std::unique_ptr<LogReader> Read(LogQuery query, FollowSource follow) const override {
    if (follow && !logs_->IsRecording()) return FollowContainerLogs(*logs_, std::move(query), std::move(follow));
    return std::make_unique<ContainerMerge>(*logs_, std::move(query), false);
  }

  Result<std::vector<TailLine>> Tail(const TailRequest& request) const override {
    const PodContainer container{request.pod,
                                 std::make_shared<const LogOrigin>(OriginOf({request.pod}, request.container))};
    Result<std::vector<TailLine>> tail = ReadTail(container, request, request.previous);
    const bool is_between_runs = container.has_restarted() && container.status()->state.is_waiting();
    if (!tail && tail.error().code == Code::kNotFound && is_between_runs) {
      tail = ReadTail(container, request, !request.previous);
    }
    if (!tail) return Wrap(tail.error(), "read the log of {}/{}", request.pod->name, request.container);
    return tail;
  }

 private:
  Result<std::vector<TailLine>> ReadTail(const PodContainer& container, const TailRequest& request,
                                         bool previous) const {
    ContainerReader reader(*logs_);
    reader.Begin(container, {.runs = previous ? ContainerReader::Runs::kPrevious : ContainerReader::Runs::kCurrent,
                             .tail_lines = request.max_lines,
                             .stop = request.stop});
    TailBuffer tail(request);
    while (true) {
      const Result<std::optional<StampedLine>> line = reader.NextLine();
      RETURN_IF_ERROR(line);
      if (!*line) return tail.Take();
      tail.Add((*line)->time, (*line)->text);
    }
  }

  std::unique_ptr<const ContainerLogs> logs_;
};

}  // namespace

LogStorePtr StoreOfContainerLogs(std::unique_ptr<const ContainerLogs> logs) {
  return std::make_shared<ContainerStore>(std::move(logs));
}

}  // namespace runlens
