#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "history/store/database.h"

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
  // The same for a writer that has yet to decide. It is no error if nothing was recorded: `work` is then not called.
  Result<void> Inspect(const Work& work);
  // All of `work` takes effect, or none. Makes or migrates the tables first.
  Result<void> Write(const Work& work);

 private:
  Result<std::unique_ptr<Database>> BeginReading(Duration patience);
  Result<void> TryToWrite(const Work& work);

  std::string name_;
  Connect connect_;
  std::mutex writer_mutex_;
  std::unique_ptr<Database> writer_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Database>> idle_readers_;
};

}  // namespace runlens
