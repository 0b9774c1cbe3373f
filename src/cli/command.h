#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "operations/operation.h"

namespace runlens {

class Invocation;

// What each means is part of the public interface.
enum class ExitCode : std::uint8_t {
  kAnswered = 0,
  kFailed = 1,
  kBadUsage = 2,
  kReverted = 3,
  kNoAnswer = 4,
  kCancelled = 5,
  kTimedOut = 6,
  kInterrupted = 130,  // As a shell reports Ctrl-C.
};

ExitCode ExitCodeOf(const Error& error);

// The value of a flag that takes several words, and was given none.
inline constexpr std::string_view kNoWords = "\n";

struct Option {
  enum class Takes : std::uint8_t {
    kNothing,  // A switch, whose value is "true".
    kOne,      // The last one given counts.
    kOneEach,  // It can be repeated.
    kSeveral,  // It can be repeated, and takes the words up to the next flag; or the rest, if positional.
  };

  std::string_view key;    // Its name in the Arguments, which for most is the name of an operation's parameter.
  std::string_view flags;  // "-l,--selector". Empty for a positional argument.
  std::string_view value;  // What to call its value in the help: "NAME".
  std::string_view help;
  Takes takes = Takes::kOne;
  bool required = false;
};

// Those of `parameters` that have a usage, and then `own`.
std::vector<Option> OptionsOf(const std::vector<Parameter>& parameters, const std::vector<Option>& own = {});

struct Command {
  std::string_view name;
  std::string_view help;
  std::vector<Option> options;
  std::vector<std::string_view> formats;  // For -o, the default first.
  bool works_remotely = true;
  bool defaults_to_all_namespaces = false;
  bool works_from_history = false;  // Without any source.
  Result<ExitCode> (*run)(Invocation& invocation) = nullptr;
};

inline std::vector<std::string_view> AllFormats() { return {"table", "wide", "json", "yaml", "csv", "name"}; }

}  // namespace runlens
