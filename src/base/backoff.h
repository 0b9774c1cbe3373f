#pragma once

#include "base/time.h"

namespace runlens {

// Waits that double from `first` to `longest`, each stretched at random by up to a half so that
// clients do not return in step.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  Duration Next();
  void Reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace runlens
