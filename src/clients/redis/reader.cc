#include "clients/redis/reader.h"

#include <hiredis/hiredis.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kKeysAtOnce = 500;
constexpr Duration kLongestScan = 1min;

using ContextPtr = std::unique_ptr<redisContext, decltype(&redisFree)>;
using ReplyPtr = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

std::string_view TextOf(const redisReply& reply) {
  return reply.str == nullptr ? "" : std::string_view(reply.str, reply.len);
}

Failure Refusal(const redisReply& reply) {
  const std::string_view text = TextOf(reply);
  if (text.starts_with("NOAUTH")) return Fail(Code::kUnauthenticated, "it needs a password, and the URL has none");
  if (text.starts_with("MOVED")) return Fail(Code::kUnavailable, "it is a Redis Cluster, which is not supported");
  return Fail(Code::kUnavailable, "it answered: {}", CutAtCharacter(text, 200));
}

timeval ToTimeval(Duration duration) { return {.tv_sec = duration / 1s, .tv_usec = (duration % 1s) / 1us}; }

}  // namespace

class RedisReader::Connection {
 public:
  Connection(ContextPtr context, Duration timeout, const std::stop_token& stop)
      : context_(std::move(context)),
        timeout_(timeout),
        stop_(stop),
        on_stop_(stop, [socket = context_->fd] { shutdown(socket, SHUT_RDWR); }) {}

  // It goes out with the next Receive.
  void Send(const std::vector<std::string_view>& words) {
    std::vector<const char*> starts;
    std::vector<std::size_t> sizes;
    for (const std::string_view word : words) {
      starts.push_back(word.data());  // NOLINT(bugprone-suspicious-stringview-data-usage): its size goes with it.
      sizes.push_back(word.size());
    }
    redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), starts.data(), sizes.data());
  }

  // A reply that is an error is still a reply.
  Result<ReplyPtr> Receive() {
    void* reply = nullptr;
    if (redisGetReply(context_.get(), &reply) == REDIS_OK && reply != nullptr) {
      return ReplyPtr(static_cast<redisReply*>(reply), freeReplyObject);
    }
    const bool is_late = context_->err == REDIS_ERR_IO && errno == EAGAIN;
    if (stop_.stop_requested()) return Fail(Code::kCancelled, "cancelled");
    if (is_late) return Fail(Code::kUnavailable, "no reply in {:g}s", std::chrono::duration<double>(timeout_).count());
    if (context_->err == REDIS_ERR_PROTOCOL) return Fail(Code::kUnavailable, "what answers there is not Redis");
    return Fail(Code::kUnavailable, "{}", ToLower(&context_->errstr[0]));
  }

  Result<ReplyPtr> Ask(const std::vector<std::string_view>& words) {
    Send(words);
    Result<ReplyPtr> reply = Receive();
    if (reply && (*reply)->type == REDIS_REPLY_ERROR) return Refusal(**reply);
    return reply;
  }

  Result<void> LogIn(const RedisAddress& address) {
    std::vector<std::string_view> words{"AUTH", address.password};
    if (!address.user.empty()) words.insert(words.begin() + 1, address.user);
    Send(words);
    const Result<ReplyPtr> reply = Receive();
    RETURN_IF_ERROR(reply);
    // Its own words can repeat the password.
    if ((*reply)->type != REDIS_REPLY_ERROR) return {};
    if (Contains(TextOf(**reply), "without any password configured")) {
      return Fail(Code::kUnauthenticated, "it takes no password, and the URL has one");
    }
    return Fail(Code::kUnauthenticated, "it refused the user or the password");
  }

 private:
  ContextPtr context_;
  Duration timeout_;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> on_stop_;  // Last, so that it ends before the socket is closed.
};

RedisReader::RedisReader(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}
RedisReader::RedisReader(RedisReader&& other) noexcept = default;
RedisReader& RedisReader::operator=(RedisReader&& other) noexcept = default;
RedisReader::~RedisReader() = default;

Result<RedisReader> RedisReader::Connect(const RedisAddress& address, Duration timeout, const std::stop_token& stop) {
  ContextPtr context(redisConnectWithTimeout(address.host.c_str(), address.port, ToTimeval(timeout)), redisFree);
  if (context == nullptr) return Fail(Code::kInternal, "out of memory");
  if (context->err != 0 || redisSetTimeout(context.get(), ToTimeval(timeout)) != REDIS_OK) {
    return Fail(Code::kUnavailable, "{}", ToLower(&context->errstr[0]));
  }
  auto connection = std::make_unique<Connection>(std::move(context), timeout, stop);
  if (!address.password.empty() || !address.user.empty()) RETURN_IF_ERROR(connection->LogIn(address));
  if (address.database != 0) RETURN_IF_ERROR(connection->Ask({"SELECT", std::to_string(address.database)}));
  return RedisReader(std::move(connection));
}

Result<std::vector<std::string>> RedisReader::Scan(std::string_view prefix) {
  const std::string pattern = std::string(prefix) + "*";
  const auto deadline = std::chrono::steady_clock::now() + kLongestScan;
  std::vector<std::string> ids;
  for (std::string cursor; cursor != "0";) {
    if (std::chrono::steady_clock::now() > deadline) {
      return Fail(Code::kUnavailable, "a scan of its keys did not end in {}", FormatAge(kLongestScan));
    }
    const Result<ReplyPtr> reply =
        connection_->Ask({"SCAN", cursor.empty() ? "0" : cursor, "MATCH", pattern, "COUNT", "1000"});
    RETURN_IF_ERROR(reply);
    const std::span<redisReply*> parts((*reply)->element, (*reply)->elements);
    if (parts.size() != 2 || TextOf(*parts[0]).empty() || parts[1]->type != REDIS_REPLY_ARRAY) {
      return Fail(Code::kUnavailable, "its reply to SCAN is no list of keys");
    }
    cursor = TextOf(*parts[0]);
    for (const redisReply* key : std::span(parts[1]->element, parts[1]->elements)) {
      if (TextOf(*key).starts_with(prefix)) ids.emplace_back(TextOf(*key).substr(prefix.size()));
    }
  }
  // A scan repeats keys while the table shrinks.
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

Result<void> RedisReader::Get(std::string_view prefix, std::span<const std::string> ids, const OnValue& on_value) {
  while (!ids.empty()) {
    const std::span<const std::string> some = ids.first(std::min(ids.size(), kKeysAtOnce));
    ids = ids.subspan(some.size());
    // MGET would give a key of another type as absent.
    for (const std::string& id : some) connection_->Send({"GET", std::string(prefix) + id});
    for (const std::string& id : some) {
      const Result<ReplyPtr> reply = connection_->Receive();
      RETURN_IF_ERROR(reply);
      const std::string_view text = TextOf(**reply);
      if ((*reply)->type == REDIS_REPLY_STRING) on_value(id, text);
      if ((*reply)->type != REDIS_REPLY_ERROR) continue;
      if (!text.starts_with("WRONGTYPE")) return Refusal(**reply);
      on_value(id, Fail(Code::kInvalid, "its key holds no string"));
    }
  }
  return {};
}

}  // namespace runlens
