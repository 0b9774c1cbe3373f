#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/exposition.h"

// The syntax of one line of an exposition.
namespace runlens {

// `name{label="value"} value timestamp # exemplar`. Reused from line to line, so that reading allocates nothing.
class SampleLine {
 public:
  // The members point into `text` and this object until the next call.
  Result<void> Read(std::string_view text);

  std::string_view name;
  std::vector<SampleLabel> labels;  // By name.
  double value = 0;
  std::optional<double> timestamp;
  bool needs_open_metrics = false;  // It has an exemplar, or a timestamp that is no integer.

 private:
  Result<void> ReadLabels(std::string_view& text, std::vector<SampleLabel>& into);
  Result<std::string_view> ReadLabelValue(std::string_view& text);
  Result<void> ReadAfterValue(std::string_view text);

  std::string unescaped_;
};

// A decimal number, NaN or an infinity, as Prometheus reads them.
std::optional<double> ParseSampleValue(std::string_view word);

void SkipBlanks(std::string_view& text);
// Removes the first word from `text`, with the blanks around it.
std::string_view TakeWord(std::string_view& text);
// The start of some input, for an error message.
std::string Quoted(std::string_view text);

}  // namespace runlens
