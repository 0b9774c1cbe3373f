#include "sources/files/snapshot_draft.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ranges>
#include <system_error>
#include <utility>

#include "base/io/files.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

// For the few renames that must not be left half done.
class IgnoredStopSignals {
 public:
  IgnoredStopSignals() {
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
      handlers_.emplace_back(number, std::signal(number, SIG_IGN));
    }
  }
  IgnoredStopSignals(const IgnoredStopSignals&) = delete;
  IgnoredStopSignals& operator=(const IgnoredStopSignals&) = delete;
  ~IgnoredStopSignals() {
    for (const auto& [number, handler] : handlers_) std::signal(number, handler);
  }

 private:
  std::vector<std::pair<int, sighandler_t>> handlers_;
};

}  // namespace

Result<std::unique_ptr<SnapshotDraft>> SnapshotDraft::Begin(const std::string& folder) {
  auto draft = std::make_unique<SnapshotDraft>();
  std::error_code error;
  const auto failure = [&] { return Fail(Code::kInvalid, "write snapshot {}: {}", folder, ToLower(error.message())); };
  draft->made_folder_ = std::filesystem::create_directories(folder, error);
  if (!error) draft->folder_ = std::filesystem::canonical(folder, error);
  if (error) return failure();
  // Some network file systems lock no folder.
  draft->lock_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(draft->lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return Fail(Code::kUnavailable, "another snapshot is being written to {}", folder);
  }
  draft->draft_ = draft->folder_ / kDraftFolder;
  std::filesystem::remove_all(draft->draft_, error);
  if (!error) std::filesystem::create_directory(draft->draft_, error);
  if (error) return failure();
  return draft;
}

SnapshotDraft::~SnapshotDraft() {
  std::error_code ignored;
  if (!draft_.empty()) std::filesystem::remove_all(draft_, ignored);
  if (made_folder_) rmdir(folder_.c_str());  // Only if it is empty.
  if (lock_ >= 0) close(lock_);
}

Result<void> SnapshotDraft::Commit(const std::vector<std::string_view>& parts) {
  const IgnoredStopSignals ignored;
  if (!made_folder_ && ExchangeFolders(parts)) return {};
  const Result<void> moved = MoveParts(parts);
  return moved ? moved : Wrap(moved.error(), "write snapshot {}", folder_.string());
}

// In one step, which not even SIGKILL can split. False where the folder itself has to stay, or NFS cannot do it.
bool SnapshotDraft::ExchangeFolders(const std::vector<std::string_view>& parts) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name != kDraftFolder && std::ranges::count(parts, name) == 0) return false;
  }
  struct stat old{};
  struct stat fresh{};
  if (error || std::filesystem::equivalent(folder_, ".", error) || stat(folder_.c_str(), &old) != 0 ||
      stat(draft_.c_str(), &fresh) != 0 || old.st_uid != fresh.st_uid || old.st_gid != fresh.st_gid ||
      chmod(draft_.c_str(), old.st_mode) != 0) {
    return false;
  }
  const std::filesystem::path beside = folder_.parent_path() / fmt::format(".runlens-draft-{}", fresh.st_ino);
  if (std::rename(draft_.c_str(), beside.c_str()) != 0) return false;
  draft_ = beside;
  return renameat2(AT_FDCWD, draft_.c_str(), AT_FDCWD, folder_.c_str(), RENAME_EXCHANGE) == 0;
}

// The first part goes first and comes last, so that a mix of two snapshots is never read.
Result<void> SnapshotDraft::MoveParts(const std::vector<std::string_view>& parts) {
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> moves;
  const auto plan = [&](const std::filesystem::path& from, const std::filesystem::path& to) {
    std::error_code ignored;
    if (std::filesystem::exists(std::filesystem::symlink_status(from, ignored))) moves.emplace_back(from, to);
  };
  for (const std::string_view part : parts) plan(folder_ / part, draft_ / fmt::format("earlier-{}", part));
  for (const std::string_view part : std::views::reverse(parts)) plan(draft_ / part, folder_ / part);
  for (std::size_t done = 0; done < moves.size(); ++done) {
    if (std::rename(moves[done].first.c_str(), moves[done].second.c_str()) == 0) continue;
    Failure failure = SystemFailure();
    while (done-- > 0) {
      // What cannot be put back must at least not be deleted.
      if (std::rename(moves[done].second.c_str(), moves[done].first.c_str()) != 0) draft_.clear();
    }
    return failure;
  }
  return {};
}

}  // namespace runlens
