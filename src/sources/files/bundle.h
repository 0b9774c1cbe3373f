#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "sources/files/attachments.h"
#include "sources/files/manifest.h"
#include "sources/files/recorder.h"

namespace runlens {

// A file in a folder or an archive. At most one of its functions is called, once.
struct BundledFile {
  std::string path;                                           // With "/" between its parts.
  std::string name;                                           // For messages.
  std::function<Result<std::unique_ptr<ByteStream>>()> read;  // Gives it as UTF-8 text.
  std::function<Result<FileOpener>()> keep;                   // For later, as it is.
};

// Whether a file or a folder is one that tools leave behind: ".git", "._pods.json", "__MACOSX".
bool IsHiddenName(std::string_view name);

// The files of a folder or an archive, which can arrive in any order. Each is told by its path: objects, the log of a
// dump, or a part of a snapshot. In a folder with a cluster.json, only the parts of a snapshot count.
class Bundle {
 public:
  // `name` is for messages. `recorder` must outlive the bundle.
  Bundle(std::string name, Recorder& recorder) : name_(std::move(name)), recorder_(&recorder) {}

  Result<void> Add(const BundledFile& file);
  // Gives all to the recorder, in the order of the paths. An error names the file.
  Result<void> Finish() &&;

 private:
  struct ObjectFile {
    std::string name;
    Result<FileContents> contents;
  };

  void AddText(const BundledFile& file);
  Result<void> FinishSnapshot(const std::string& path, ObjectFile objects);
  bool IsInSnapshot(std::string_view path) const;

  std::string name_;
  Recorder* recorder_;
  // All by path.
  std::map<std::string, ObjectFile> object_files_;
  std::map<std::string, Result<Manifest>> manifests_;
  std::shared_ptr<std::map<std::string, FileOpener>> attachments_ =
      std::make_shared<std::map<std::string, FileOpener>>();
  std::set<std::string, std::less<>> snapshot_folders_;  // Each is empty, or ends in "/".
  DumpLogs dump_logs_;
};

}  // namespace runlens
