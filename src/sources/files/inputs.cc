#include "sources/files/inputs.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/io/borrowed_stream.h"
#include "base/io/files.h"
#include "base/io/metered_stream.h"
#include "base/io/saved_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "sources/files/archive.h"
#include "sources/files/bundle.h"
#include "sources/files/demo.h"
#include "sources/files/how_to_save.h"

namespace runlens {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 1'000'000;

Result<void> CountFile(std::size_t& files) {
  if (++files <= kMostFiles) return {};
  return Fail(Code::kInvalid, "it has more than the limit of {} files", kMostFiles);
}

// Counts what an archive unpacks to, against how much of it has been read so far.
std::function<Result<void>(std::size_t)> LimitGrowth(const std::size_t& packed_bytes) {
  return [&packed_bytes, unpacked = std::make_shared<std::size_t>()](std::size_t bytes) -> Result<void> {
    *unpacked += bytes;
    if (*unpacked > InputLimits().bytes) return Fail(Code::kInvalid, "it unpacks to more than the limit of 16 GiB");
    if (*unpacked <= kFreeUnpackedBytes + (kMostGrowth * packed_bytes)) return {};
    return Fail(Code::kInvalid, "the archive unpacks to more than {} times its size", kMostGrowth);
  };
}

Result<void> RecordArchive(Recorder& recorder, const std::string& name, ByteStream& bytes,
                           const std::size_t& packed_bytes) {
  Bundle bundle(name, recorder);
  // A file in the archive can be gzip itself, so its text has a count of its own.
  const auto on_text = LimitGrowth(packed_bytes);
  std::size_t files = 0;
  Result<void> added;  // Its error names the file already.
  const auto on_file = [&](const std::string& path, ByteStream& content) -> Result<void> {
    RETURN_IF_ERROR(CountFile(files));
    if (std::ranges::any_of(Split(path, '/'), IsHiddenName)) return {};
    const auto read = [&]() -> Result<std::unique_ptr<ByteStream>> {
      Result<std::unique_ptr<ByteStream>> text = DecodeSavedText(Borrow(content));
      RETURN_IF_ERROR(text);
      return std::make_unique<MeteredStream>(*std::move(text), on_text);
    };
    added = bundle.Add({.path = fs::path(path).lexically_normal().relative_path(),
                        .name = fmt::format("{} in {}", path, name),
                        .read = read,
                        .keep = [&] { return recorder.reader().KeepInMemory(content); }});
    return added ? on_text(0) : added;
  };
  const Result<void> read = ReadArchive(bytes, {.on_file = on_file, .on_bytes = LimitGrowth(packed_bytes)});
  RETURN_IF_ERROR(added);
  if (!read) return CannotRead(name, read.error());
  return std::move(bundle).Finish();
}

Result<void> AddFileOnDisk(Bundle& bundle, const fs::path& path) {
  std::error_code ignored;
  return bundle.Add({.path = fs::absolute(path, ignored).lexically_normal(),
                     .name = path,
                     .read = [&] { return OpenTextFile(path); },
                     .keep = [&] { return FileOpener([path] { return OpenFile(path); }); }});
}

// The logs of a snapshot are not listed: they are opened by name, if they are asked for.
Result<void> AddSnapshotOnDisk(Recorder& recorder, Bundle& bundle, const fs::path& folder) {
  std::error_code ignored;
  if (fs::exists(folder / kManifestFile, ignored)) RETURN_IF_ERROR(AddFileOnDisk(bundle, folder / kManifestFile));
  recorder.AddAttachments(AttachmentsInFolder(folder));
  return AddFileOnDisk(bundle, folder / kObjectsFile);
}

// Links to folders are not followed.
Result<void> RecordFolder(Recorder& recorder, const std::string& root) {
  Bundle bundle(root, recorder);
  std::size_t files = 0;
  for (std::vector<fs::path> folders{root}; !folders.empty();) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    std::error_code error;
    if (fs::exists(folder / kObjectsFile, error)) {
      RETURN_IF_ERROR(AddSnapshotOnDisk(recorder, bundle, folder));
      continue;
    }
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      if (const Result<void> counted = CountFile(files); !counted) return CannotRead(root, counted.error());
      if (IsHiddenName(entry->path().filename().native())) continue;
      std::error_code ignored;
      if (entry->is_directory(ignored) && !entry->is_symlink(ignored)) folders.push_back(entry->path());
      if (entry->is_regular_file(ignored)) RETURN_IF_ERROR(AddFileOnDisk(bundle, entry->path()));
    }
    if (error) return CannotRead(folder.native(), {.message = ToLower(error.message())});
  }
  return std::move(bundle).Finish();
}

