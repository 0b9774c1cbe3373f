#pragma once

#include <string_view>

// Messages for people, on standard error: standard output is for data. Thread-safe, and each is made printable.
namespace runlens {

// "runlens: <message>"
void Notice(std::string_view message);
// "runlens: warning: <message>"
void Warn(std::string_view message);

// Shows a line that the next one, a notice or ClearProgress wipes out. Does nothing unless stderr is a terminal.
void ShowProgress(std::string_view message);
void ClearProgress();
bool StderrIsTerminal();

}  // namespace runlens
