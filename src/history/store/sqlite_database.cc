#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/io/files.h"
#include "base/text/strings.h"
#include "history/store/database.h"

namespace runlens {
namespace {

constexpr int kBusyMilliseconds = 5000;
constexpr std::size_t kMostStatements = 64;

class SqliteDatabase : public Database {
 public:
  Result<void> Open(const std::string& name, int flags) {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_READWRITE, nullptr);
    handle_.reset(handle);
    if (status != SQLITE_OK) return LastError();
    sqlite3_busy_timeout(handle, kBusyMilliseconds);
    // Even a checkpoint would touch a file that turns out to be of a newer version.
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    return {};
  }

  Result<void> Run(const std::string& sql, const std::vector<SqlValue>& parameters = {},
                   const SqlVisitor& visit = {}) override {
    sqlite3_stmt* statement = Prepare(sql);
    if (statement == nullptr) return LastError();
    int index = 0;
    for (const SqlValue& value : parameters) {
      if (const auto* text = std::get_if<std::string>(&value)) {
        sqlite3_bind_text64(statement, ++index, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
      } else {
        sqlite3_bind_int64(statement, ++index, std::get<std::int64_t>(value));
      }
    }
    std::vector<std::string_view> row(sqlite3_column_count(statement));
    int status = SQLITE_ROW;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
      for (int i = 0; i < std::ssize(row); ++i) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, i));
        row[i] = {text, static_cast<std::size_t>(sqlite3_column_bytes(statement, i))};
      }
      if (visit) visit(row);
    }
    Result<void> outcome = status == SQLITE_DONE ? Result<void>() : LastError();
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return outcome;
  }

  Result<void> BeginReading(Duration /*patience*/) override { return Begin("BEGIN"); }
  Result<void> BeginWriting() override { return Begin("BEGIN IMMEDIATE"); }

  Result<std::int64_t> ReadVersion() override {
    std::int64_t version = 0;
    bool has_tables = false;
    RETURN_IF_ERROR(
        Run("SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version", {}, [&](SqlRow row) {
          version = ParseInteger(row[0]).value_or(0);
          has_tables = row[1] != "0";
        }));
    if (version <= 0 && has_tables) return Fail(Code::kInvalid, "it is the database of another program");
    return version;
  }

  Result<void> WriteVersion(std::int64_t version) override {
    return Run(fmt::format("PRAGMA user_version = {}", version));
  }

  // With a write-ahead log, readers never wait, and a killed process loses no commit.
  Result<void> PrepareForWriting() override {
    sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    RETURN_IF_ERROR(Run("PRAGMA journal_mode = WAL"));
    RETURN_IF_ERROR(Run("PRAGMA journal_size_limit = 16777216"));
    // Room for the pages that one write of a large cluster touches, which would otherwise be written several times.
    RETURN_IF_ERROR(Run("PRAGMA cache_size = -12000"));
    return Run("PRAGMA synchronous = NORMAL");
  }

  std::string InDialect(std::string_view definition) const override {
    return fmt::format(fmt::runtime(definition), fmt::arg("id", "INTEGER"), fmt::arg("clustered", "WITHOUT ROWID"));
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  // SQLite would go on writing to a file that was deleted under it.
  Result<void> Begin(const std::string& sql) {
    int has_moved = 0;
    sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved != 0) return Fail(Code::kUnavailable, "the file was moved or deleted");
    return Run(sql);
  }

  sqlite3_stmt* Prepare(const std::string& sql) {
    if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
    if (statements_.size() >= kMostStatements) statements_.clear();
    std::string numbered = sql;
    std::ranges::replace(numbered, '$', '?');
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), numbered.c_str(), -1, &statement, nullptr) != SQLITE_OK) return nullptr;
    statements_.emplace(sql, Statement(statement, sqlite3_finalize));
    return statement;
  }

  Failure LastError() const {
    const int status = sqlite3_errcode(handle_.get());
    if (status == SQLITE_NOTADB) return Fail(Code::kInvalid, "it is not a SQLite database");
    const int cause = status == SQLITE_IOERR || status == SQLITE_CANTOPEN ? sqlite3_system_errno(handle_.get()) : 0;
    const std::string detail = cause == 0 ? "" : ": " + ToLower(std::generic_category().message(cause));
    return Fail(Code::kUnavailable, "{}{}", sqlite3_errmsg(handle_.get()), detail);
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> handle_{nullptr, sqlite3_close_v2};
  std::map<std::string, Statement> statements_;
};

Result<std::unique_ptr<Database>> Connect(const std::string& name, int flags) {
  auto database = std::make_unique<SqliteDatabase>();
  RETURN_IF_ERROR(database->Open(name, flags));
  return database;
}

// It holds log lines, and SQLite would make it readable to all.
Result<void> CreatePrivately(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  const int descriptor = open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0 && errno != EEXIST) return Fail(Code::kUnavailable, "{}", SystemFailure().value().message);
  if (descriptor >= 0) close(descriptor);
  return {};
}

}  // namespace

Result<std::unique_ptr<Database>> OpenSqlite(const std::string& path, bool creates) {
  std::error_code ignored;
  // As an absolute path, no name can mean ":memory:" or a URI to SQLite.
  const std::filesystem::path file = std::filesystem::absolute(path, ignored);
  if (std::filesystem::is_directory(file, ignored)) return Fail(Code::kInvalid, "it is a folder; name a file in it");
  if (creates) RETURN_IF_ERROR(CreatePrivately(file));
  if (!std::filesystem::exists(file, ignored)) return Fail(Code::kInvalid, "no such file");
  return Connect(file, 0);
}

Result<std::unique_ptr<Database>> OpenSqliteInMemory(const std::string& name) {
  return Connect(fmt::format("file:/{}?vfs=memdb", name), SQLITE_OPEN_CREATE | SQLITE_OPEN_URI);
}

}  // namespace runlens
