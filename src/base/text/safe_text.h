#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Text from a cluster or a user stays text: these make it harmless for each place that it goes to.
namespace runlens {

// Drops escape sequences, turns line breaks and tabs into spaces, and replaces other control characters,
// direction overrides and invalid UTF-8 with U+FFFD. The result cannot move a terminal's cursor.
std::string Printable(std::string_view text);
// Whether `text` is printable ASCII, which Printable leaves alone.
bool IsPlainAscii(std::string_view text);

// Terminal columns that printable `text` takes.
std::size_t DisplayWidth(std::string_view text);
// Printable `text` in at most `columns`. "..." stands for its middle, because an error ends in its cause.
std::string FitToWidth(std::string_view text, std::size_t columns);
// The same for any text, in at most `bytes`. Mask it first: a cut can part a secret from what marks it as one.
std::string CutInMiddle(std::string_view text, std::size_t bytes);
// The longest start of `text` of at most `bytes` that does not split a character.
std::string_view CutAtCharacter(std::string_view text, std::size_t bytes);

// One CSV field, quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string CsvField(std::string_view text);
// One word of a shell command, quoted where needed.
std::string ShellWord(std::string_view text);

}  // namespace runlens
