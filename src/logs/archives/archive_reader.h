#pragma once

#include <memory>

#include "logs/archives/archive.h"

namespace runlens {

// LogStore::Read for an archive. It follows by searching the latest stretch of time again and again, since lines
// arrive late and out of order.
std::unique_ptr<LogReader> ReadArchive(const LogArchive& archive, LogQuery query, FollowSource follow);

}  // namespace runlens
