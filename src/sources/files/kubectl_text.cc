#include "sources/files/kubectl_text.h"

#include <algorithm>
#include <initializer_list>

#include "base/strings.h"

namespace runlens {
namespace {

bool StartsWithAny(std::string_view line, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return line.starts_with(start); });
}

// "W1225 06:03:17.123456 ..."
bool IsLogLine(std::string_view line) {
  return line.size() > 6 && Contains("IWEF", line.substr(0, 1)) && ParseInteger(line.substr(1, 4)) && line[5] == ' ';
}

}  // namespace

bool IsKubectlError(std::string_view line) {
  return StartsWithAny(line, {"Error from server", "error: ", "Unable to connect", "The connection to the server"});
}

bool IsKubectlChatter(std::string_view line) {
  return IsKubectlError(line) || IsLogLine(line) ||
         StartsWithAny(
             line, {"Warning:", "warning:", "WARNING:", "\x1b[", "No resources found", "Flag --", "$ ", "```", "//"});
}

bool IsKubectlTable(std::string_view line) {
  return StartsWithAny(line, {"NAME ", "NAME\t", "NAMESPACE ", "NAMESPACE\t", "LAST SEEN ", "Name:  "});
}

}  // namespace runlens
