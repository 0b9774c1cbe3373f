#include "diagnose/gpus/stall.h"

#include <algorithm>
#include <utility>

#include "activity/gpus/gpu_use.h"
#include "activity/gpus/standstill.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/gpus/gpu_trouble.h"
#include "diagnose/gpus/gpu_words.h"
#include "diagnose/hang.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

// For a hang that only the GPUs show. A checkpoint looks the same, and only lasts less long.
constexpr Duration kLeastSpin = 30min;
constexpr Duration kSlowPhase = 1h;

Phrase WithoutFullStop(const Phrase& sentence) {
  return sentence.Map([&](const Phrase::Span& span) -> std::optional<Phrase> {
    if (&span != &sentence.spans().back() || !span.is_plain()) return std::nullopt;
    return span.text.substr(0, span.text.size() - 1);
  });
}

void AddStandstill(const Inquiry& inquiry, const Standstill& still, GpuDevices devices, Verdict& hang) {
  const Run& run = inquiry.run;
  std::string seen;
  if (still.spinning > 0) {
    seen = fmt::format(
        "{} near 100% at {:.0f} W, down from {:.0f} W, which means waiting in a collective operation, not working",
        still.spinning == 1 ? "1 reads" : fmt::format("{} read", still.spinning), still.watts_now, still.watts_before);
  } else if (!still.idle.empty() && still.busy.empty() && still.working == 0) {
    seen = "they do no work";
  }
  if (!seen.empty()) hang.evidence.push_back({Evidence::kPod, "GPUs", seen});
  Phrase lead;
  if (std::optional<Verdict> faulty = ExplainFaultyGpu(run, devices, inquiry.snapshot)) {
    lead = faulty->reason;
    hang.culprit = faulty->culprit;
    hang.next_steps.insert(hang.next_steps.begin(), faulty->next_steps.begin(), faulty->next_steps.end() - 1);
  } else if (const GpuDevice* awaited = still.AwaitedDevice()) {
    const Pod& pod = *HolderOf(*awaited, run).pod;
    lead = Say("the others wait for {}, which is idle", NameGpu(*awaited, run));
    hang.culprit = ReferTo(pod);
    hang.next_steps.insert(hang.next_steps.begin(),
                           Say("Look at pod {} first: it has not joined the others.", pod.name));
  }
  if (lead.empty()) return;
  hang.reason += Say("; {}", lead);
  hang.summary = Say("{}; {}.", WithoutFullStop(hang.summary), lead);
  hang.evidence.insert(hang.evidence.begin(),
                       {Evidence::kPod, "Culprit", Say("pod {}", hang.culprit->name), Evidence::kCulprit});
}

// Its log can have no steps, or the runtime can be holding them back.
std::optional<Verdict> ExplainSpin(const Inquiry& inquiry, const RunActivity& activity, GpuDevices devices) {
  const Time now = inquiry.snapshot.now();
  const Time spinning_since = SpinningSince(devices, now);
  // The ranks of a server spin while they wait for a request.
  if (!IsSet(spinning_since) || !IsSet(activity.quiet_since) || RunsForEver(inquiry.run)) return std::nullopt;
  Duration allowed = kLeastSpin;
  Duration held_back{};
  for (const LogActivity* log : activity.logs) {
    if (log->sequel >= LogActivity::Sequel::kSlowPhase) allowed = kSlowPhase;
    if (log->rhythm) held_back = std::max(held_back, log->rhythm->held_back);
  }
  if (activity.pause) allowed = std::max(allowed, activity.pause->allowed - held_back);
  if (now - std::max(spinning_since, activity.quiet_since) <= inquiry.limits.stall_after.value_or(allowed))
    return std::nullopt;
  Verdict hang{.cause = Cause::kHung, .reason = "hung"};
  hang.summary = Say("{} is hung: its GPUs have only waited for {}, and it prints nothing new.",
                     NameItself(inquiry.run), FormatRoughly(now - spinning_since));
  hang.next_steps = {
      "Find where its processes are stuck, for example with py-spy dump. Then restart it from its last checkpoint.",
      RunlensCommand("top", inquiry.run, inquiry.snapshot)};
  AddStandstill(inquiry, ReadStandstill(devices, spinning_since, now), devices, hang);
  return hang;
}

// Whether its logs account for GPUs that stand idle: by a pause that is no longer than its own, or by a compilation.
bool IsIdlenessExpected(const Inquiry& inquiry, const RunActivity& activity, GpuDevices devices) {
  const Time now = inquiry.snapshot.now();
  const std::vector<IdleGpu> idle = FindIdleGpus(devices, now - inquiry.limits.idle_after, now);
  const auto began_after = [&](Time time) {
    return std::ranges::all_of(idle, [&](const IdleGpu& gpu) { return gpu.since >= time - kGpuFreshness; });
  };
  if (inquiry.limits.idle_after < ActivityLimits().idle_after) return false;
  if (const std::optional<Pause>& pause = activity.pause; pause && pause->stepping && !pause->erring) {
    const Time last_step_at = activity.logs[*pause->stepping]->rhythm->last_advance_at;
    if (now - last_step_at < pause->allowed && began_after(last_step_at)) return true;
  }
  return began_after(now - kSlowPhase) && std::ranges::any_of(activity.logs, [](const LogActivity* log) {
           return ContainsIgnoringCase(log->last_news, "compiling");
         });
}

}  // namespace

std::optional<Verdict> ExplainStall(const Inquiry& inquiry, const RunActivity& activity, GpuDevices devices) {
  if (std::optional<Verdict> hang = ExplainHang(inquiry, activity)) {
    const Standstill still = ReadStandstill(devices, activity.pause->since, inquiry.snapshot.now());
    // GPUs at work outweigh a silent log, unless the user has said how long a silence is too long.
    if (still.working == 0 || activity.pause->erring || inquiry.limits.stall_after) {
      AddStandstill(inquiry, still, devices, *hang);
      return hang;
    }
  }
  std::optional<Verdict> verdict = ExplainSpin(inquiry, activity, devices);
  if (!verdict) verdict = ExplainGpuTrouble(inquiry.run, devices, inquiry.limits, inquiry.snapshot);
  if (!verdict || (verdict->cause == Cause::kGpusIdle && IsIdlenessExpected(inquiry, activity, devices)))
    return std::nullopt;
  verdict->progress = activity.progress;
  if (verdict->cause == Cause::kHung && verdict->progress) verdict->progress->expected_end = {};
  return verdict;
}

}  // namespace runlens
