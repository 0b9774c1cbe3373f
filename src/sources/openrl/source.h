#pragma once

#include <memory>
#include <string>

#include "clients/redis/address.h"
#include "sources/common/source.h"

namespace runlens {

struct OpenRlOptions {
  RedisAddress redis;
  std::string worker_namespace;  // Empty: wherever its workers are found.
  Duration timeout{};            // For each reply. Zero: the default.
};

// OpenRL's records of its runs. The inventory joins them to the workers that another source gives.
std::unique_ptr<Source> MakeOpenRlSource(OpenRlOptions options);

}  // namespace runlens
