#include "base/io/kubectl_text.h"

#include <algorithm>
#include <initializer_list>

#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

bool StartsWithAny(std::string_view line, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return line.starts_with(start); });
}

// "W1225 06:03:17.123456 ..."
bool IsLogLine(std::string_view line) {
  return line.size() > 8 && Contains("IWEF", line.substr(0, 1)) && ParseInteger(line.substr(1, 4)) && line[5] == ' ' &&
         line[8] == ':';
}

// Windows PowerShell puts the program's name before what it wrote to standard error.
bool IsFromPowerShell(std::string_view line) { return StartsWithAny(line, {"kubectl : ", "kubectl.exe : "}); }

bool IsError(std::string_view line) {
  return StartsWithAny(line, {"Error from server", "error: ", "Unable to connect", "The connection to the server"});
}

bool IsChatter(std::string_view line) {
  return IsError(line) || IsLogLine(line) || IsFromPowerShell(line) ||
         StartsWithAny(line, {"Warning:", "warning:", "WARNING:", "\x1b[", "No resources found", "Flag --",
                              "Kubeconfig user entry", "Cluster info dumped to ", "$ ", "PS C:\\", "```", "//"});
}

// As JSON, YAML, a comment or a table.
bool CanStartData(std::string_view line) {
  const std::string_view first_word = Before(line, " ");
  return StartsWithAny(line, {"{", "[{", "#", "---", "- "}) || line == "[" || first_word.ends_with(':') ||
         IsKubectlTable(line);
}

}  // namespace

bool ChatterFilter::Drops(std::string_view line) {
  if (IsChatter(line)) {
    is_in_remark_ = is_above_data_;
    return true;
  }
  if (!is_above_data_) return false;
  line = Trim(line);
  if (line.empty()) return false;
  if (is_in_remark_ && !CanStartData(line)) return true;
  is_in_remark_ = false;
  is_above_data_ = line.starts_with('#');
  return false;
}

std::string KubectlErrorIn(std::string_view line) {
  if (IsFromPowerShell(line)) line = After(line, " : ");
  return IsError(line) ? fmt::format("kubectl said: {}", CutInMiddle(Trim(line), 500)) : "";
}

bool IsKubectlTable(std::string_view line) {
  return StartsWithAny(line, {"NAME ", "NAME\t", "NAMESPACE ", "NAMESPACE\t", "LAST SEEN ", "CURRENT  ", "Name:  "});
}

Result<std::string> WithoutChatter(std::string_view text) {
  std::string kept;
  std::string error;
  for (ChatterFilter chatter; !text.empty();) {
    const std::string_view line = Before(text, "\n");
    if (!chatter.Drops(line)) {
      kept += line;
    } else if (error.empty()) {
      error = KubectlErrorIn(line);
    }
    if (line.size() < text.size()) kept += '\n';
    text = After(text, "\n");
  }
  if (!error.empty() && Trim(kept).empty()) return Fail(Code::kInvalid, "it holds no data; {}", error);
  return kept;
}

std::string_view BelowWarnings(std::string_view text) {
  text = Trim(text);
  for (ChatterFilter chatter; Contains(text, "\n"); text = Trim(After(text, "\n"))) {
    const std::string_view line = Trim(Before(text, "\n"));
    if (!Contains(line, " ") || !chatter.Drops(line)) break;
  }
  return text;
}

}  // namespace runlens
