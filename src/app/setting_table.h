#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace runlens {

// The key "log-store" is the flag --log-store, the variable RUNLENS_LOG_STORE and the key log-store of the file.
struct Setting {
  Option option;
  std::vector<std::string_view> commands;  // Those that have its flag. Empty: all.
  // Settings of one group exclude each other. One that is set more directly hides the others instead of clashing.
  std::string_view group;
  const char* alias = nullptr;  // Another variable, which counts after its own.
};

std::span<const Setting> SettingTable();

}  // namespace runlens
