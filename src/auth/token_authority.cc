#include "auth/token_authority.h"

#include <filesystem>
#include <mutex>
#include <system_error>
#include <utility>

#include "auth/digest.h"
#include "auth/token_list.h"
#include "base/io/files.h"
#include "base/notice.h"
#include "base/time.h"

namespace runlens {
namespace {

class TokenAuthority final : public Authority {
 public:
  explicit TokenAuthority(std::string path) : path_(std::move(path)) {}

  Result<void> Load() {
    if (const Result<void> read = Read(); !read) return Wrap(read.error(), "token file {}", path_);
    return {};
  }

  Result<Caller> Authenticate(const Fields& headers, const std::vector<std::string>& /*certificates*/,
                              const std::stop_token& /*stop*/) override {
    const std::string_view token = BearerToken(headers);
    if (token.empty()) return Fail(Code::kUnauthenticated, "send a token as \"Authorization: Bearer TOKEN\"");
    const std::scoped_lock lock(mutex_);
    Refresh();
    if (!complaint_.empty()) return Fail(Code::kUnavailable, "cannot check your token; the server's log says why");
    std::optional<std::string> name = tokens_.NameOf(token);
    if (!name) return Fail(Code::kUnauthenticated, "this server does not accept this token: it is wrong or revoked");
    return Caller{.name = *std::move(name)};
  }

  Result<void> Authorize(const Caller& /*caller*/, const Right& /*right*/, const std::stop_token& /*stop*/) override {
    return {};
  }

 private:
  using Steady = std::chrono::steady_clock;
  static constexpr std::size_t kMostFileBytes = std::size_t{1} << 20U;

  std::filesystem::file_time_type WrittenAt() const {
    std::error_code ignored;
    return std::filesystem::last_write_time(path_, ignored);
  }

  Result<void> Read() {
    std::error_code ignored;
    is_pipe_ = path_ == "-" || std::filesystem::is_other(path_, ignored);
    written_at_ = WrittenAt();
    read_at_ = Steady::now();
    const Result<std::string> text = ReadTextFile(path_, kMostFileBytes);
    RETURN_IF_ERROR(text);
    std::string digest = Digest(*text);
    if (digest == file_digest_) return {};
    Result<TokenList> tokens = TokenList::Parse(*text);
    RETURN_IF_ERROR(tokens);
    tokens_ = *std::move(tokens);
    file_digest_ = std::move(digest);
    if (tokens_.has_short_token()) {
      Warn(fmt::format("the token in {} has under {} characters, and can be guessed", path_, TokenList::kSafeLength));
    }
    return {};
  }

  void Refresh() {
    // A file's time is coarse, and can be set back, so it only makes the next look come sooner.
    const bool is_fresh = complaint_.empty() && Steady::now() < read_at_ + 1s && WrittenAt() == written_at_;
    if (is_pipe_ || is_fresh) return;
    const std::string digest_before = file_digest_;
    const Result<void> loaded = Load();
    std::string complaint = loaded ? "" : loaded.error().message;
    if (!loaded && complaint != complaint_) Warn(complaint + "; every caller is refused until it is fixed");
    if (loaded && (file_digest_ != digest_before || !complaint_.empty())) Notice("loaded the token file " + path_);
    complaint_ = std::move(complaint);
  }

  std::string path_;
  std::mutex mutex_;
  TokenList tokens_;
  std::string file_digest_;
  std::string complaint_;  // Empty while the file is usable.
  std::filesystem::file_time_type written_at_;
  Steady::time_point read_at_;
  bool is_pipe_ = false;  // Which can be read only once.
};

}  // namespace

Result<std::unique_ptr<Authority>> MakeTokenAuthority(std::string path) {
  if (path.empty()) return Fail(Code::kInvalid, "name the file of tokens, as in token:/etc/runlens/tokens");
  auto authority = std::make_unique<TokenAuthority>(std::move(path));
  RETURN_IF_ERROR(authority->Load());
  return authority;
}

}  // namespace runlens
