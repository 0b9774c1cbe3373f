#include "rollout/kubernetes_trouble.h"

#include <algorithm>

#include "base/text/strings.h"
#include "diagnose/words.h"
#include "inventory/pod_health.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

constexpr std::int32_t kProbeFailuresWorthTelling = 3;

struct EventRule {
  std::string_view reason;
  std::string_view says;
  Cause cause;
  std::string_view what;
};

// The first that matches wins.
constexpr EventRule kEventRules[] = {
    {"Failed", "pull image", Cause::kImagePullFailed, "its image could not be pulled"},
    {"ErrImageNeverPull", "", Cause::kImagePullFailed, "its image is not on the node"},
    {"InspectFailed", "", Cause::kImagePullFailed, "its image has a bad name"},
    {"Failed", "secret \"", Cause::kSecretMissing, "a Secret was missing"},
    {"Failed", "configmap \"", Cause::kConfigMissing, "a ConfigMap was missing"},
    {"BackOff", "restarting failed container", Cause::kCrashLoop, "a container kept exiting"},
    {"Unhealthy", "", Cause::kHealthCheckFailed, "a probe failed"},
};

std::string PlaceOf(const Pod& pod) {
  return pod.node.empty() ? fmt::format("pod {}", pod.name) : fmt::format("pod {} on {}", pod.name, pod.node);
}

// A verdict has no culprit when all pods fail alike. Any of them then says which revision it is about.
const Pod* CulpritOf(const RunView& view, const Revision* revision) {
  const std::optional<Reference>& culprit = view.verdict.culprit;
  const Pod* any = nullptr;
  for (const RunPod& member : view.run.pods) {
    const Pod& pod = *member.pod;
    if (culprit && culprit->kind == "Pod" && pod.name == culprit->name) return &pod;
    if (culprit || revision == nullptr || !member.is_current || !IsFailing(member.health)) continue;
    if (any == nullptr || !IsOfRevision(*any, *revision)) any = &pod;
  }
  return any;
}

// A pod that runs and is never ready has not failed, so no verdict names it before the deadline.
std::optional<Trouble> FailingProbe(const RunView& view, const Revision* revision) {
  for (const RunPod& member : view.run.pods) {
    const Pod& pod = *member.pod;
    if (member.health != PodHealth::kRunning || pod.is_ready() || pod.is_deleting()) continue;
    if (revision != nullptr && !IsOfRevision(pod, *revision)) continue;
    for (const Event* event : view.snapshot.EventsOf(pod)) {
      if (event->reason != "Unhealthy" || event->count < kProbeFailuresWorthTelling) continue;
      return Trouble{.cause = Cause::kHealthCheckFailed,
                     .key = std::string(CauseCode(Cause::kHealthCheckFailed)),
                     .culprit = pod.name.str(),
                     .place = PlaceOf(pod),
                     .what = fmt::format("container {} is not ready", event->container),
                     .quote = Cite(event->message)};
    }
  }
  return std::nullopt;
}

}  // namespace

bool IsOfRevision(const Pod& pod, const Revision& revision) {
  if (pod.owner() != nullptr && KindOf(*pod.owner()).is_revision) return pod.owner()->name == revision.name;
  const Text& label = pod.labels.Get(kRevisionHashLabel);
  return !label.empty() && (label == revision.hash || label == revision.name);
}

std::optional<Trouble> FindTrouble(const RunView& view, const Revision* revision, bool is_batch) {
  const Verdict& verdict = view.verdict;
  const Pod* pod = CulpritOf(view, revision);
  const bool is_of_another = pod != nullptr && revision != nullptr && !IsOfRevision(*pod, *revision);
  if (verdict.cause == Cause::kNone || verdict.cause == Cause::kQueued || is_of_another) {
    return FailingProbe(view, revision);
  }
  const bool has_failed = view.run.lifecycle == Lifecycle::kFailed;
  // The same exit is an application error the first time and a crash loop the second.
  const Cause kind = verdict.cause == Cause::kApplicationError ? Cause::kCrashLoop : verdict.cause;
  const CauseTraits traits = TraitsOf(verdict.cause);
  Trouble trouble{.cause = verdict.cause,
                  .key = std::string(CauseCode(kind)),
                  .culprit = pod == nullptr ? "" : pod->name.str(),
                  .place = pod == nullptr ? "" : PlaceOf(*pod),
                  // What still serves or idles is told once, at the end.
                  .what = Outlasting(verdict.reason, Lasts::kUntilPodsGo).ToString(),
                  .is_sure = traits.is_dead_end || (has_failed && !is_batch && !traits.is_misfortune),
                  .is_obstacle = !has_failed};
  if (pod != nullptr && Contains(trouble.what, pod->name)) trouble.place.clear();
  auto telling = std::ranges::find(verdict.evidence, Evidence::kLog, &Evidence::source);
  if (telling == verdict.evidence.end() && traits.is_dead_end && has_failed) {
    telling = std::ranges::find(verdict.evidence, Evidence::kDetail, &Evidence::role);
  }
  if (telling != verdict.evidence.end()) trouble.quote = Cite(telling->text.ToString());
  return trouble;
}

bool IsBroken(const Attempt& attempt) {
  return attempt.trouble && attempt.trouble->is_sure && !attempt.trouble->culprit.empty();
}

std::optional<Trouble> TroubleInEvents(const RunView& view, const Revision& revision) {
  const EventRule* best = std::end(kEventRules);
  const Event* telling = nullptr;
  view.snapshot.ForEachObject(Kind::kEvent, [&](const Object& object) {
    const Event& event = *As<Event>(&object);
    if (event.ns != view.run.ns || !event.subject_name.view().starts_with(revision.name + "-")) return;
    const EventRule* rule = std::find_if(std::begin(kEventRules), best, [&](const EventRule& row) {
      return event.reason == row.reason && Contains(event.message, row.says);
    });
    if (rule == best) return;
    best = rule;
    telling = &event;
  });
  if (telling == nullptr) return std::nullopt;
  return Trouble{.cause = best->cause,
                 .key = std::string(CauseCode(best->cause)),
                 .culprit = telling->subject_name.str(),
                 .place = fmt::format("pod {}", telling->subject_name),
                 .what = std::string(best->what),
                 .quote = best->cause == Cause::kCrashLoop ? "" : Cite(telling->message),
                 .is_hearsay = true};
}

}  // namespace runlens
