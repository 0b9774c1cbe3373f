#pragma once

#include <cstdint>
#include <string_view>

#include "model/cause.h"

namespace runlens {

// A message whose meaning is known.
struct Signature {
  enum class Role : std::uint8_t {
    kRoot,
    kKilledWorker,  // A parent's word that a process was killed. It is a root, though printed after its victims.
    kVictim,
    kSignalled,  // By a signal from outside.
    kWrapper,    // Says only that something else failed.
    kNoise,
  };
  enum Trait : std::uint8_t {
    kProbable = 1,
    kBlamesNode = 2,
    kVague = 4,           // Any other signature nearby says more, even in a warning.
    kOnlyLast = 8,        // Programs often carry on after it, so it counts only at the end of a log.
    kWrapsTimeouts = 16,  // Its library catches a socket's timeout, and raises this in its place.
    kRefusedRetry = 32,   // A retry fails so because of what the first try left behind.
  };

  std::string_view pattern;  // RE2, matched anywhere in a line, ignoring case.
  Role role = Role::kNoise;
  Cause cause = Cause::kApplicationError;
  std::string_view predicate;
  std::string_view symptom;
  std::string_view advice;
  unsigned traits = 0;

  bool Has(Trait trait) const { return (traits & trait) != 0; }
};

// The first row that matches, or null.
const Signature* MatchSignature(std::string_view line);

}  // namespace runlens
