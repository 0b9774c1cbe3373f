#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "sources/files/recorder.h"
#include "sources/files/recording.h"

// What --from and --demo name.
namespace runlens {

// Reads all of `paths` at once: files that kubectl wrote, folders, archives, and "-" for standard input.
// Input that is unreadable or cut short is kInvalid, with the file and the cause.
Result<Recording> RecordFiles(const std::vector<std::string>& paths, Recorder::Keep keep);
Result<Recording> RecordDemo(Recorder::Keep keep);

// Adds the bytes of one file or archive, as they were saved.
Result<void> RecordSavedFile(Recorder& recorder, const std::string& name, std::unique_ptr<ByteStream> saved);

// For messages: "a.json and standard input".
std::string InputNames(std::vector<std::string> paths);

}  // namespace runlens
