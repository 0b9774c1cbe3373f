#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "sources/common/source.h"
#include "sources/files/recording.h"

namespace runlens {

class RecordedSource : public Source {
 public:
  virtual Attachments attachments() const = 0;
};

// See RecordFiles and RecordDemo.
Result<std::unique_ptr<RecordedSource>> OpenFiles(const std::vector<std::string>& paths);
Result<std::unique_ptr<RecordedSource>> OpenDemo();
// `description` is for messages.
std::unique_ptr<RecordedSource> MakeRecordedSource(std::string description, Recording recording);

}  // namespace runlens
