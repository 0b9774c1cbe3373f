#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "base/text/text.h"
#include "base/time.h"
#include "kinds/name_shape.h"

namespace runlens {

// The names that a controller gives its pods, for finding those that no longer exist.
struct PodNamePattern {
  std::string regex;  // RE2, of the whole name. A capturing group, if there is one, holds an index.
  std::string role;
  std::int64_t first_rank = 0;  // That of index 0.
  Time since;                   // When such pods can have printed, where that is bounded.
  Time until;

  bool has_rank() const { return regex.find("([") != std::string::npos; }
  bool Covers(Time time) const { return time >= since && (!IsSet(until) || time <= until); }
};

// Which of the names of a run's deleted pods are known. From best to worst.
enum class NamesKnown : std::uint8_t {
  kAll,
  kUsual,  // All, if its operator is set up as usual.
  kSome,
};

struct PodNaming {
  std::vector<PodNamePattern> patterns;
  NamesKnown known = NamesKnown::kAll;
};

// An object that makes pods, or made them while it existed.
struct PodMaker {
  NameShape name;
  std::vector<Text> roles;
  // Of a Job.
  bool is_indexed = false;
  std::optional<std::int64_t> completions;
  std::int64_t first_rank = 0;
  std::string role;
};

// The API server cuts a generated name's stem to this length and adds five characters, none of them a vowel.
inline constexpr std::size_t kMaxStem = 58;
inline constexpr std::size_t kRandomLength = 5;
inline constexpr std::string_view kRandomCharacters = "[bcdfghjklmnpqrstvwxz2456789]";

NameShape RandomEnd();
std::vector<NameShape> Generated(const NameShape& stem);
void KnowAtBest(PodNaming& naming, NamesKnown known);

// The ways of naming that several kinds share.
void OfPod(const PodMaker& pod, PodNaming& naming);
void OfReplicas(const PodMaker& maker, PodNaming& naming);
void OfJob(const PodMaker& job, PodNaming& naming);

}  // namespace runlens
