#include "cluster/node_failures.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "base/time_limit.h"
#include "cluster/cluster.h"
#include "cluster/explain.h"
#include "diagnose/failed/node_blame.h"
#include "logs/store.h"
#include "nodes/health.h"

namespace runlens {
namespace {

struct FirstFailure {
  RunPtr run;
  const RunPod* member = nullptr;
  ExitBlames::Exit exit;
  bool counts = false;
  const ContainerStatus* unread = nullptr;  // The container whose log could change that.
};

using FailuresByNode = std::map<std::pair<System, Text>, std::vector<FirstFailure>>;

FailuresByNode JudgeByObjects(const Snapshot& snapshot, const ExitBlames& blames, std::string_view only) {
  FailuresByNode by_node;
  Surroundings surroundings(snapshot);
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (run->is_background) return true;
    for (const RunPod* member : FirstToFail(*run, snapshot.now())) {
      const Pod& pod = *member->pod;
      const Node* node = snapshot.NodeOf(pod);
      // Runs of OpenRL share pods.
      if (node == nullptr || (!only.empty() && pod.node != only) || snapshot.RunOf(pod) != run) continue;
      const PodFault fault = FindPodFault({*run, snapshot, surroundings}, *member);
      const ExitBlames::Exit exit{pod.uid, fault.at};
      const std::optional<bool> known = blames.Find(exit);
      // A node that is down serves no logs, and has its problem anyway.
      const bool has_log = !known && fault.exit != nullptr && node->is_ready() &&
                           (fault.is_guess || fault.cause == Cause::kGpuHardwareError);
      by_node[{pod.system, pod.node}].push_back(
          {run, member, exit, known.value_or(CanBeNodesFault(*run, fault)), has_log ? fault.container : nullptr});
    }
    return true;
  });
  return by_node;
}

Result<std::vector<PrintedLine>> ReadLastLines(const LogStore& store, const FirstFailure& failure,
                                               const std::stop_token& stop) {
  const ContainerStatus& status = *failure.unread;
  Result<std::vector<TailLine>> tail = store.Tail({.pod = failure.member->pod,
                                                   .container = status.name.str(),
                                                   .previous = !status.state.is_terminated(),
                                                   .max_lines = 500,
                                                   .max_bytes = std::size_t{128} << 10U,
                                                   .stop = stop});
  std::vector<PrintedLine> lines;
  if (tail && !tail->empty()) {
    for (TailLine& line : *tail) lines.push_back({line.time, std::move(line.text)});
    return lines;
  }
  const ContainerState& exit = *LastExit(status);
  if (!tail && tail.error().code != Code::kNotFound && exit.message.empty()) return Failure(tail.error());
  for (const std::string_view line : Split(Trim(exit.message), '\n'))
    lines.push_back({exit.finished_at, std::string(line)});
  return lines;
}

void JudgeByLog(Cluster& cluster, FirstFailure& failure, const std::stop_token& stop) {
  const Result<std::vector<PrintedLine>> lines = ReadLastLines(*cluster.LogsOf(failure.run->system), failure, stop);
  if (!lines) return;
  const LogReading reading{.finding = ReadFailure(*lines)};
  bool lost_a_peer = false;
  {
    const Snapshot snapshot = cluster.TakeSnapshot();
    Surroundings surroundings(snapshot);
    const Inquiry inquiry{*failure.run, snapshot, surroundings};
    PodFault fault = FindPodFault(inquiry, *failure.member);
    SharpenWithLog(inquiry, reading, fault);
    failure.counts = CanBeNodesFault(*failure.run, fault);
    lost_a_peer = fault.blame_order == PodFault::BlameOrder::kVictim;
  }
  // That can be this node's network, but only if no other rank has an error of its own.
  if (lost_a_peer && failure.run->lifecycle == Lifecycle::kFailed) {
    const Verdict verdict = ExplainRun(cluster, failure.run, stop).verdict;
    failure.counts = verdict.cause == Cause::kCollectiveTimeout &&
                     (!verdict.culprit || verdict.culprit->name == failure.member->pod->name);
  }
  failure.unread = nullptr;
  if (!stop.stop_requested()) cluster.exit_blames().Store(failure.exit, failure.counts);
}

// The newest of each node, the nodes with the most failures first. A server gets to the older ones at later requests.
std::vector<FirstFailure*> ChooseLogs(FailuresByNode& by_node, std::size_t least_failures) {
  constexpr std::size_t kMostOnANode = 32;
  std::vector<std::vector<FirstFailure>*> nodes;
  for (auto& [node, failures] : by_node) {
    if (failures.size() >= least_failures) nodes.push_back(&failures);
  }
  std::ranges::stable_sort(nodes, std::greater(), [](const auto* failures) { return failures->size(); });
  std::vector<FirstFailure*> chosen;
  for (std::vector<FirstFailure>* failures : nodes) {
    const std::size_t end = chosen.size() + kMostOnANode;
    for (FirstFailure& failure : *failures) {
      if (failure.unread != nullptr && chosen.size() < end) chosen.push_back(&failure);
    }
  }
  return chosen;
}

std::vector<RunPtr> RunsThatCount(const std::vector<FirstFailure>& failures) {
  std::map<std::string_view, RunPtr> by_id;
  for (const FirstFailure& failure : failures) {
    if (failure.counts) by_id.emplace(failure.run->id, failure.run);
  }
  std::vector<RunPtr> runs;
  std::set<Text> starters;
  for (const auto& [id, run] : by_id) {
    const OwnerRef* starter = run->root == nullptr ? nullptr : run->root->owner();
    if (starter == nullptr || starters.insert(starter->uid).second) runs.push_back(run);
  }
  return runs;
}

}  // namespace

NodeFailures FindNodeFailures(Cluster& cluster, const Visibility& visibility, std::string_view only,
                              const std::stop_token& stop) {
  constexpr std::size_t kMostLogs = 256;
  constexpr std::size_t kLogsAtOnce = 16;
  FailuresByNode by_node = JudgeByObjects(cluster.TakeSnapshot(visibility), cluster.exit_blames(), only);
  const std::size_t least_failures = only.empty() ? kSeveralRuns : 1;
  const std::vector<FirstFailure*> chosen = ChooseLogs(by_node, least_failures);
  if (!chosen.empty()) {
    TimeLimit limit(stop);
    limit.EndAfter(5s);
    ForEachInParallel(std::min(chosen.size(), kMostLogs), kLogsAtOnce, [&](std::size_t i) {
      if (!limit.token().stop_requested()) JudgeByLog(cluster, *chosen[i], limit.token());
    });
  }
  NodeFailures found;
  std::int64_t unread = 0;
  for (const auto& [node, failures] : by_node) {
    found.by_node[node] = RunsThatCount(failures);
    if (failures.size() < kSeveralRuns) continue;
    unread += std::ranges::count_if(failures, [](const FirstFailure& f) { return f.unread != nullptr && !f.counts; });
  }
  if (unread > 0) {
    found.errors.push_back(
        fmt::format("the logs of {} were not read, so a node's fault that shows only there is not counted",
                    Count(unread, "failed pod")));
  }
  return found;
}

}  // namespace runlens
