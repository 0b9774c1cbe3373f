#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/batch.h"

namespace runlens {

// The files of a snapshot folder.
inline constexpr std::string_view kObjectsFile = "cluster.json";
inline constexpr std::string_view kManifestFile = "snapshot.json";
// What a manifest says that it is.
inline constexpr std::string_view kManifestFormat = "runlens-snapshot";

// When a snapshot was taken, and how much of the cluster it saw.
struct Manifest {
  Time recorded_at;
  std::vector<Coverage> coverage;
};

inline Failure NotAManifest() { return Fail(Code::kInvalid, "it is not the manifest of a runlens snapshot"); }

std::string FormatManifest(const Manifest& manifest);
// Refuses a newer version of the format, and ignores resources that runlens does not read.
Result<Manifest> ParseManifest(std::string_view text);
Result<Manifest> ReadManifest(const std::string& path);

}  // namespace runlens
