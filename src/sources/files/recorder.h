#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "sources/decode/object_decoder.h"
#include "sources/files/export_extent.h"
#include "sources/files/manifest.h"
#include "sources/files/recording.h"

namespace runlens {

// Gathers objects from files or from a server's lists into a Recording. A later object replaces an earlier one
// of the same name.
class Recorder {
 public:
  enum class Keep : bool { kObjects, kObjectsAndJson };

  explicit Recorder(Keep keep) : keep_(keep) {}

  // Adds the objects of `text`, or on an error none. Their kinds count as completely read, though pods and
  // nodes can be marked as possibly partial. `name` is for the lines about what could not be read.
  Result<void> AddFile(std::string_view name, std::unique_ptr<ByteStream> text);
  // The same, but it is for a manifest to say what was completely read.
  Result<void> AddDescribed(std::string_view name, std::unique_ptr<ByteStream> text);
  void AddManifest(Manifest manifest);

  // An error if there were objects, but none of a kind that runlens reads.
  Result<Recording> Finish() &&;

 private:
  struct Found {
    std::vector<RecordedObject> objects;
    std::vector<RecordedObject> strangers;
    std::set<const ResourceType*> types;
    ExportExtent extent;
  };

  void AddGap(std::string line);
  void AddObject(const Heading& heading);
  void AddCoverage(Coverage coverage);
  void CompleteCoverage();

  Keep keep_;
  ObjectDecoder decoder_;
  Recording recording_;
  std::vector<RecordedObject> strangers_;  // Of unknown kinds.
  std::set<std::string> unknown_kinds_;
  Found in_text_;                                            // Counts only once all of the text has been read.
  std::map<std::string, std::vector<std::string>> skipped_;  // By resource.
  std::vector<std::string> gaps_;
  std::optional<bool> has_nodes_beside_pods_;  // Set if a file without a manifest had nodes.
};

// For messages: "a.json and standard input".
std::string InputNames(std::vector<std::string> paths);
// See OpenFiles and OpenDemo.
Result<Recording> RecordFiles(const std::vector<std::string>& paths, Recorder::Keep keep);
Result<Recording> RecordDemo(Recorder::Keep keep);

}  // namespace runlens
