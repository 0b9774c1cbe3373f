#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// Recognizes what kubectl prints besides its data.
namespace runlens {

// Picks out the lines that were saved along with the data: warnings, log lines and errors, the command that was typed,
// and the fence of a Markdown block. Above the data, the prose that follows such a line counts as part of it.
class ChatterFilter {
 public:
  // Give it each line in turn.
  bool Drops(std::string_view line);

 private:
  bool is_above_data_ = true;
  bool is_in_remark_ = false;
};

// "kubectl said: ..." for chatter that says that some of the data is missing, and otherwise nothing.
std::string KubectlErrorIn(std::string_view line);
// The first line of a table or of `kubectl describe`.
bool IsKubectlTable(std::string_view line);

// `text` with its chatter left blank, so that lines keep their numbers. Fails if kubectl's error is all that it has.
Result<std::string> WithoutChatter(std::string_view text);
// The token in saved output of `kubectl create token`, without the warnings above it. A secret can start as chatter
// does, so the last line is always kept.
std::string_view BelowWarnings(std::string_view text);

}  // namespace runlens
