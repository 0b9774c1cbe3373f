#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace runlens {

// Where a snapshot is written, inside its folder. One that was killed leaves it behind, for the next to remove.
inline constexpr std::string_view kDraftFolder = ".draft";

// A snapshot that takes the place of the one in its folder only once it is whole. Without Commit, the folder stays
// as it was.
class SnapshotDraft {
 public:
  // Makes a missing folder. Fails while another process has a draft there.
  static Result<std::unique_ptr<SnapshotDraft>> Begin(const std::string& folder);
  SnapshotDraft() = default;
  SnapshotDraft(const SnapshotDraft&) = delete;
  SnapshotDraft& operator=(const SnapshotDraft&) = delete;
  ~SnapshotDraft();

  const std::filesystem::path& path() const { return draft_; }
  // `parts` names all that a snapshot can have in its folder, first the one without which it cannot be read.
  // Other files stay.
  Result<void> Commit(const std::vector<std::string_view>& parts);

 private:
  bool ExchangeFolders(const std::vector<std::string_view>& parts);
  Result<void> MoveParts(const std::vector<std::string_view>& parts);

  std::filesystem::path folder_;
  std::filesystem::path draft_;
  bool made_folder_ = false;
  int lock_ = -1;
};

}  // namespace runlens
