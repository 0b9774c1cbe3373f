#include <libpq-fe.h>
#include <poll.h>

#include <map>

#include "base/text/strings.h"
#include "history/store/database.h"

namespace runlens {
namespace {

constexpr Duration kWritingPatience = 15s;
// "runlens" in ASCII: the advisory lock that writers take turns at.
constexpr std::int64_t kWriterLock = 0x72756e6c656e73;

Failure PostgresError(const char* message) {
  const std::string_view first_line = Trim(Before(message == nullptr ? "" : message, "\n"));
  return Fail(Code::kUnavailable, "{}", first_line.empty() ? "the connection was lost" : first_line);
}

class PostgresDatabase : public Database {
 public:
  Result<void> Open(const std::string& url) {
    // The URL comes last, so that it can set any of the others.
    const char* const keys[] = {"connect_timeout", "fallback_application_name", "client_encoding", "dbname", nullptr};
    const char* const values[] = {"3", "runlens", "UTF8", url.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(keys, values, 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0) return LastError();
    PQsetNoticeProcessor(connection_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
    return {};
  }

  Result<void> Run(const std::string& sql, const std::vector<SqlValue>& parameters = {},
                   const SqlVisitor& visit = {}) override {
    RETURN_IF_ERROR(Send(sql, parameters));
    Result<void> outcome;
    while (true) {
      while (PQisBusy(connection_.get()) != 0) RETURN_IF_ERROR(Await(POLLIN));
      const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQgetResult(connection_.get()), PQclear);
      if (result == nullptr) return outcome;
      if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) return PostgresError(PQresultErrorMessage(result.get()));
      std::vector<std::string_view> row(PQnfields(result.get()));
      for (int i = 0; visit && i < PQntuples(result.get()); ++i) {
        for (int column = 0; column < std::ssize(row); ++column) row[column] = PQgetvalue(result.get(), i, column);
        visit(row);
      }
    }
  }

  Result<void> BeginReading(Duration patience) override {
    patience_ = patience;
    return Run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  }

  Result<void> BeginWriting() override {
    patience_ = kWritingPatience;
    RETURN_IF_ERROR(Run("BEGIN ISOLATION LEVEL READ COMMITTED"));
    // A replica that hangs or is cut off must not keep the lock from the others.
    RETURN_IF_ERROR(Run("SET LOCAL idle_in_transaction_session_timeout = '10s'"));
    return Run("SELECT pg_advisory_xact_lock($1)", {kWriterLock});
  }

  Result<std::int64_t> ReadVersion() override {
    bool exists = false;
    RETURN_IF_ERROR(Run("SELECT 1 FROM pg_class WHERE relname = 'runlens_schema' AND pg_table_is_visible(oid)", {},
                        [&](SqlRow /*row*/) { exists = true; }));
    std::int64_t version = 0;
    if (!exists) return version;
    RETURN_IF_ERROR(Run("SELECT max(version) FROM runlens_schema", {},
                        [&](SqlRow row) { version = ParseInteger(row[0]).value_or(0); }));
    return version;
  }

  Result<void> WriteVersion(std::int64_t version) override {
    RETURN_IF_ERROR(Run("CREATE TABLE IF NOT EXISTS runlens_schema (version BIGINT PRIMARY KEY)"));
    return Run("INSERT INTO runlens_schema VALUES ($1)", {version});
  }

  std::string InDialect(std::string_view definition) const override {
    return fmt::format(fmt::runtime(definition), fmt::arg("id", "BIGINT"), fmt::arg("clustered", ""));
  }

 private:
  Result<void> Send(const std::string& sql, const std::vector<SqlValue>& parameters) {
    std::vector<std::string> numbers;
    numbers.reserve(parameters.size());
    std::vector<const char*> values;
    for (const SqlValue& value : parameters) {
      const auto* text = std::get_if<std::string>(&value);
      if (text == nullptr) text = &numbers.emplace_back(std::to_string(std::get<std::int64_t>(value)));
      values.push_back(text->c_str());
    }
    PGconn* connection = connection_.get();
    const auto count = static_cast<int>(values.size());
    if (PQsendQueryParams(connection, sql.c_str(), count, nullptr, values.data(), nullptr, nullptr, 0) == 0)
      return LastError();
    PQsetSingleRowMode(connection);
    int unsent = 0;
    while ((unsent = PQflush(connection)) == 1) RETURN_IF_ERROR(Await(POLLIN | POLLOUT));
    return unsent == 0 ? Result<void>() : LastError();
  }

  // libpq's own calls would wait for ever on a server that has gone silent.
  Result<void> Await(short events) {
    pollfd socket{.fd = PQsocket(connection_.get()), .events = events};
    if (poll(&socket, 1, static_cast<int>(patience_ / 1ms)) == 0)
      return Fail(Code::kUnavailable, "no answer in {}", FormatRoughly(patience_));
    return PQconsumeInput(connection_.get()) == 0 ? LastError() : Result<void>();
  }

  Failure LastError() const { return PostgresError(PQerrorMessage(connection_.get())); }

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  Duration patience_ = kWritingPatience;
};

}  // namespace

Result<std::unique_ptr<Database>> OpenPostgres(const std::string& url) {
  auto database = std::make_unique<PostgresDatabase>();
  RETURN_IF_ERROR(database->Open(url));
  return database;
}

Result<std::string> DescribePostgres(const std::string& url) {
  // libpq's own complaint would quote the password.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfoParse(url.c_str(), nullptr),
                                                                             PQconninfoFree);
  std::map<std::string_view, std::string_view> parts;
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parts[option->keyword] = option->val;
  }
  const bool has_spilled = Contains(parts["host"], "@") || Contains(parts["dbname"], "@") ||
                           parts["port"].find_first_not_of("0123456789,") != std::string_view::npos;
  if (options == nullptr || has_spilled)
    return Fail(Code::kInvalid, "it is not a valid PostgreSQL URL; write @, / and % in a password as %40, %2F and %25");
  return fmt::format("postgres://{}{}{}/{}", parts["host"], parts["port"].empty() ? "" : ":", parts["port"],
                     parts["dbname"]);
}

}  // namespace runlens
