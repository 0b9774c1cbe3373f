#include "sources/openrl/source.h"

#include <algorithm>
#include <map>
#include <utility>

#include "clients/redis/reader.h"
#include "sources/openrl/decode_record.h"

namespace runlens {
namespace {

constexpr std::string_view kRecordKeys = "open_rl:model_meta:";
constexpr std::string_view kSessionKeys = "open_rl:session:";
constexpr Duration kDefaultTimeout = 5s;
constexpr Duration kPollEvery = 2s;
constexpr int kPauseToWork = 10;  // OpenRL's own requests go through this Redis, which must stay mostly theirs.

// Turns each look at Redis into the changes since the one before.
class RecordMirror {
 public:
  explicit RecordMirror(const OpenRlOptions& options)
      : options_(&options), worker_namespace_(options.worker_namespace) {}

  Batch Poll(const std::stop_token& stop) {
    Batch batch{.coverage = {.collection = OpenRlRecords()}};
    Result<Entries> now = Fetch(stop, batch.coverage.skipped);
    if (!now) {
      if (!IsSet(failing_since_)) failing_since_ = SystemNow();
      batch.coverage.state = was_read_ ? Coverage::State::kStale : Coverage::State::kUnread;
      batch.coverage.since = failing_since_;
      batch.coverage.error = Wrap(now.error(), "Redis at {}", options_->redis.ToString()).value();
      return batch;
    }
    for (const auto& [id, entry] : entries_) {
      if (!now->contains(id)) batch.removals.push_back(entry.record);
    }
    for (const auto& [id, entry] : *now) {
      const auto old = entries_.find(id);
      if (old == entries_.end() || old->second.record != entry.record) batch.upserts.push_back(entry.record);
    }
    entries_ = *std::move(now);
    was_read_ = true;
    failing_since_ = {};
    return batch;
  }

 private:
  struct Entry {
    std::size_t text_hash = 0;
    std::shared_ptr<const OpenRlRecord> record;
  };
  using Entries = std::map<std::string, Entry>;

  Result<Entry> EntryOf(const std::string& id, std::string_view text) const {
    const std::size_t hash = std::hash<std::string_view>()(text);
    if (const auto old = entries_.find(id); old != entries_.end() && old->second.text_hash == hash) return old->second;
    Result<OpenRlRecord> record = DecodeOpenRlRecord(id, text);
    RETURN_IF_ERROR(record);
    record->worker_namespace = worker_namespace_;
    return Entry{hash, std::make_shared<const OpenRlRecord>(*std::move(record))};
  }

  static void NoteSessions(const std::vector<std::string>& live, Entry& entry) {
    const bool is_live = std::ranges::any_of(entry.record->session_ids, [&](const Text& session) {
      return std::binary_search(live.begin(), live.end(), session.view());
    });
    if (is_live == entry.record->has_live_session) return;
    auto changed = std::make_shared<OpenRlRecord>(*entry.record);
    changed->has_live_session = is_live;
    entry.record = std::move(changed);
  }

  Result<Entries> Fetch(const std::stop_token& stop, std::vector<std::string>& skipped) const {
    const Duration timeout = options_->timeout > 0s ? options_->timeout : kDefaultTimeout;
    Result<RedisReader> redis = RedisReader::Connect(options_->redis, timeout, stop);
    RETURN_IF_ERROR(redis);
    const Result<std::vector<std::string>> ids = redis->Scan(kRecordKeys);
    RETURN_IF_ERROR(ids);
    Entries entries;
    const auto add = [&](const std::string& id, const Result<std::string_view>& text) {
      Result<Entry> entry = text.and_then([&](std::string_view json) { return EntryOf(id, json); });
      if (entry) {
        entries.emplace(id, *std::move(entry));
      } else {
        skipped.push_back(DescribeUnreadable(id, entry.error()));
      }
    };
    RETURN_IF_ERROR(redis->Get(kRecordKeys, *ids, add));
    // After the records, so that a new run is not seen without its session. Their values hold users' metadata.
    const Result<std::vector<std::string>> sessions = redis->Scan(kSessionKeys);
    RETURN_IF_ERROR(sessions);
    for (auto& [id, entry] : entries) NoteSessions(*sessions, entry);
    return entries;
  }

  const OpenRlOptions* options_;
  Text worker_namespace_;
  Entries entries_;
  bool was_read_ = false;
  Time failing_since_;
};

bool NeedsRecords(const SourceRequest& request) {
  return std::ranges::count(request.needs, Kind::kOwner, &Need::kind) > 0;
}

class OpenRlSource : public Source {
 public:
  explicit OpenRlSource(OpenRlOptions options) : options_(std::move(options)) {}

  System system() const override { return System::kOpenRl; }
  System host() const override { return System::kKubernetes; }
  std::string Describe() const override { return "OpenRL"; }
  std::string DefaultNamespace() const override { return options_.worker_namespace; }

  void Read(const SourceRequest& request) override {
    if (NeedsRecords(request)) request.on_batch(RecordMirror(options_).Poll(request.stop));
  }

  // Redis tells of changes only where it is configured to, and runlens configures nothing.
  void Watch(const SourceRequest& request) override {
    RecordMirror mirror(options_);
    if (NeedsRecords(request)) request.on_batch(mirror.Poll(request.stop));
    if (request.on_synced) request.on_synced();
    std::optional<Coverage> last;
    for (Duration pause = kPollEvery; NeedsRecords(request) && SleepFor(pause, request.stop);) {
      const auto began_at = std::chrono::steady_clock::now();
      Batch batch = mirror.Poll(request.stop);
      const Coverage& coverage = batch.coverage;
      const Duration work =
          coverage.state == Coverage::State::kComplete ? std::chrono::steady_clock::now() - began_at : 0s;
      pause = std::clamp<Duration>(work * kPauseToWork, kPollEvery, 30s);
      const bool is_news = !last || !batch.upserts.empty() || !batch.removals.empty() ||
                           coverage.error.message != last->error.message || coverage.skipped != last->skipped;
      last = coverage;
      if (is_news && !request.stop.stop_requested()) request.on_batch(std::move(batch));
    }
  }

 private:
  OpenRlOptions options_;
};

}  // namespace

std::unique_ptr<Source> MakeOpenRlSource(OpenRlOptions options) {
  return std::make_unique<OpenRlSource>(std::move(options));
}

}  // namespace runlens
