#include "model/submitter.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kLongestSubmitter = 256;
constexpr std::size_t kLongestLabelValue = 63;
constexpr std::string_view kArgoEmailKey = "workflows.argoproj.io/creator-email";
constexpr std::string_view kAtSignInLabel = ".at.";

// The first that an object has counts.
std::vector<std::string>& SubmitterKeys() {
  static std::vector<std::string> keys = {
      "runlens/submitter",
      std::string(kArgoEmailKey),
      "workflows.argoproj.io/creator-preferred-username",
      "workflows.argoproj.io/creator",
      "notebooks.kubeflow.org/creator",
      "opendatahub.io/username",
      "kyverno.io/user",
      "skypilot-user",
      "ray.io/user",
      "execution-identity",  // Flyte
      "yunikorn.apache.org/username",
      "user",  // Run:ai and KAI
  };
  return keys;
}

Text SubmitterNamedBy(const Object& object) {
  for (const std::string& key : SubmitterKeys()) {
    const Text& name = object.AnnotationOrLabel(key);
    if (name.empty() || name.view().size() > kLongestSubmitter) continue;
    if (key != kArgoEmailKey || !Contains(name, kAtSignInLabel)) return name;
    return Text(fmt::format("{}@{}", Before(name, kAtSignInLabel), After(name, kAtSignInLabel)));
  }
  return {};
}

// A policy that stamps every object names the controller on those that it made.
Text PersonNamedBy(const Object& child) {
  Text name = SubmitterNamedBy(child);
  return name.view().starts_with("system:") ? Text() : name;
}

}  // namespace

void PreferSubmitterKeys(const std::vector<std::string_view>& keys) {
  SubmitterKeys().insert(SubmitterKeys().begin(), keys.begin(), keys.end());
}

bool IsSubmitterKey(std::string_view key) { return std::ranges::count(SubmitterKeys(), key) > 0; }

Text ClaimedSubmitter(const Run& run) {
  Text name;
  if (run.root != nullptr) name = run.root->owner() != nullptr ? PersonNamedBy(*run.root) : SubmitterNamedBy(*run.root);
  for (const OwnerPtr& owner : run.owners) {
    if (name.empty() && owner != run.root) name = PersonNamedBy(*owner);
  }
  if (name.empty() && !run.pods.empty()) name = PersonNamedBy(*run.pods.front().pod);
  if (name.empty() && !run.workloads.empty()) name = PersonNamedBy(*run.workloads.front());
  return name;
}

std::string ComparableSubmitter(std::string_view name) {
  std::string spelled;
  for (const char c : ToLower(name)) {
    // Bytes of other scripts stay, or all such names of one length would be equal.
    const auto byte = static_cast<unsigned char>(c);
    const bool stays = byte >= 0x80 || std::isalnum(byte) != 0 || c == '.' || c == '_';
    spelled += c == '@' ? std::string(kAtSignInLabel) : std::string(1, stays ? c : '-');
  }
  if (spelled.size() > kLongestLabelValue) spelled.erase(0, spelled.size() - kLongestLabelValue);
  return spelled;
}

}  // namespace runlens
