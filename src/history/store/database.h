#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace runlens {

using SqlValue = std::variant<std::int64_t, std::string>;
// The columns of one row as text, which dies when the visit returns. Null is empty.
using SqlRow = std::span<const std::string_view>;
using SqlVisitor = std::function<void(SqlRow)>;

// One connection to SQLite or PostgreSQL: all in which the two differ. Not thread-safe, and spent after any error.
// An error is kInvalid only if trying again cannot help.
class Database {
 public:
  virtual ~Database() = default;

  // One statement, with the parameters $1, $2 and so on.
  virtual Result<void> Run(const std::string& sql, const std::vector<SqlValue>& parameters = {},
                           const SqlVisitor& visit = {}) = 0;
  // A transaction that sees one state. Each of its statements may take as long as `patience`.
  virtual Result<void> BeginReading(Duration patience) = 0;
  // A transaction that keeps out all other writers, of any process.
  virtual Result<void> BeginWriting() = 0;

  // Zero if it has no history yet.
  virtual Result<std::int64_t> ReadVersion() = 0;
  virtual Result<void> WriteVersion(std::int64_t version) = 0;
  // Called once the version is known to be one that may be written.
  virtual Result<void> PrepareForWriting() { return {}; }
  // Fills in {id}, the type of a key that is a number, and {clustered}, for a table that is stored in key order.
  virtual std::string InDialect(std::string_view definition) const = 0;
};

// With `creates`, a missing file is made, for its owner alone.
Result<std::unique_ptr<Database>> OpenSqlite(const std::string& path, bool creates);
// Lives as long as one connection to it is open.
Result<std::unique_ptr<Database>> OpenSqliteInMemory(const std::string& name);
Result<std::unique_ptr<Database>> OpenPostgres(const std::string& url);
// `url` without its credentials and options.
Result<std::string> DescribePostgres(const std::string& url);

}  // namespace runlens
