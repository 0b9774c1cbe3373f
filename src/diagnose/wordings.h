#pragma once

#include <optional>
#include <string>
#include <string_view>
#include "model/cause.h"
#include "model/object.h"

namespace runlens {

// What a controller's message means, where its words leave no doubt.
struct Gist {
  Cause cause = Cause::kUnknown;
  std::string reason;          // "ResourceQuota gpus has no room for its pods"
  std::string name;            // Of the object that it names, if any.
  bool is_retried = false;     // Its controller keeps trying, and the fix is outside the run.
  std::optional<Kind> policy;  // A ResourceQuota or a LimitRange, if that is what refuses.
};

std::optional<Gist> GistOf(std::string_view reason, std::string_view message);

// Whether a Normal event or a condition tells of trouble at all.
bool SoundsLikeTrouble(std::string_view reason, std::string_view message);

}  // namespace runlens
