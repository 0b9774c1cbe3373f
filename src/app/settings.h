#pragma once

#include <string_view>
#include <vector>

#include "base/time.h"
#include "cli/command.h"

namespace runlens {

// The flags of the settings that `command` has.
std::vector<Option> SettingOptions(const Command& command);

// Among the settings if "history" came from its flag, and so is meant for this very command.
inline constexpr std::string_view kHistoryIsFlag = "history-is-flag";

// Each setting from its flag, or else its variable, or else the settings file. A switch that is off is absent.
// What the file gives to single contexts is among them, for SettingsOfContext.
Result<Arguments> ResolveSettings(const Arguments& flags);

// `fallback` if the setting is absent.
Result<Duration> DurationSetting(const Arguments& settings, std::string_view key, Duration fallback = {});
Result<std::size_t> McpMaxBytesSetting(const Arguments& settings);

}  // namespace runlens
