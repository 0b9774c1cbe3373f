#include "cli/command.h"

namespace runlens {

ExitCode ExitCodeOf(const Error& error) {
  return IsAboutTheQuestion(error.code) ? ExitCode::kBadUsage : ExitCode::kNoAnswer;
}

}  // namespace runlens
