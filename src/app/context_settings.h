#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

// Which contexts the settings name, and the settings of each.
namespace runlens {

// Whether the settings file can give a context its own value of `key`.
bool IsSettingOfCluster(std::string_view key);
// The name under which that value is among the settings.
std::string KeyInContext(std::string_view context, std::string_view key);
// The key in such a name, and nothing for any other.
std::string_view KeyOfContextSetting(std::string_view name);

// Those of --context or --all-contexts, each once; with the latter, the current one first. Empty if none is named.
Result<std::vector<std::string>> NamedContexts(const Arguments& settings);
// The first of those, or else the kubeconfig's current one. Empty if there is none.
std::string FirstContext(const Arguments& settings);

// Whether any setting differs by context.
bool DependsOnContext(const Arguments& settings);
// `settings` with that context's own values, and its name in place of "{context}".
Result<Arguments> SettingsOfContext(const Arguments& settings, std::string_view context);

// Refuses a store that `command` uses and that two of `clusters` share, if one's data could pass for the other's.
Result<void> CheckStoresAreApart(const Command& command, const std::vector<Arguments>& clusters);

}  // namespace runlens
