#include <csignal>
#include <string>
#include <vector>

#include "app/program.h"
#include "base/allocator.h"

int main(int argc, char** argv) {
  // A peer that hangs up, or a file at its size limit, is an error to handle, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  runlens::GrowHeapsInLargeSteps();
  return static_cast<int>(runlens::RunProgram(std::vector<std::string>(argv + 1, argv + argc)));
}
