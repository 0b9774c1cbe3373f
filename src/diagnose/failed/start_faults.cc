#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "diagnose/failed/fault.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

struct PullFailure {
  std::string_view fragment;
  std::string_view brief;
  std::string_view advice;  // Empty: the image's name has to change.
};

constexpr std::string_view kPullsAgain = "The kubelet keeps trying, so it starts by itself once the registry answers.";
constexpr std::string_view kNeedsAccess =
    "Check the repository's name and its pull secret. With the right secret it starts by itself.";
// First match wins: a wrong platform also ends in "not found".
constexpr PullFailure kPullFailures[] = {
    {"toomanyrequests", "image registry rate limit reached", kPullsAgain},
    {"429 Too Many", "image registry rate limit reached", kPullsAgain},
    {"no match for platform", "image is for another platform", ""},
    {"no image found in manifest list", "image is for another platform", ""},
    {"pull access denied", "image pull not authorized, or no such repository", kNeedsAccess},
    {"access to the resource is denied", "image pull not authorized, or no such repository", kNeedsAccess},
    {"unauthorized", "image pull not authorized, or no such repository", kNeedsAccess},
    {"403 Forbidden", "image pull not authorized, or no such repository", kNeedsAccess},
    {"no basic auth credentials", "image pull not authorized", kNeedsAccess},
    {": not found", "no such image", ""},
    {"manifest unknown", "no such image", ""},
    {"no space left", "no room on the node for the image", "It starts by itself once the node has disk space."},
    {"x509:", "image registry unreachable: its certificate is not trusted", kPullsAgain},
    {"dial tcp", "image registry unreachable", kPullsAgain},
    {"timeout", "image registry unreachable", kPullsAgain},
    {"InvalidImageName", "bad image name", ""},
    {"ErrImageNeverPull", "image is not on the node, and may not be pulled", ""},
};

const PullFailure* FindPullFailure(std::string_view text) {
  const auto* row =
      std::ranges::find_if(kPullFailures, [&](const PullFailure& p) { return ContainsIgnoringCase(text, p.fragment); });
  return row == std::end(kPullFailures) ? nullptr : row;
}

PodFault ImageFault(const Suspect& suspect, const ContainerStatus& status) {
  const Container* container = suspect.pod.spec->FindContainer(status.name);
  const Text image = container == nullptr ? Text() : container->image;
  // The image's own name can hold any of the fragments.
  const auto classify = [&](std::string text) {
    for (auto at = text.find(image); !image.empty() && at != std::string::npos; at = text.find(image))
      text.erase(at, image.view().size());
    return FindPullFailure(text);
  };
  const PullFailure* row = classify(fmt::format("{} {}", status.state.reason, status.state.message));
  Evidence evidence{Evidence::kPod, "Status", Cite(status.state.message)};
  // While it backs off, an older kubelet leaves the reason to an event.
  for (const Event* event : suspect.inquiry.snapshot.EventsOf(suspect.pod)) {
    if (row != nullptr || event->reason != "Failed" || !Contains(event->message, image)) continue;
    row = classify(event->message.str());
    if (row != nullptr) evidence = EvidenceOf(*event, suspect.inquiry.snapshot);
  }
  PodFault fault =
      suspect.NewFault(Cause::kImagePullFailed,
                       Say("cannot pull {}{}{}", image, row == nullptr ? "" : ": ", row == nullptr ? "" : row->brief));
  fault.brief = row == nullptr ? "image cannot be pulled" : row->brief;
  fault.evidence.push_back(std::move(evidence));
  if (row != nullptr && !row->advice.empty()) fault.next_steps.push_back(InPlace(row->advice));
  fault.next_steps.emplace_back(MendOrResubmit(
      suspect.inquiry.run, fault.next_steps.empty() ? "with the right image" : "if the image's name is wrong"));
  return fault;
}

struct MissingConfig {
  std::string_view fragment;  // A name follows it.
  Cause cause;
  std::string_view what;
};

constexpr MissingConfig kMissingConfigs[] = {
    {" in Secret ", Cause::kSecretMissing, "Secret {} lacks a key that it needs"},
    {" in ConfigMap ", Cause::kConfigMissing, "ConfigMap {} lacks a key that it needs"},
    {"non-existent secret key: ", Cause::kSecretMissing, "a Secret lacks the key {}"},
    {"non-existent config key: ", Cause::kConfigMissing, "a ConfigMap lacks the key {}"},
    {"secret \"", Cause::kSecretMissing, "Secret {} does not exist"},
    {"configmap \"", Cause::kConfigMissing, "ConfigMap {} does not exist"},
};

