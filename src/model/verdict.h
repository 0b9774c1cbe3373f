#pragma once

#include <optional>
#include <string>
#include <vector>

#include <concepts>
#include <cstdint>
#include <string_view>
#include <utility>
#include "model/cause.h"
#include "model/permission.h"
#include "model/phrase.h"
#include "model/progress.h"

namespace runlens {

struct Evidence {
  // The first three take a right of their own.
  enum Source : std::uint8_t { kLog, kNode, kQueue, kEvent, kPod, kOwner, kWorkload };
  enum Role : std::uint8_t {
    kDetail,
    kCulprit,       // Introduces the pod that is blamed.
    kOwnNamespace,  // Of a queue, but only about the run's own namespace.
    kMeanwhile,     // What its pods still do.
    kError,         // The line of a log that says what went wrong.
    kLastLine,      // The last line of a log in which none says so.
  };

  Source source = kPod;
  std::string label;  // A heading of a word or three: "Culprit", "Holding the quota". Empty: it goes on from the last.
  Phrase text;
  Role role = kDetail;
};

inline constexpr std::string_view kEvidenceSources[] = {"log", "node", "queue", "event", "pod", "owner", "workload"};

// Advice, or a command to paste.
struct Step {
  enum class Program : std::uint8_t { kNone, kKubectl, kNomad, kRunlens };

  Step() = default;
  template <std::convertible_to<Phrase> Words>
  Step(const Words& advice, Lasts how_long = Lasts::kForEver) : text(advice), lasts(how_long) {}
  // What a stored command was to look at can be gone, and the name can be another run's by then.
  Step(Program of, Phrase command) : text(std::move(command)), program(of), lasts(Lasts::kUntilStored) {}

  Phrase text;
  Program program = Program::kNone;
  Lasts lasts = Lasts::kForEver;
  std::optional<Permission> needs;  // Of a command, where that is known.
  Phrase if_denied;                 // The advice that replaces it for a user without that permission.
};

// `phrase` as it reads once what `lasts` so long is over.
inline Phrase Outlasting(const Phrase& phrase, Lasts lasts) {
  return phrase.Map([&](const Phrase::Span& span) {
    const auto* temporary = span.As<Temporary>();
    return temporary != nullptr && temporary->lasts == lasts ? std::optional<Phrase>(temporary->afterwards)
                                                             : std::nullopt;
  });
}

inline constexpr std::string_view kStepPrograms[] = {"", "kubectl", "nomad", "runlens"};

inline Step operator+(Step step, const Phrase& more) {
  step.text += more;
  return step;
}

// Why a run is as it is.
struct Verdict {
  Cause cause = Cause::kNone;
  Phrase reason;   // A few words for a row of a table. It holds no age, so it changes only when the run does.
  Phrase summary;  // One whole sentence.
  std::optional<Reference> culprit;
  std::vector<Text> victims;  // Pods that died only because another did.
  std::vector<Evidence> evidence;
  std::vector<Step> next_steps;
  std::vector<std::string> errors;   // What could not be read, and would have said more.
  std::optional<Progress> progress;  // Of an active run. It takes the right to its logs, and is not stored.
};

// The line of a log that it rests on: an error, or else a last line. Null if it has neither.
inline const Evidence* TellingLineOf(const Verdict& verdict) {
  for (const Evidence& evidence : verdict.evidence) {
    if (evidence.role == Evidence::kError || evidence.role == Evidence::kLastLine) return &evidence;
  }
  return nullptr;
}

}  // namespace runlens
