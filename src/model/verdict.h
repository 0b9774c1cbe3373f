#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/cause.h"
#include "model/phrase.h"

namespace runlens {

struct Evidence {
  std::string source;  // "log", "event", "pod", "node", "owner", "workload" or "queue".
  std::string label;   // A heading of a word or three: "Culprit", "Holding the quota". Empty: it goes on from the last.
  Phrase text;
};

// Why a run is as it is.
struct Verdict {
  Cause cause = Cause::kNone;
  Phrase reason;   // A few words for a row of a table. It holds no age, so it changes only when the run does.
  Phrase summary;  // One whole sentence.
  std::optional<Reference> culprit;
  std::vector<Text> victims;  // Pods that died only because another did.
  std::vector<Evidence> evidence;
  std::vector<Phrase> next_steps;   // Advice, or a command to paste.
  std::vector<std::string> errors;  // What could not be read, and would have said more.
};

}  // namespace runlens
