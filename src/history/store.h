#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "history/database.h"

namespace runlens {

// A history, wherever it is kept: lends out connections inside transactions, and reconnects after any error.
// Thread-safe. Its errors name it.
class HistoryStore {
 public:
  using Connect = std::function<Result<std::unique_ptr<Database>>(bool writes)>;
  using Work = std::function<Result<void>(Database&)>;

  // A SQLite file or a postgres:// URL. Touches neither yet.
  static Result<std::shared_ptr<HistoryStore>> At(const std::string& location);
  static std::shared_ptr<HistoryStore> InMemory();
  HistoryStore(std::string name, Connect connect) : name_(std::move(name)), connect_(std::move(connect)) {}

  // Without credentials.
  const std::string& name() const { return name_; }

  // `work` sees one state of the history.
  Result<void> Read(const Work& work, Duration patience = 30s);
  // All of `work` takes effect, or none. Makes or migrates the tables first.
  Result<void> Write(const Work& work);
  // Why the last write failed; empty if it did not.
  std::string problem() const;
  std::int64_t failed_writes() const;

 private:
  Result<std::unique_ptr<Database>> BeginReading(Duration patience);
  Result<void> TryToWrite(const Work& work);

  std::string name_;
  Connect connect_;
  std::mutex writer_mutex_;
  std::unique_ptr<Database> writer_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Database>> idle_readers_;
  std::string problem_;
  std::int64_t failed_writes_ = 0;
};

}  // namespace runlens
