#include "diagnose/gpus/gpu_trouble.h"

#include <algorithm>
#include <set>

#include "activity/gpus/gpu_use.h"
#include "activity/gpus/stragglers.h"
#include "base/text/wording.h"
#include "diagnose/gpu_faults.h"
#include "diagnose/gpus/gpu_words.h"
#include "diagnose/words.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

constexpr int kContainedEccXid = 94;  // It ends one program, and the card is well.
constexpr std::string_view kWhySlow[] = {"is throttled by heat", "is throttled by its power brake",
                                         "is slowed down by its hardware", "runs at a low clock"};

// When its work began, which is after its init containers and its last restart. Not set unless it runs.
Time WorkStart(const RunPod& member) {
  Time start;
  if (!member.is_current || member.health != PodHealth::kRunning) return start;
  for (const Container& container : member.pod->spec->containers) {
    const ContainerStatus* status = member.pod->FindStatus(container.name);
    if (container.role == Container::Role::kMain && status != nullptr && status->state.is_running())
      start = std::max(start, status->state.started_at);
  }
  return IsSet(start) ? start : std::max(member.pod->started_at, member.pod->created_at);
}

Verdict StragglerVerdict(const Run& run, const GpuDevice& device, std::string_view what, const Snapshot& snapshot) {
  const Pod& pod = *HolderOf(device, run).pod;
  Verdict verdict{.cause = Cause::kStraggler, .reason = Say("{} {}", NameGpu(device, run), what)};
  verdict.culprit = ReferTo(pod);
  const std::string card = device.card.empty() ? "" : fmt::format(", {}", Cite(device.card));
  verdict.evidence = {{Evidence::kPod, "Culprit", Say("pod {}{}", pod.name, card), Evidence::kCulprit}};
  verdict.next_steps = {
      Say("Have {} taken out of service, and restart the run from its last checkpoint.", NameNode(pod.node)),
      KubectlOnNode("cordon", pod.node), RunlensCommand("top", run, snapshot)};
  return verdict;
}

std::optional<Verdict> ExplainSlowGpu(const Run& run, GpuDevices devices, const Snapshot& snapshot) {
  const std::vector<SlowGpu> slow = FindSlowGpus(devices, snapshot.now());
  if (slow.empty()) return std::nullopt;
  const SlowGpu& gpu = slow.front();
  Verdict verdict = StragglerVerdict(run, *gpu.device, kWhySlow[static_cast<std::size_t>(gpu.why)], snapshot);
  const auto figures = [](double mhz, std::optional<double> celsius) {
    return fmt::format("{:.0f} MHz{}", mhz, celsius ? fmt::format(" and {:.0f} °C", *celsius) : "");
  };
  verdict.summary = Say("{} has a straggler: {}, and has run at {} for {}, while the others are at {}.",
                        NameItself(run), verdict.reason, figures(gpu.mhz, gpu.celsius),
                        FormatRoughly(snapshot.now() - gpu.since), figures(gpu.peers_mhz, gpu.peers_celsius));
  std::vector<Phrase> others;
  for (const SlowGpu& other : std::span(slow).subspan(1)) others.push_back(NameGpu(*other.device, run));
  if (!others.empty()) verdict.evidence.push_back({Evidence::kPod, "Also slow", Phrase::List(others)});
  return verdict;
}

Verdict IdleVerdict(const Run& run, const std::vector<IdleGpu>& idle, const Snapshot& snapshot) {
  const Time since = std::ranges::max(idle, {}, &IdleGpu::since).since;
  const bool is_all = std::ssize(idle) >= run.gpus_held;
  std::set<const RunPod*> holders;
  std::vector<GpuDevice> copies;
  std::vector<Phrase> names;
  for (const IdleGpu& gpu : idle) {
    holders.insert(&HolderOf(*gpu.device, run));
    copies.push_back(*gpu.device);
    names.push_back(NameGpu(*gpu.device, run));
  }
  std::string which = fmt::format("{} of its {}", idle.size(), Count(run.gpus_held, "GPU"));
  if (is_all) which = run.gpus_held == 1 ? "its GPU" : "its " + Count(run.gpus_held, "GPU");
  Verdict verdict{.cause = Cause::kGpusIdle};
  if (holders.size() == 1) {
    const RunPod& member = **holders.begin();
    verdict.culprit = ReferTo(*member.pod);
    if (!IsOnlyPod(member, run)) which += fmt::format(", in {},", NamePod(member, run));
  }
  const bool is_one = (is_all ? run.gpus_held : std::ssize(idle)) == 1;
  verdict.reason = Say("{} {} idle", which, is_one ? "is" : "are");
  verdict.summary = Say("{} is running, but {} {} done no work for {}.", NameItself(run), which,
                        is_one ? "has" : "have", FormatAge(snapshot.now() - since));
  verdict.evidence.push_back({Evidence::kPod, "Idle", Phrase::List(names)});
  if (const std::optional<GpuUse> use = MeasureGpuUse(copies, snapshot.now()))
    verdict.evidence.push_back({Evidence::kPod, "", DescribeGpuUse(*use)});
  if (!is_all) {
    verdict.next_steps = {"Check what the processes on those GPUs are waiting for, or request fewer GPUs."};
  } else if (KindOf(run).scales) {
    verdict.next_steps = {
        "If nobody needs it now, scale it to zero to free its GPUs. It will lose what it has in memory.",
        Kubectl("scale", run.typed_kind(), run.name, run.ns) + " --replicas 0"};
  } else {
    verdict.next_steps = {"If nobody needs it now, stop it. If it should be working, check that it can find its GPUs."};
  }
  verdict.next_steps.push_back(RunlensCommand("top", run, snapshot));
  return verdict;
}

}  // namespace

std::optional<Verdict> ExplainFaultyGpu(const Run& run, GpuDevices devices, const Snapshot& snapshot) {
  for (const GpuEvent& event : FindGpuEvents(devices)) {
    const std::optional<std::string> fault = ReadGpuFault(fmt::format("Xid {}", event.xid));
    if (event.xid != 0 && (!fault || event.xid == kContainedEccXid)) continue;
    Verdict verdict =
        StragglerVerdict(run, *event.device, fault ? "reported " + *fault : "was marked unhealthy", snapshot);
    verdict.summary = Say("{} has a faulty GPU: {}{}.", NameItself(run), verdict.reason, Ago(event.at, snapshot));
    return verdict;
  }
  return std::nullopt;
}

std::optional<Verdict> ExplainGpuTrouble(const Run& run, GpuDevices devices, const ActivityLimits& limits,
                                         const Snapshot& snapshot) {
  if (std::optional<Verdict> faulty = ExplainFaultyGpu(run, devices, snapshot)) return faulty;
  if (std::optional<Verdict> slow = ExplainSlowGpu(run, devices, snapshot)) return slow;
  const Time before = snapshot.now() - limits.idle_after;
  std::vector<IdleGpu> idle = FindIdleGpus(devices, before, snapshot.now());
  std::erase_if(idle, [&](const IdleGpu& gpu) {
    const Time start = WorkStart(HolderOf(*gpu.device, run));
    return !IsSet(start) || start > before;
  });
  return idle.empty() ? std::nullopt : std::optional(IdleVerdict(run, idle, snapshot));
}

}  // namespace runlens
