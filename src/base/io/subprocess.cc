#include "base/io/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>

#include "base/io/files.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kMostOutputBytes = std::size_t{4} << 20U;

std::vector<std::string> MergedEnvironment(const std::vector<std::pair<std::string, std::string>>& additions) {
  std::map<std::string_view, std::string_view> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables[Before(*entry, "=")] = After(*entry, "=");
  for (const auto& [name, value] : additions) variables[name] = value;
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> Spawn(const Subprocess& process, int output) {
  // An empty file, since a bare root folder has no /dev/null.
  const int nothing = memfd_create("empty", MFD_CLOEXEC);
  if (nothing < 0) return SystemFailure();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (!process.inherits_input) posix_spawn_file_actions_adddup2(&files, nothing, STDIN_FILENO);
  if (process.is_quiet) posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // The child must not inherit the signals that we block or ignore.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> words = process.arguments;
  words.insert(words.begin(), process.command);
  std::vector<std::string> environment = MergedEnvironment(process.environment);
  pid_t child = 0;
  const int error = posix_spawnp(&child, process.command.c_str(), &files, &attributes, Pointers(words).data(),
                                 Pointers(environment).data());
  close(nothing);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == ENOENT) return Fail(Code::kNotFound, "not found");
  errno = error;
  if (error != 0) return SystemFailure();
  return child;
}

// Appends what arrives within a moment, and says whether anything did.
bool ReadSome(int input, std::string& output) {
  pollfd ready{.fd = input, .events = POLLIN};
  if (poll(&ready, 1, 20) <= 0) return false;
  std::array<char, 4096> buffer{};
  const ssize_t size = read(input, buffer.data(), buffer.size());
  if (size > 0) output.append(buffer.data(), size);
  if (size == 0) poll(nullptr, 0, 1);  // It has closed its output, and is about to exit.
  return size > 0;
}

Result<void> CheckExit(int status) {
  if (WIFSIGNALED(status)) return Fail(Code::kUnavailable, "killed by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return Fail(Code::kUnavailable, "exited with status {}", WEXITSTATUS(status));
  return {};
}

// Waits for the exit and not for the end of the pipe, which a browser that the child opened can hold for hours.
Result<std::string> Collect(pid_t child, int input, Duration timeout, const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::string output;
  int status = 0;
  const auto abandon = [&](Failure failure) {
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    return failure;
  };
  while (waitpid(child, &status, WNOHANG) == 0) {
    ReadSome(input, output);
    if (stop.stop_requested()) return abandon(Fail(Code::kCancelled, "cancelled"));
    if (output.size() > kMostOutputBytes) return abandon(Fail(Code::kUnavailable, "printed too much"));
    if (std::chrono::steady_clock::now() > deadline) {
      return abandon(Fail(Code::kUnavailable, "timed out after {}", FormatAge(timeout)));
    }
  }
  RETURN_IF_ERROR(CheckExit(status));
  while (output.size() <= kMostOutputBytes && ReadSome(input, output)) {
  }
  return output;
}

}  // namespace

Result<std::string> RunForOutput(const Subprocess& process, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemFailure();
  const Result<pid_t> child = Spawn(process, ends[1]);
  close(ends[1]);
  Result<std::string> output = child.and_then([&](pid_t id) { return Collect(id, ends[0], process.timeout, stop); });
  close(ends[0]);
  return output;
}

}  // namespace runlens
