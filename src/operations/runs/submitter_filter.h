#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "operations/operation.h"

namespace runlens {

class Cluster;

// The parameters "submitter" and "mine", whose names are alternatives.
class SubmitterFilter {
 public:
  static std::vector<Parameter> Parameters();
  // For "mine" without a signed-in caller, it asks the cluster who this process is, which blocks on the network.
  static Result<SubmitterFilter> From(const Request& request, const Cluster& cluster);

  bool Matches(std::string_view submitter) const;
  // As ComparableSubmitter spells them. Empty if it lets all through.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
};

}  // namespace runlens
