#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "diagnose/logs/log_lines.h"
#include "diagnose/logs/log_signatures.h"

namespace runlens {

// One error, however many lines it takes: a whole chain of exceptions is one.
struct LogFault {
  std::size_t line = 0;  // The index of its telling line.
  std::string text;      // That line, and the next where the message runs on.
  const Signature* signature = nullptr;
  bool is_fatal = false;  // Otherwise it was only logged, and the program may have carried on.

  bool follows_wrapper = false;  // Its chain began with the word that something else failed.
  std::string raised_as;         // A later exception of its chain, in the program's own words.
  std::string root;              // The first exception of its chain, if that is another.

  Signature::Role role() const { return signature == nullptr ? Signature::Role::kRoot : signature->role; }
};

// A line that shows a process still at work. Stack frames and farewells do not.
struct SignOfLife {
  std::size_t line = 0;
  bool is_progress = false;  // A step, a request served or a retry, not just any output.
};

struct LogOutline {
  std::vector<LogFault> faults;
  std::vector<SignOfLife> life;
};

// Knows the stack traces of Python, Java, Go, C++, Rust and Node. Both lists are in the order of `lines`.
LogOutline OutlineLog(std::span<const CleanLine> lines);

}  // namespace runlens
