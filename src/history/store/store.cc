#include "history/store/store.h"

#include <atomic>
#include <utility>

#include "base/text/strings.h"
#include "history/store/schema.h"

namespace runlens {
namespace {

constexpr std::size_t kMostIdleReaders = 2;

}  // namespace

Result<std::shared_ptr<HistoryStore>> HistoryStore::At(const std::string& location) {
  if (location.starts_with("postgres://") || location.starts_with("postgresql://")) {
    const Result<std::string> name = DescribePostgres(location);
    RETURN_IF_ERROR(name);
    return std::make_shared<HistoryStore>(*name, [location](bool /*writes*/) { return OpenPostgres(location); });
  }
  if (Contains(location, "://")) {
    return Fail(Code::kInvalid, "{}:// is not known; give a file, a postgres:// URL, or off", Before(location, "://"));
  }
  return std::make_shared<HistoryStore>(location, std::bind_front(OpenSqlite, location));
}

std::shared_ptr<HistoryStore> HistoryStore::InMemory() {
  static std::atomic<int> count = 0;
  const std::string name = fmt::format("history-{}", ++count);
  return std::make_shared<HistoryStore>("in memory", [name](bool /*writes*/) { return OpenSqliteInMemory(name); });
}

Result<std::unique_ptr<Database>> HistoryStore::BeginReading(Duration patience) {
  std::unique_ptr<Database> idle;
  {
    const std::scoped_lock lock(mutex_);
    if (!idle_readers_.empty()) {
      idle = std::move(idle_readers_.back());
      idle_readers_.pop_back();
    }
  }
  // An idle connection can have outlived its server.
  if (idle != nullptr && idle->BeginReading(patience)) return idle;
  Result<std::unique_ptr<Database>> database = connect_(false);
  RETURN_IF_ERROR(database);
  RETURN_IF_ERROR((*database)->BeginReading(patience));
  const Result<std::int64_t> version = CheckVersion(**database);
  RETURN_IF_ERROR(version);
  if (*version == 0) return Fail(Code::kUnavailable, "nothing has been recorded there; `runlens serve` records");
  return database;
}

Result<void> HistoryStore::Read(const Work& work, Duration patience) {
  Result<std::unique_ptr<Database>> database = BeginReading(patience);
  if (!database) return Wrap(database.error(), "history {}", name_);
  const Result<void> outcome = work(**database).and_then([&] { return (*database)->Run("COMMIT"); });
  if (!outcome) return Wrap(outcome.error(), "history {}", name_);
  const std::scoped_lock lock(mutex_);
  if (idle_readers_.size() < kMostIdleReaders) idle_readers_.push_back(*std::move(database));
  return {};
}

Result<void> HistoryStore::Inspect(const Work& work) {
  const Result<void> outcome = connect_(true).and_then([&](const std::unique_ptr<Database>& database) -> Result<void> {
    RETURN_IF_ERROR(database->BeginReading(30s));
    return CheckVersion(*database).and_then(
        [&](std::int64_t version) { return version == 0 ? Result<void>() : work(*database); });
  });
  if (!outcome) return Wrap(outcome.error(), "history {}", name_);
  return {};
}

Result<void> HistoryStore::TryToWrite(const Work& work) {
  if (writer_ == nullptr) {
    Result<std::unique_ptr<Database>> database = connect_(true);
    RETURN_IF_ERROR(database);
    RETURN_IF_ERROR(Migrate(**database));
    writer_ = *std::move(database);
  }
  RETURN_IF_ERROR(writer_->BeginWriting());
  // A newer replica can migrate it at any time.
  RETURN_IF_ERROR(CheckVersion(*writer_));
  RETURN_IF_ERROR(work(*writer_));
  return writer_->Run("COMMIT");
}

Result<void> HistoryStore::Write(const Work& work) {
  const std::scoped_lock writing(writer_mutex_);
  const Result<void> outcome = TryToWrite(work);
  if (outcome) return {};
  writer_.reset();
  const std::scoped_lock lock(mutex_);
  idle_readers_.clear();
  return Wrap(outcome.error(), "history {}", name_);
}

}  // namespace runlens
