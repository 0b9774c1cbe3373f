#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "sources/files/attachments.h"
#include "sources/files/dump_logs.h"
#include "sources/files/file_reader.h"
#include "sources/files/manifest.h"
#include "sources/files/recording.h"

namespace runlens {

// Gathers objects from files or from a server's lists into a Recording. A later object replaces an earlier one
// of the same name.
class Recorder {
 public:
  using Keep = FileReader::Keep;

  explicit Recorder(Keep keep) : reader_(keep) {}

  // Adds the objects of `text`, or on an error none. Their kinds count as completely read, though pods and
  // nodes can be marked as possibly partial. `name` is for the lines about what could not be read.
  Result<void> AddFile(std::string_view name, std::unique_ptr<ByteStream> text);
  // The same, but it is for a manifest to say what was completely read.
  Result<void> AddDescribed(std::string_view name, std::unique_ptr<ByteStream> text);

  // The same in two steps, for files that do not arrive in their order. `files` came together, and are emptied.
  FileReader& reader() { return reader_; }
  void AddFiles(std::string_view name, std::span<FileContents> files);
  void AddDescribed(FileContents file);

  void AddManifest(Manifest manifest);
  void AddAttachments(Attachments attachments) { attachments_.push_back(std::move(attachments)); }
  void AddDumpLogs(DumpLogs logs) { dump_logs_.Add(std::move(logs)); }
  // A line for the `errors` of every answer.
  void AddGap(std::string line);

  // An error if there were objects, but none of a kind that runlens reads.
  Result<Recording> Finish() &&;

 private:
  void AddComplete(const ResourceType& type, bool has_all_namespaces, bool has_nodes_beside_pods);
  void AddCoverage(Coverage coverage);
  void CompleteCoverage();

  FileReader reader_;
  Recording recording_;
  std::vector<RecordedObject> strangers_;  // Of unknown kinds.
  std::set<std::string> unknown_kinds_;
  std::map<std::string, std::vector<std::string>> skipped_;  // By resource.
  std::vector<std::string> gaps_;
  std::optional<bool> has_nodes_beside_pods_;  // Set if a file without a manifest had nodes.
  std::vector<Attachments> attachments_;
  DumpLogs dump_logs_;
  bool has_dump_ = false;
};

}  // namespace runlens
