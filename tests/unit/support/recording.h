#pragma once

#include <string>
#include <vector>

#include "model/batch.h"

namespace runlens::testing {

struct Recording {
  std::vector<Batch> batches;
  Time now;
};

// All the objects of a folder under tests/data.
Recording ReadRecording(const std::string& folder);

}  // namespace runlens::testing
