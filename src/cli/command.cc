#include "cli/command.h"

namespace runlens {

ExitCode ExitCodeOf(const Error& error) {
  const bool is_the_users =
      error.code == Code::kInvalid || error.code == Code::kNotFound || error.code == Code::kAmbiguous;
  return is_the_users ? ExitCode::kBadUsage : ExitCode::kNoAnswer;
}

}  // namespace runlens
