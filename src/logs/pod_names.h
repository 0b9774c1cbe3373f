#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "logs/store.h"

namespace runlens {

// Selects the pods of `run`, deleted ones included. `neighbours` are other runs of its namespace; it is enough to
// pass those that HasSimilarName accepts.
LogSelector SelectorOfRun(const Run& run, const std::vector<RunPtr>& neighbours);
// Whether runs with these names could give their pods the same name.
bool HasSimilarName(std::string_view a, std::string_view b);

// Whether `name` can be that of a pod of `selector`, deleted or not.
bool IsOwnPod(const LogSelector& selector, const std::string& name);

// A regular expression that matches `text` and nothing else.
std::string QuoteRegex(std::string_view text);

// RE2 for the whole name of any namespace that `selector` may read.
std::string RegexOfReadable(const LogSelector& selector);

}  // namespace runlens
