#include "sources/files/bundle.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <vector>

#include "base/io/files.h"
#include "base/text/strings.h"
#include "sources/files/how_to_save.h"

namespace runlens {
namespace {

// The parts of a path, counted from its end. Those that it lacks are empty.
class PathParts {
 public:
  explicit PathParts(std::string_view path) : parts_(Split(path, '/')) {}

  std::string_view folder(std::size_t levels_up) const {
    return levels_up < parts_.size() ? parts_[parts_.size() - 1 - levels_up] : "";
  }
  // Without ".gz".
  std::string_view file() const {
    const std::string_view name = folder(0);
    return name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name;
  }
  bool HasExtension(std::initializer_list<std::string_view> extensions) const {
    const std::string name = ToLower(file());
    return std::ranges::any_of(extensions, [&](std::string_view extension) { return name.ends_with(extension); });
  }

 private:
  std::vector<std::string_view> parts_;
};

std::string FolderOfPath(std::string_view path) { return std::string(path.substr(0, path.rfind('/') + 1)); }

bool IsAttachment(const PathParts& path) {
  return path.file() == "openrl.json" || path.file() == "gpu-series.json" ||
         (path.folder(3) == "logs" && path.HasExtension({".log"}));
}

// A dump or a list, exactly as kubectl starts one. No line of a log looks like this.
bool StartsLikeKubectlList(std::string head) {
  std::erase(head, '\r');
  return head.starts_with("{\n    \"kind\": \"NodeList\",\n") || head.starts_with("apiVersion: v1\nitems:") ||
         head.starts_with("{\n    \"apiVersion\": \"v1\",\n    \"items\": [");
}

// In the folder of a dump, <namespace>/pods.json names the namespace that an empty list does not.
void NameNamespaceOfPods(const PathParts& path, FileContents& contents) {
  for (TypedList& list : contents.typed_lists) {
    if (list.ns.empty() && path.file().starts_with("pods.")) list.ns = path.folder(1);
  }
}

}  // namespace

bool IsHiddenName(std::string_view name) {
  return name == "__MACOSX" || (name.starts_with('.') && name != "." && name != "..");
}

Result<void> Bundle::Add(const BundledFile& file) {
  const PathParts path(file.path);
  const bool is_dump_log = path.file() == "logs.txt";
  if (is_dump_log || IsAttachment(path)) {
    Result<FileOpener> kept = file.keep();
    if (!kept) return CannotRead(file.name, kept.error());
    (is_dump_log ? dump_logs_.of_pods[fmt::format("{}/{}", path.folder(2), path.folder(1))]
                 : (*attachments_)[file.path]) = *std::move(kept);
  } else if (path.HasExtension({".zip", ".tar", ".tgz"})) {
    object_files_[file.path] = {file.name, NoObjects("it is an archive; give it to --from by itself")};
  } else {
    AddText(file);
  }
  return {};
}

// Errors wait for Finish, because a cluster.json that comes later can show that the file is not to be read.
void Bundle::AddText(const BundledFile& file) {
  constexpr std::size_t kHeadBytes = std::size_t{64} << 10U;
  const PathParts path(file.path);
  Result<std::unique_ptr<ByteStream>> text = file.read();
  const Result<std::string> head = text ? ReadAtLeast(**text, kHeadBytes) : Failure(text.error());
  const bool is_data = path.HasExtension({".json", ".jsonl", ".ndjson", ".yaml", ".yml"});
  if (!is_data && !(head && StartsLikeKubectlList(*head))) return;
  if (path.file() == kObjectsFile) snapshot_folders_.insert(FolderOfPath(file.path));
  if (head) text = Prepend(*head, *std::move(text));

  if (path.file() == kManifestFile) {
    // Someone can give that name to a list of objects, too.
    const bool is_manifest = head && Contains(*head, kManifestFormat);
    Result<Manifest> manifest = head ? NotAManifest() : Failure(head.error());
    if (is_manifest) manifest = ReadAll(**text, kSmallFileBytes).and_then(ParseManifest);
    if (!manifest) manifest = CannotRead(file.name, manifest.error());
    manifests_.insert_or_assign(FolderOfPath(file.path), std::move(manifest));
    if (is_manifest) return;
  }
  Result<FileContents> contents = head ? recorder_->reader().Read(file.name, *std::move(text)) : Failure(head.error());
  if (contents) NameNamespaceOfPods(path, *contents);
  object_files_[file.path] = {file.name, std::move(contents)};
}

bool Bundle::IsInSnapshot(std::string_view path) const {
  for (std::size_t end = 0; end != std::string_view::npos; end = path.find('/', end + 1)) {
    if (snapshot_folders_.contains(path.substr(0, end == 0 ? 0 : end + 1))) return true;
  }
  return false;
}

Result<void> Bundle::FinishSnapshot(const std::string& path, ObjectFile objects) {
  const std::string folder = FolderOfPath(path);
  const auto manifest = manifests_.find(folder);
  if (manifest != manifests_.end()) RETURN_IF_ERROR(manifest->second);
  if (!objects.contents) return CannotRead(objects.name, objects.contents.error());
  if (manifest == manifests_.end()) {
    recorder_->AddFiles(objects.name, {&*objects.contents, 1});
  } else {
    recorder_->AddManifest(*manifest->second);
    recorder_->AddDescribed(*std::move(objects.contents));
  }
  recorder_->AddAttachments([files = attachments_, folder](const std::string& wanted) {
    const auto found = files->find(folder + wanted);
    return found == files->end() ? NoSuchAttachment() : found->second();
  });
  return {};
}

Result<void> Bundle::Finish() && {
  std::vector<FileContents> files;
  std::optional<Failure> first_skipped;
  for (auto& [path, file] : object_files_) {
    if (PathParts(path).file() == kObjectsFile) {
      RETURN_IF_ERROR(FinishSnapshot(path, std::move(file)));
    } else if (IsInSnapshot(path)) {
      continue;
    } else if (file.contents) {
      files.push_back(*std::move(file.contents));
    } else if (HoldsNoObjects(file.contents.error())) {
      const std::string_view cause = Before(file.contents.error().message, fmt::format("; {}", kHowToSave));
      recorder_->AddGap(fmt::format("{} was skipped: {}", file.name, cause));
      if (!first_skipped) first_skipped = CannotRead(file.name, file.contents.error());
    } else {
      return CannotRead(file.name, file.contents.error());
    }
  }
  if (files.empty() && snapshot_folders_.empty()) {
    return first_skipped.value_or(Fail(Code::kInvalid, "read {}: it has no JSON or YAML file; {}", name_, kHowToSave));
  }
  recorder_->AddFiles(name_, files);
  recorder_->AddDumpLogs(std::move(dump_logs_));
  return {};
}

}  // namespace runlens
