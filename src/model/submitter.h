#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"

// Kubernetes stores no creator, so a submitter is what an object claims. It never decides rights.
namespace runlens {

// Labels or annotations to read before the usual ones. Call it before any object is read.
void PreferSubmitterKeys(const std::vector<std::string_view>& keys);
bool IsSubmitterKey(std::string_view key);

// From its top object, or else from those below it. Empty if none says.
Text ClaimedSubmitter(const Run& run);

// The same for each way to spell one name: a label cannot hold "Ada@example.com", so Argo writes "Ada.at.example.com".
std::string ComparableSubmitter(std::string_view name);

}  // namespace runlens
