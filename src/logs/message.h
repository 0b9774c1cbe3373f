#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "logs/store.h"

namespace runlens {

inline constexpr std::size_t kMaxMessageCharacters = 16'384;

// `printed` as a terminal would leave it, made harmless: the last frame of a progress bar, no escape sequences,
// valid UTF-8. Tabs and newlines stay.
std::string CleanMessage(std::string_view printed);

// Gives `record` its message and, unless it has one, a severity: what the text says, or else `usual`. Returns whether
// the text and severities of `filter` want it. The search covers what is cut off a long line too.
bool FillRecord(LogRecord& record, std::string_view printed, const LogFilter& filter,
                Severity usual = Severity::kUnknown);

// Whether the pod, container and rank of `filter` want the lines of `origin`.
bool WantsOrigin(const LogFilter& filter, const LogOrigin& origin);
bool WantsTime(const LogFilter& filter, Time time);

LogOrigin OriginOf(const RunPod& member, std::string_view container);

}  // namespace runlens
