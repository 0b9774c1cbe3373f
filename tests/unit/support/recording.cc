#include "support/recording.h"

#include <stdexcept>
#include <utility>

#include "base/io/files.h"
#include "sources/files/source.h"
#include "sources/openrl/saved_records.h"

namespace runlens::testing {

Recording ReadRecording(const std::string& folder) {
  const auto source = OpenFiles({"tests/data/" + folder});
  if (!source) throw std::runtime_error(source.error().message);
  Recording recording{.now = (*source)->RecordedAt().value_or(Time{})};
  (*source)->Read({.on_batch = [&](Batch batch) { recording.batches.push_back(std::move(batch)); }});
  if (const auto records = ReadFile(fmt::format("tests/data/{}/{}", folder, kOpenRlFile))) {
    recording.batches.push_back(ParseOpenRlRecords(*records).value());
  }
  return recording;
}

}  // namespace runlens::testing
