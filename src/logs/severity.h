#pragma once

#include <optional>
#include <string_view>

#include "logs/record.h"

namespace runlens {

// "warn", "FATAL", "Notice": the level names of common logging libraries, in any case.
std::optional<Severity> SeverityOfWord(std::string_view word);

// What a JSON, logfmt, klog or Python line says of itself. A progress bar is INFO.
Severity DetectSeverity(std::string_view line);

}  // namespace runlens
