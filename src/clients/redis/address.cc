#include "clients/redis/address.h"

#include "base/text/strings.h"
#include "net/http.h"
#include "net/url.h"

namespace runlens {
namespace {

Failure BadUrl(std::string_view fault) {
  return Fail(Code::kInvalid, "{}; write it as redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]", fault);
}

// A single word is the password, as for redis-cli.
Result<void> ReadCredentials(std::string_view text, RedisAddress& address) {
  const bool has_user = Contains(text, ":");
  const Result<std::string> user = UnescapeUrl(has_user ? Before(text, ":") : "");
  const Result<std::string> password = UnescapeUrl(has_user ? After(text, ":") : text);
  if (!user || !password) return BadUrl("a % in its user or password must be written as %25");
  address.user = *user;
  address.password = *password;
  return {};
}

}  // namespace

Result<RedisAddress> RedisAddress::Parse(std::string_view url) {
  url = Trim(url);
  const std::string scheme = ToLower(Before(url, "://"));
  if (scheme == "rediss") return BadUrl("Redis over TLS is not supported, except through a tunnel");
  if (scheme != "redis") return BadUrl("it is no redis:// URL");
  std::string_view rest = After(url, "://");
  if (Contains(rest, "?password=") || Contains(rest, "&password=")) return BadUrl("its password is in the query");

  RedisAddress address;
  // A password can hold "@" and "/" unescaped, and none of it may be taken for the host, which messages name.
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    RETURN_IF_ERROR(ReadCredentials(rest.substr(0, at), address));
    rest.remove_prefix(at + 1);
  }
  const Result<Url> parts = Url::Parse("http://" + std::string(rest));
  if (!parts || rest.starts_with('/') || parts->port == "0") return BadUrl("its host or port cannot be read");
  address.host = parts->host.starts_with('[') ? parts->host.substr(1, parts->host.size() - 2) : parts->host;
  address.port = static_cast<int>(ParseInteger(parts->port).value_or(address.port));

  std::string_view database = After(parts->path, "/");
  if (!parts->query.empty()) {
    if (!parts->query.starts_with("db=")) return BadUrl("its query can hold only db=");
    database = After(parts->query, "=");
  }
  if (!database.empty()) address.database = ParseInteger(database).value_or(-1);
  if (address.database < 0) return BadUrl("its database is no number");
  return address;
}

std::string RedisAddress::ToString() const {
  const std::string server = fmt::format("redis://{}:{}", Contains(host, ":") ? "[" + host + "]" : host, port);
  return database == 0 ? server : fmt::format("{}/{}", server, database);
}

}  // namespace runlens
