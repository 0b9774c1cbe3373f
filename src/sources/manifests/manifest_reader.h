#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "base/io/byte_stream.h"
#include "base/json/json.h"
#include "base/result.h"
#include "model/run_manifest.h"
#include "sources/decode/object_decoder.h"
#include "sources/manifests/slips.h"

namespace runlens {

// Of all the input together.
inline constexpr std::size_t kMaxManifestBytes = std::size_t{8} << 20U;
inline constexpr std::size_t kMaxManifestRuns = 1000;

// Reads what a user would give to `kubectl apply`. It keeps no env value or command line, and no error quotes one.
class ManifestReader {
 public:
  // `ns` is for the objects that name none.
  explicit ManifestReader(std::string ns = {}) : ns_(std::move(ns)) {}

  // Adds the documents of YAML or JSON in `text`. An error has `name`, the line and the cause.
  Result<void> Add(std::string_view name, std::string_view text);
  // Adds a file, "-" for standard input, or the *.yaml, *.yml and *.json of a folder in the order of their names.
  Result<void> AddPath(const std::string& path);

  // An error if there is no run in all that was added.
  Result<ManifestSet> Finish() &&;
  // Documents with only the fields that were read, which read back as the same.
  const std::string& trimmed() const { return trimmed_; }

 private:
  using Fault = ManifestFault;

  Result<void> AddStream(std::string_view name, const Result<std::unique_ptr<ByteStream>>& stream);
  std::optional<Fault> AddDocument(const Json& document, int depth);
  std::optional<Fault> AddRun(std::string_view group, const Json& document);
  std::optional<Fault> AddOther(const ResourceType& type, const Json& document);

  std::string ns_;
  ManifestSet set_;
  std::string trimmed_;
  std::size_t bytes_ = 0;
  std::vector<std::string> names_;
  std::set<std::string> other_kinds_;
  ObjectDecoder decoder_;
};

}  // namespace runlens
