#include <csignal>
#include <string>
#include <vector>

#include <cstdio>
#include "app/program.h"
#include "app/static_program.h"
#include "base/allocator.h"
#include "commands/commands.h"
#include "commands/completion.h"

int main(int argc, char** argv) {
#ifdef RUNLENS_STATIC
  runlens::UseOnlyBuiltInModules();
#endif
  // A peer that hangs up, or a file at its size limit, is an error to handle, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  runlens::GrowHeapsInLargeSteps();
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words.front() == "__complete") {
    std::fputs(runlens::CompleteWords({words.begin() + 1, words.end()}).c_str(), stdout);
    return 0;
  }
  return static_cast<int>(runlens::RunProgram(runlens::Commands(), words));
}