Result<void> RecordPath(Recorder& recorder, const std::string& path) {
  std::error_code ignored;
  if (path != "-" && fs::is_directory(path, ignored)) return RecordFolder(recorder, path);
  Result<std::unique_ptr<ByteStream>> saved = OpenFile(path);
  if (!saved) return CannotRead(InputNames({path}), saved.error());
  // Logs lie beside cluster.json, whether that or its folder was named.
  if (fs::path(path).filename().native().starts_with("cluster.")) {
    recorder.AddAttachments(AttachmentsInFolder(fs::path(path).parent_path()));
  }
  return RecordSavedFile(recorder, InputNames({path}), *std::move(saved));
}

}  // namespace

Result<void> RecordSavedFile(Recorder& recorder, const std::string& name, std::unique_ptr<ByteStream> saved) {
  std::size_t saved_bytes = 0;
  Result<std::unique_ptr<ByteStream>> bytes =
      GunzipIfPacked(std::make_unique<MeteredStream>(std::move(saved), [&](std::size_t more) -> Result<void> {
        saved_bytes += more;
        if (saved_bytes <= InputLimits().bytes) return {};
        return Fail(Code::kInvalid, "it is larger than the limit of 16 GiB");
      }));
  const Result<std::string> head = bytes ? ReadAtLeast(**bytes, kArchiveHeadBytes) : Failure(bytes.error());
  if (!head) return CannotRead(name, head.error());
  std::unique_ptr<ByteStream> whole = Prepend(*head, *std::move(bytes));
  if (IsArchive(*head)) return RecordArchive(recorder, name, *whole, saved_bytes);

  Result<std::unique_ptr<ByteStream>> text = DecodeUnpackedText(std::move(whole));
  const Result<void> added = text ? recorder.AddFile(name, *std::move(text)) : Failure(text.error());
  if (!added) return CannotRead(name, added.error());
  return {};
}

std::string InputNames(std::vector<std::string> paths) {
  std::ranges::replace(paths, std::string("-"), std::string("standard input"));
  return ListInWords(paths);
}

Result<Recording> RecordFiles(const std::vector<std::string>& paths, Recorder::Keep keep) {
  Recorder recorder(keep);
  for (const std::string& path : paths) RETURN_IF_ERROR(RecordPath(recorder, path));
  Result<Recording> recording = std::move(recorder).Finish();
  if (!recording) return Wrap(recording.error(), "read {}", InputNames(paths));
  return recording;
}

Result<Recording> RecordDemo(Recorder::Keep keep) {
  Recorder recorder(keep);
  Result<Manifest> manifest = ParseManifest(DemoFolder().Find(kManifestFile).value_or(""));
  RETURN_IF_ERROR(manifest);
  recorder.AddManifest(*std::move(manifest));
  RETURN_IF_ERROR(
      recorder.AddDescribed("the demo", StreamOf(std::string(DemoFolder().Find(kObjectsFile).value_or("")))));
  recorder.AddAttachments([](const std::string& path) -> Result<std::unique_ptr<ByteStream>> {
    const std::optional<std::string_view> bytes = DemoFolder().Find(path);
    if (!bytes) return NoSuchAttachment();
    return StreamOf(std::string(*bytes));
  });
  return std::move(recorder).Finish();
}

}  // namespace runlens
