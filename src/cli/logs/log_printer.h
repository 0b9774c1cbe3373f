#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output.h"
#include "logs/record.h"

namespace runlens {

// Prints records in one of the formats of `runlens logs`.
class LogPrinter {
 public:
  struct Options {
    std::string_view format;
    bool timestamps = false;
    std::string run_name;  // Left off the names of its pods on a terminal.
  };

  LogPrinter(Options options, Output& out);

  void Print(const std::vector<LogRecord>& records);

 private:
  struct Prefix {
    std::string text;
    Colour colour = Colour::kNone;
    std::string painted;
  };

  void NoteOrigins(const std::vector<LogRecord>& records);
  std::string PrefixText(const LogOrigin& origin) const;
  void PrintText(const LogRecord& record, std::string_view prefix);
  void PrintCsv(const LogRecord& record);

  Options options_;
  Output* out_;
  std::map<LogOriginPtr, Prefix> prefixes_;  // Of the origins in one call to Print.
  std::map<std::string, Colour> colours_;    // By pod.
  std::set<std::string> containers_;
  std::set<std::string> namespaces_;
  std::size_t width_ = 0;
  std::string line_;
};

}  // namespace runlens
