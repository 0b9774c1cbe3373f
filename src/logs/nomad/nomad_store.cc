#include <algorithm>
#include <utility>

#include "base/io/line_reader.h"
#include "logs/nomad/nomad_files.h"
#include "logs/position.h"
#include "logs/stores.h"
#include "logs/tail_buffer.h"

namespace runlens {
namespace {

// What a filter asks for and Nomad cannot do.
std::vector<std::string> Caveats(const LogQuery& query) {
  std::vector<std::string> caveats;
  const LogFilter& filter = query.filter;
  const bool cuts_a_log = std::ranges::any_of(query.selector.pods, [&](const RunPod& member) {
    const Pod& pod = *member.pod;
    const Time end = pod.is_finished() ? pod.last_exit_at() : query.Now() - 1min;
    return filter.since > pod.created_at || (IsSet(filter.until) && filter.until < end);
  });
  if (cuts_a_log) caveats.emplace_back("Nomad keeps no times in logs, so these are the lines of all times");
  if (filter.previous) caveats.emplace_back("Nomad keeps one log across a task's restarts, so this is all of it");
  return caveats;
}

// Puts `caveats` before what another reader gives.
class ReaderWithCaveats : public LogReader {
 public:
  ReaderWithCaveats(std::vector<std::string> caveats, std::unique_ptr<LogReader> reader)
      : caveats_(std::move(caveats)), reader_(std::move(reader)) {}

  Result<std::optional<LogBatch>> Next() override {
    if (caveats_.empty()) return reader_->Next();
    return LogBatch{.problems = std::exchange(caveats_, {})};
  }

 private:
  std::vector<std::string> caveats_;
  std::unique_ptr<LogReader> reader_;
};

Result<LogRecord> DecodePosition(std::string_view position) {
  PositionReader reader(position);
  LogRecord record;
  record.time = reader.ReadTime();
  record.serial = reader.ReadNumber();
  record.origin = std::make_shared<const LogOrigin>(
      LogOrigin{.ns = reader.ReadText(), .pod = reader.ReadText(), .container = reader.ReadText()});
  RETURN_IF_ERROR(reader.Finish());
  return record;
}

std::string EncodePosition(const LogRecord& record) {
  const LogOrigin& origin = *record.origin;
  return PositionWriter()
      .Add(record.time)
      .Add(record.serial)
      .Add(origin.ns)
      .Add(origin.pod)
      .Add(origin.container)
      .Take();
}

void KeepNewest(std::vector<LogRecord>& records, std::size_t most) {
  std::ranges::sort(records,
                    [](const LogRecord& later, const LogRecord& earlier) { return IsEarlier(earlier, later); });
  records.resize(std::min(records.size(), most));
}

class NomadStore : public LogStore {
 public:
  explicit NomadStore(NomadClientPtr client) : client_(std::move(client)) {}

  std::string Name() const override { return "nomad"; }

  Result<LogPage> Page(const LogQuery& query, std::size_t limit, std::string_view position) const override {
    const Result<LogRecord> before = position.empty() ? LogRecord() : DecodePosition(position);
    RETURN_IF_ERROR(before);
    LogPage page;
    const std::unique_ptr<LogReader> reader = Read(query, {});
    while (true) {
      Result<std::optional<LogBatch>> batch = reader->Next();
      RETURN_IF_ERROR(batch);
      if (!*batch) break;
      std::ranges::move((*batch)->problems, std::back_inserter(page.problems));
      std::ranges::move((*batch)->gaps, std::back_inserter(page.gaps));
      for (LogRecord& record : (*batch)->records) {
        if (position.empty() || IsEarlier(record, *before)) page.records.push_back(std::move(record));
      }
      if (page.records.size() / 4 > limit) KeepNewest(page.records, limit + 1);
    }
    const bool has_more = page.records.size() > limit;
    KeepNewest(page.records, limit);
    if (has_more && limit > 0) page.next = EncodePosition(page.records.back());
    return page;
  }

  std::unique_ptr<LogReader> Read(LogQuery query, FollowSource follow) const override {
    std::vector<std::string> caveats = Caveats(query);
    return std::make_unique<ReaderWithCaveats>(std::move(caveats),
                                               ReadTaskFiles(*client_, std::move(query), std::move(follow)));
  }

  Result<std::vector<TailLine>> Tail(const TailRequest& request) const override {
    TailBuffer tail(request);
    for (const std::string_view stream : kTaskStreams) {
      const Result<void> added = AddTail(request, stream, tail);
      if (!added) return Wrap(added.error(), "read the log of {}/{}", request.pod->name, request.container);
    }
    return tail.Take();
  }

 private:
  Result<void> AddTail(const TailRequest& request, std::string_view stream, TailBuffer& tail) const {
    const TaskFile file{request.pod, request.container, stream};
    const auto body = OpenTaskFile(*client_, file, Origin::kEnd, request.max_bytes, request.stop);
    RETURN_IF_ERROR(body);
    LineReader lines(**body, request.max_bytes);
    while (true) {
      const Result<std::optional<Line>> line = lines.Next();
      RETURN_IF_ERROR(line);
      if (!*line) return {};
      tail.Add({}, (*line)->text);
    }
  }

  NomadClientPtr client_;
};

}  // namespace

LogStorePtr MakeNomadStore(std::shared_ptr<const NomadClient> client) {
  return std::make_shared<NomadStore>(std::move(client));
}

}  // namespace runlens
