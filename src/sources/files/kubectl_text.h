#pragma once

#include <string_view>

// Recognizes what kubectl prints besides JSON and YAML.
namespace runlens {

inline constexpr std::string_view kHowToSave = "save it with: kubectl get pods,jobs,nodes -A -o json";

// A warning, log line or error that was saved along with the data, the command that was typed, a comment
// or the fence of a Markdown block.
bool IsKubectlChatter(std::string_view line);
// Chatter that says that some of the data is missing.
bool IsKubectlError(std::string_view line);
// The first line of a table or of `kubectl describe`.
bool IsKubectlTable(std::string_view line);

}  // namespace runlens
