#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"

namespace runlens {

// A command line up to the cursor, for completion.
struct PartialLine {
  const Command* command = nullptr;  // The default one until `names_command`.
  bool names_command = false;
  std::vector<Option> options;  // All that the command takes.
  Arguments given;              // By key.
  // The flag or the positional argument whose value is being typed, if any; and what there is of that word.
  std::optional<Option> option;
  std::string prefix;
};

// The last of `words` is the one at the cursor, and can be empty. Fails for an unknown command.
Result<PartialLine> ReadPartialLine(const Program& program, std::vector<std::string> words);

}  // namespace runlens
