#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "sources/common/source.h"
#include "sources/files/recording.h"

namespace runlens {

// Reads all of `paths` at once: what kubectl writes, "-" for standard input, or a folder with cluster.json.
// Input that is unreadable or cut short is kInvalid, with the file and the cause.
Result<std::unique_ptr<Source>> OpenFiles(const std::vector<std::string>& paths);
Result<std::unique_ptr<Source>> OpenDemo();
// `description` is for messages.
std::unique_ptr<Source> MakeRecordedSource(std::string description, const Recording& recording);

}  // namespace runlens
