#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cli/command.h"
#include "history/recording/recorder.h"

namespace runlens {

// The history that `command` uses whatever answers at `address`, which is empty if there is no source: the named one,
// or without a source the only default file. Empty for none.
std::string HistoryLocation(const Command& command, const Arguments& settings, std::string_view address);

// Contacts nothing yet. Call it once the sources' clients are in `services`.
Result<void> WireHistory(const Command& command, const Arguments& settings, Services& services);

// Null without a history. Refuses one that can never be written; one that cannot be reached now is tried again.
Result<std::unique_ptr<HistoryRecorder>> StartRecording(const Arguments& settings, Services& services);

}  // namespace runlens
