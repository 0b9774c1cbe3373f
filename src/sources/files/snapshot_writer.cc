#include "sources/files/snapshot_writer.h"

#include <filesystem>

#include <utility>
#include "base/io/files.h"
#include "base/secrets/secrets.h"
#include "sources/files/manifest.h"
#include "sources/files/snapshot_draft.h"

namespace runlens {
namespace {

namespace fs = std::filesystem;

Result<std::size_t> WriteObjects(const FileWriter& file, const Recording& recording) {
  constexpr std::size_t kFlushBytes = std::size_t{256} << 10U;
  std::string text = R"({"apiVersion":"v1","kind":"List","items":[)";
  std::size_t written = 0;
  const auto append = [&](const std::string& json) -> Result<void> {
    if (!json.empty()) text.append(written++ == 0 ? "\n" : ",\n").append(json);
    return text.size() < kFlushBytes ? Result<void>() : file.Write(std::exchange(text, {}));
  };
  for (const RecordedObject& recorded : recording.objects) RETURN_IF_ERROR(append(recorded.json));
  for (const LookedUp& aside : recording.asides) RETURN_IF_ERROR(append(aside.json));
  RETURN_IF_ERROR(file.Write(text + "\n]}\n"));
  return written;
}

// The manifest goes first: objects without one would be read as a complete cluster.
Result<std::size_t> WriteFiles(const fs::path& folder, const Recording& recording) {
  const Result<std::unique_ptr<FileWriter>> objects = FileWriter::Create(folder / kObjectsFile);
  RETURN_IF_ERROR(objects);
  Result<std::size_t> written = WriteObjects(**objects, recording);
  RETURN_IF_ERROR(written);
  Manifest manifest{recording.recorded_at, recording.coverage};
  for (Coverage& coverage : manifest.coverage) {
    coverage.error.message = MaskSecrets(coverage.error.message);
    for (std::string& line : coverage.skipped) line = MaskSecrets(line);
  }
  RETURN_IF_ERROR(WriteFile(folder / kManifestFile, FormatManifest(manifest)));
  RETURN_IF_ERROR((*objects)->Commit());
  return written;
}

}  // namespace

Result<void> CheckSnapshotFolder(const std::string& folder) {
  if (folder.empty() || folder == "-") return Fail(Code::kInvalid, "a snapshot is a folder: give its path");
  std::error_code ignored;
  if (!fs::exists(folder, ignored)) return {};
  if (!fs::is_directory(folder, ignored)) return Fail(Code::kInvalid, "{} is a file; name a new folder", folder);
  fs::directory_iterator entry(folder, ignored);
  if (entry != fs::directory_iterator() && entry->path().filename() == kDraftFolder) entry.increment(ignored);
  if (entry == fs::directory_iterator()) return {};
  if (!fs::exists(fs::path(folder) / kManifestFile, ignored)) {
    return Fail(Code::kInvalid, "{} has other files and is not a snapshot; name a new or empty folder", folder);
  }
  const Result<Manifest> earlier = ReadManifest(fs::path(folder) / kManifestFile);
  if (!earlier) return Wrap(earlier.error(), "will not overwrite {}", folder);
  return {};
}

Result<std::size_t> WriteSnapshot(const std::string& folder, const Recording& recording) {
  RETURN_IF_ERROR(CheckSnapshotFolder(folder));
  Result<std::size_t> written = WriteFiles(folder, recording);
  if (!written) return Fail(Code::kInvalid, "write snapshot {}: {}", folder, written.error().message);
  return written;
}

}  // namespace runlens
