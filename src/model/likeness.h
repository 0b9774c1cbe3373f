#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/cause.h"
#include "model/run.h"

// Which runs of a sweep fared alike, and how to say so.
namespace runlens {

struct Likeness {
  Lifecycle lifecycle = Lifecycle::kEnded;
  Cause cause = Cause::kNone;
  // The telling line, with "#" for what differs from run to run. Empty where the cause says enough.
  std::string pattern;

  auto operator<=>(const Likeness&) const = default;
};

// Whether runs of this cause are told apart only by what they printed.
bool NeedsItsLine(Cause cause);

// `line` is the telling line of the run's log, or empty.
Likeness LikenessOf(Lifecycle lifecycle, Cause cause, std::string_view line, std::string_view run_name);

// Words that can follow any count: "succeeded", "failed with KeyError", "waiting for quota". `line` is of one such run.
std::string DescribeAlike(const Likeness& likeness, std::string_view line);

// "50 runs match sweep=lr: 31 succeeded; 19 waiting for quota.", where `groups` are those between the semicolons.
std::string DescribeSweep(std::int64_t total, std::string_view chosen_by, const std::vector<std::string>& groups);

}  // namespace runlens