std::optional<PodFault> ConfigFault(const Suspect& suspect, std::string_view message) {
  const auto* row =
      std::ranges::find_if(kMissingConfigs, [&](const MissingConfig& m) { return Contains(message, m.fragment); });
  if (row == std::end(kMissingConfigs)) return std::nullopt;
  std::string_view name = After(message, row->fragment);
  name = name.substr(0, name.find_first_of("\" ,]"));
  name = name.substr(name.find('/') + 1);
  Phrase what = Say(row->what, name);
  const std::string_view key = Before(After(message, "couldn't find key "), " ");
  const std::string_view kind = row->cause == Cause::kSecretMissing ? "Secret" : "ConfigMap";
  if (!key.empty()) what = Say("{} {} has no key {}", kind, name, key);
  PodFault fault = suspect.NewFault(row->cause, Say("cannot start, because {}", what));
  fault.brief = what;
  fault.next_steps = {
      InPlace(Say("There is no need to submit it again: the pod starts by itself once the {} exists in namespace {}.",
                  Contains(message, " key") ? "key" : kind, suspect.pod.ns))};
  if (row->fragment.ends_with('"')) {
    fault.next_steps.emplace_back(Kubectl("create", kind, name, suspect.pod.ns) + " --from-literal=KEY=VALUE");
  }
  return fault;
}

struct StartFailure {
  std::string_view fragment;
  std::string_view what;
};

constexpr StartFailure kStartFailures[] = {
    {"executable file not found", "its command is not in the image"},
    {"unsatisfied condition: cuda", "its image needs a newer GPU driver than the node has"},
    {"nvidia-container-cli", "the node's GPU runtime refuses it"},
    {"no such file or directory", "a file that it needs is not in the image"},
    {"permission denied", "its command is not executable"},
    {"runAsNonRoot", "it would run as root, which its security context forbids"},
    {"failed to sync", "the kubelet cannot fetch a Secret or ConfigMap yet, and keeps trying"},
    {"dynamic resources", "its node's DRA driver does not prepare its devices"},
    {"NetworkNotReady", "its node's network is not ready"},
    {"Hook", "a lifecycle hook fails"},
    {"sandbox", "its sandbox or network cannot be set up"},
    {"no command specified", "it has no command"},
    {"", "its node cannot set up its container"},
};

PodFault StartFault(const Suspect& suspect, std::string_view reason, std::string_view message) {
  const std::string text = fmt::format("{} {}", reason, message);
  const auto& row =
      *std::ranges::find_if(kStartFailures, [&](const StartFailure& s) { return Contains(text, s.fragment); });
  PodFault fault = suspect.NewFault(Cause::kStartFailed, Say("cannot start: {}", row.what));
  fault.brief = row.what;
  fault.next_steps = {MendOrResubmit(suspect.inquiry.run, "with a fix for that problem")};
  if (row.fragment == "failed to sync")
    fault.next_steps = {InPlace("It starts by itself once the node reaches the API server.")};
  if (row.fragment == "sandbox" || row.fragment == "dynamic resources" || row.fragment == "NetworkNotReady")
    AdviseRetryElsewhere(suspect.inquiry, fault);
  return fault;
}

// The kubelet kills a container whose postStart hook fails, and then backs off as for any crash.
const Event* FindFailedHook(const Suspect& suspect) {
  for (const Event* event : suspect.inquiry.snapshot.EventsOf(suspect.pod)) {
    if (event->reason == "FailedPostStartHook" && event->last_at + 1min >= suspect.exit->started_at) return event;
  }
  return nullptr;
}

}  // namespace

std::optional<PodFault> FindStartFault(const Suspect& suspect) {
  const ContainerStatus* status = suspect.assessment.container;
  const bool cannot_start = suspect.assessment.health == PodHealth::kCannotStart;
  const ContainerState* exit = suspect.exit;
  const Event* event = cannot_start || exit == nullptr ? suspect.assessment.event : FindFailedHook(suspect);
  if (event != nullptr) {
    PodFault fault = ConfigFault(suspect, event->message).value_or(StartFault(suspect, event->reason, event->message));
    fault.evidence.push_back(EvidenceOf(*event, suspect.inquiry.snapshot));
    return fault;
  }
  const bool never_ran = exit != nullptr && (exit->reason == "StartError" || exit->reason == "ContainerCannotRun");
  if (!cannot_start && !never_ran) return std::nullopt;
  const ContainerState& state = cannot_start ? status->state : *exit;
  const std::string_view reason = state.reason;
  if (Contains(reason, "Image") || reason == "RegistryUnavailable" || reason == "SignatureValidationFailed")
    return ImageFault(suspect, *status);
  std::optional<PodFault> fault =
      reason == "CreateContainerConfigError" ? ConfigFault(suspect, state.message) : std::nullopt;
  if (!fault) fault = StartFault(suspect, reason, state.message);
  fault->evidence.push_back(
      {Evidence::kPod, "Status", Say("{} of container {}: {}", reason, status->name, Cite(state.message))});
  return fault;
}

}  // namespace runlens
