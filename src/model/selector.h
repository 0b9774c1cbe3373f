#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/labels.h"

namespace runlens {

// One clause of a label selector or a node affinity.
struct Requirement {
  Text key;
  Text op;  // In, NotIn, Exists, DoesNotExist, Gt or Lt.
  std::vector<Text> values;

  // `value` is null when the label is absent.
  bool Accepts(const Text* value) const;
  // In kubectl's syntax: "team=a", "zone in (a,b)", "!spot".
  std::string ToString() const;
  bool operator==(const Requirement&) const = default;
};

// Matches what meets all of its clauses; with none, everything.
struct Selector {
  Labels labels;
  std::vector<Requirement> requirements;

  // Reads kubectl's -l syntax.
  static Result<Selector> Parse(std::string_view text);
  bool Matches(const Labels& candidate) const;
  bool empty() const { return labels.empty() && requirements.empty(); }
  std::string ToString() const;
  bool operator==(const Selector&) const = default;
};

}  // namespace runlens
