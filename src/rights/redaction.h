#pragma once

#include <string>

#include "inventory/visibility.h"
#include "model/run.h"
#include "model/verdict.h"

// Verdicts are reached on the whole cluster, so that their cause is right and the same for everybody. These take out
// what one caller may not see. `run` is the one that the words are about, and is visible to that caller; of a stored
// one, its id, system and namespace are enough, and its pods tell which nodes are its own.
namespace runlens {

// What one caller may see of a verdict. Only this can be written to a reply.
class RedactedVerdict {
 public:
  RedactedVerdict(const Verdict& verdict, const Run& run, const Visibility& visibility);

  const Verdict& operator*() const { return verdict_; }
  const Verdict* operator->() const { return &verdict_; }

 private:
  Verdict verdict_;
};

Phrase Redact(const Phrase& phrase, const Run& run, const Visibility& visibility);
// For a message that a controller wrote, which can name other namespaces' objects as "namespace/name" or by UID.
// Never pass a caller's own words, since what is masked in them would show what exists.
std::string RedactMessage(std::string message, const Visibility& visibility, const Run* run = nullptr);

}  // namespace runlens
