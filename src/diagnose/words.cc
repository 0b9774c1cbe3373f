#include "diagnose/words.h"

#include <algorithm>

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "inventory/accelerators.h"
#include "kinds/run_kind.h"

namespace runlens {

Reference ReferTo(const Run& run) { return {run.kind, run.ns, run.name, Text(run.id)}; }
Reference ReferTo(const Pod& pod) { return {"Pod", pod.ns, pod.name}; }
Reference ReferToNode(const Text& name) { return {"Node", {}, name}; }
Reference ReferToClusterQueue(const Text& name) { return {"ClusterQueue", {}, name}; }

Phrase NameItself(const Run& run) { return {run.id, ReferTo(run)}; }

Phrase NameRun(const Run& other, const Run& run) {
  return {other.ns == run.ns ? other.name.str() : other.id, ReferTo(other)};
}

Phrase NameRunOf(const Object& member, const Run& run, const Snapshot& snapshot) {
  if (const RunPtr other = snapshot.RunOf(member)) return NameRun(*other, run);
  return {fmt::format("{}/{}", member.ns, member.name),
          Reference{member.kind == Kind::kPod ? "Pod" : "Workload", member.ns, member.name}};
}

Phrase NameNode(const Text& name) { return {name.str(), ReferToNode(name)}; }
Phrase NameClusterQueue(const Text& name) { return {name.str(), ReferToClusterQueue(name)}; }

Phrase NameLocalQueue(const Text& ns, std::string_view name) {
  return {std::string(name), Reference{"LocalQueue", ns, Text(name)}};
}

bool IsOnlyPod(const RunPod& member, const Run& run) {
  const auto is_peer = [&](const RunPod& other) { return &other != &member && other.is_current && member.is_current; };
  return run.pods_wanted <= 1 && std::ranges::none_of(run.pods, is_peer);
}

std::string NamePod(const RunPod& member, const Run& run) {
  if (IsOnlyPod(member, run)) return run.root == member.pod ? "it" : "its pod";
  const auto count = [&](auto is_alike) {
    return std::ranges::count_if(run.pods, [&](const RunPod& other) {
      return &other == &member || (other.is_current && member.is_current && is_alike(other));
    });
  };
  if (member.rank) {
    const bool is_unique = count([&](const RunPod& other) { return other.rank == member.rank; }) == 1;
    return fmt::format("{} {}", is_unique || member.role.empty() ? "rank" : member.role.view(), *member.rank);
  }
  const bool is_alone =
      !member.role.empty() && count([&](const RunPod& other) { return other.role == member.role; }) == 1;
  return is_alone ? "the " + member.role.str() : "pod " + member.pod->name.str();
}

std::string AmountInWords(std::string_view resource, Amount amount) {
  if (resource == "cpu")
    return amount % 1000 == 0 ? Count(amount / 1000, "CPU") : FormatAmount(resource, amount) + " CPU";
  if (resource == "pods") return Count(amount, "pod");
  if (IsByteResource(resource)) return fmt::format("{} of {}", FormatAmount(resource, amount), resource);
  const std::string_view noun = AcceleratorNoun(resource);
  return noun == resource ? fmt::format("{} {}", amount, resource) : Count(amount, noun);
}

std::string Cite(std::string_view message) {
  constexpr std::size_t kLongestCitation = 500;
  return FitToWidth(Printable(MaskSecrets(Trim(message))), kLongestCitation);
}

Phrase QuoteLog(std::string text, const Pod& pod, const Text& container) {
  return {std::move(text), LogQuote{pod.ns, pod.name, container}};
}

Phrase Ago(Time time, const Snapshot& snapshot) {
  return IsSet(time) ? Say(" {}", Phrase(FormatRoughly(snapshot.now() - time) + " ago", Age{time})) : "";
}

std::string Since(Time time, const Snapshot& snapshot) {
  return IsSet(time) ? fmt::format(" ({})", FormatRoughly(snapshot.now() - time)) : "";
}

Evidence EvidenceOf(const Event& event, const Snapshot& snapshot) {
  const std::string times = event.count > 1 ? fmt::format(" {} times, last", event.count) : "";
  return {Evidence::kEvent, "Event",
          Say("{}{}{}: {}", event.reason, times, Ago(event.last_at, snapshot), Cite(event.message))};
}

Step RunlensCommand(std::string_view command, const Run& run, const Snapshot& snapshot) {
  const bool is_unique = std::ranges::count(snapshot.RunsNamed(run.name), run.ns, &Run::ns) <= 1;
  const std::string name =
      is_unique ? fmt::format("{} -n {}", ShellWord(run.name), ShellWord(run.ns)) : ShellWord(run.id);
  return {Step::Program::kRunlens, {fmt::format("runlens {} {}", command, name), ReferTo(run)}};
}

Phrase MendOrResubmit(const Run& run, std::string_view change) {
  const bool rolls_out = !run.final && KindOf(run).rolls_out;
  constexpr const char* kResubmit = "Submit it again";
  return Say("{} {}.", rolls_out ? Phrase("Update it", Temporary{Lasts::kUntilDeleted, kResubmit}) : kResubmit, change);
}

Step InPlace(const Phrase& advice) { return {advice, Lasts::kUntilDeleted}; }

}  // namespace runlens
