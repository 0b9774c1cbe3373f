#pragma once

#include <string>
#include <vector>

#include "base/io/embedded.h"

namespace runlens {

// runlens.<shell>, each of which calls `runlens __complete WORD...`.
EmbeddedFolder CompletionScripts();

// What can stand for the last of `words`, in the form that kubectl expects of a plugin: "candidate<TAB>help" on
// each line, and then ":4", or ":0" if a file's name is wanted. What cannot be read gives no candidates,
// and a source that is too slow ends the process with none.
std::string CompleteWords(std::vector<std::string> words);

}  // namespace runlens
