#pragma once

#include <string_view>

#include "model/verdict.h"

// kubectl commands as next steps. Each is safe to paste, and carries the permission that it needs.
namespace runlens {

// "kubectl <verb> <kind> <name> -n <namespace>"
Step Kubectl(std::string_view verb, std::string_view kind, std::string_view name, std::string_view ns = {});
// `verb` is "cordon", "uncordon" or "describe node".
Step KubectlOnNode(std::string_view verb, const Text& node);

}  // namespace runlens
