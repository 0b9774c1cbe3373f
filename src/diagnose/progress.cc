#include "diagnose/progress.h"

#include <algorithm>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/words.h"
#include "inventory/current_pods.h"
#include "inventory/lifecycle.h"

namespace runlens {
namespace {

template <typename Predicate>
std::int64_t CountCurrent(const Run& run, Predicate matches) {
  return std::ranges::count_if(run.pods, [&](const RunPod& member) { return member.is_current && matches(member); });
}

std::int64_t CountCurrent(const Run& run, PodHealth health) {
  return CountCurrent(run, [&](const RunPod& member) { return member.health == health; });
}

std::vector<Text> NodesInUse(const Run& run) {
  std::vector<Text> nodes;
  for (const RunPod& member : run.pods) {
    if (member.is_current && member.pod->holds_resources()) nodes.push_back(member.pod->node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

Phrase Where(const std::vector<Text>& nodes, const Inquiry& inquiry) {
  if (nodes.empty()) return "";
  if (nodes.size() <= 2 && !inquiry.is_brief())
    return Say(nodes.size() == 1 ? " on {}" : " on {}, {}", NameNode(nodes.front()), NameNode(nodes.back()));
  return " on " + (nodes.size() <= 2 ? Join(nodes, ", ") : Count(std::ssize(nodes), "node"));
}

std::string Attempts(const Run& run) {
  const Owner* root = As<Owner>(run.root.get());
  const std::int64_t seen = std::ranges::count_if(run.pods, [&](const RunPod& member) {
    const bool came_after = IsSet(run.completed_at) && member.pod->last_exit_at() >= run.completed_at;
    return member.health == PodHealth::kFailed && !member.pod->is_deleting() && !came_after;
  });
  const std::int64_t failed = std::max<std::int64_t>(seen, root == nullptr ? 0 : root->failed);
  return failed == 0 ? "" : ", after " + Count(failed, "failed pod");
}

Phrase DescribeSuccess(const Run& run) {
  const Owner* root = As<Owner>(run.root.get());
  const std::int64_t seen = std::ranges::count(run.pods, PodHealth::kSucceeded, &RunPod::health);
  const std::int64_t succeeded = std::max<std::int64_t>(seen, root == nullptr ? 0 : root->succeeded);
  return (succeeded == 0 ? "succeeded" : Count(succeeded, "pod") + " succeeded") + Attempts(run);
}

Phrase DescribeUnseen(const Run& run) {
  const auto elsewhere =
      std::ranges::find_if(run.workloads, [](const WorkloadPtr& w) { return !w->worker_cluster.empty(); });
  if (elsewhere != run.workloads.end()) return Say("its pods are in cluster {}", (*elsewhere)->worker_cluster);
  const Owner* root = As<Owner>(run.root.get());
  if (root == nullptr) return "admitted; its pods were not read";
  return Say("{} of {} ready according to its status; its pods were not read", root->ready, Count(root->active, "pod"));
}

// What the first pod that has not started is busy with.
std::string DescribeStart(const Run& run) {
  for (const RunPod& member : run.pods) {
    if (!member.is_current || member.health != PodHealth::kStarting) continue;
    for (const Container& container : member.pod->spec->containers) {
      const ContainerStatus* status = member.pod->FindStatus(container.name);
      if (status == nullptr) continue;
      if (container.role == Container::Role::kInit && status->state.is_running()) {
        return fmt::format("init container {} is running", container.name);
      }
      if (status->state.is_terminated() && status->state.exit_code != 0) {
        return fmt::format("container {} exited {} and is restarting", container.name, status->state.exit_code);
      }
    }
    break;
  }
  return "starting containers";
}

// ", last OOMKilled", of the newest restart.
std::string LastRestart(const Run& run) {
  const ContainerState* last = nullptr;
  for (const RunPod& member : run.pods) {
    for (const ContainerStatus& status : member.pod->statuses) {
      const ContainerState& exit = status.previous;
      if (member.is_current && exit.is_terminated() && (last == nullptr || exit.finished_at > last->finished_at))
        last = &exit;
    }
  }
  if (last == nullptr) return "";
  return last->reason == "OOMKilled" ? ", the last for lack of memory"
                                     : fmt::format(", the last on exit {}", last->exit_code);
}

// A proxy that nobody stops keeps a finished pod running for ever.
std::string LeftBehind(const Run& run) {
  for (const RunPod& member : run.pods) {
    const std::vector<Container>& containers = member.pod->spec->containers;
    if (!member.is_current || member.health != PodHealth::kRunning || containers.size() < 2) continue;
    for (const Container& container : containers) {
      const ContainerStatus* status = member.pod->FindStatus(container.name);
      if (container.role == Container::Role::kMain && status != nullptr && status->state.is_terminated()) {
        return fmt::format("; container {} has exited, and others keep its pod running", container.name);
      }
    }
  }
  return "";
}

// What a count of running pods would hide.
Phrase Caveats(const Run& run, const std::vector<Text>& nodes, const Snapshot& snapshot) {
  Phrase caveats;
  if (snapshot.node_count().ready < snapshot.node_count().total) {
    const auto down = std::ranges::find_if(nodes, [&](const Text& name) {
      const auto* node = snapshot.Find<Node>({}, name, run.system);
      return node != nullptr && !node->is_ready();
    });
    if (down != nodes.end()) caveats = Say("; node {} is not ready", NameNode(*down));
  }
  const std::int64_t unready = CountCurrent(run, [](const RunPod& member) {
    const Condition* ready = member.pod->FindCondition("Ready");
    return member.health == PodHealth::kRunning && ready != nullptr && !ready->is_true();
  });
  if (unready > 0) caveats += Say("; {} not ready", unready);
  const std::int64_t old = CountCurrent(run, [&](const RunPod& member) { return IsOfOldRevision(run, *member.pod); });
  if (old > 0) caveats += Say("; {} of an older version", old);
  std::int64_t restarts = 0;
  for (const RunPod& member : run.pods) restarts += member.is_current ? member.pod->restarts() : 0;
  if (restarts > 0) caveats += "; " + Count(restarts, "restart") + LastRestart(run);
  const auto is_evicted = [](const WorkloadPtr& w) {
    return w->is_admitted() && w->TrueCondition("Evicted") != nullptr;
  };
  if (std::ranges::any_of(run.workloads, is_evicted)) caveats += "; Kueue is evicting it";
  if (run.root != nullptr && run.root->is_deleting()) caveats += "; being deleted";
  return caveats += LeftBehind(run);
}

}  // namespace

bool IsInjectedSidecar(std::string_view container) {
  return container.ends_with("-proxy") || container.ends_with("sidecar") || container == "vault-agent";
}

const Pod* FindPodHeldBySidecar(const Run& run) {
  for (const RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    if (!member.is_current || member.health != PodHealth::kRunning || pod.spec->containers.size() < 2 ||
        pod.spec->restart_policy == "Always")
      continue;
    bool has_done_work = false;
    bool has_work_left = false;
    for (const Container& container : pod.spec->containers) {
      const ContainerStatus* status = pod.FindStatus(container.name);
      if (container.role != Container::Role::kMain || IsInjectedSidecar(container.name)) continue;
      (status != nullptr && status->state.is_terminated() ? has_done_work : has_work_left) = true;
    }
    if (has_done_work && !has_work_left) return &pod;
  }
  return nullptr;
}

std::int64_t CountPresent(const Run& run) {
  return CountCurrent(run,
                      [](const RunPod& member) { return !member.pod->is_finished() && !member.pod->is_deleting(); });
}

Phrase DescribeProgress(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const Snapshot& snapshot = inquiry.snapshot;
  if (run.outcome == Run::Outcome::kSucceeded) return DescribeSuccess(run);
  if (HasUnseenPods(run, snapshot)) return DescribeUnseen(run);
  const std::int64_t running = CountCurrent(run, PodHealth::kRunning);
  const std::int64_t present = CountPresent(run);
  const std::int64_t done = CountCurrent(run, PodHealth::kSucceeded);
  const std::vector<Text> nodes = NodesInUse(run);
  if (present == 0 && run.pods_wanted == 0) return Say("no pod is running; {} succeeded", done);
  Phrase progress;
  if (run.lifecycle == Lifecycle::kPlaced && running == 0) {
    progress = DescribeStart(run);
    progress += Where(nodes, inquiry);
  } else {
    progress = fmt::format("{} of {} running", running, Count(std::max(present, run.pods_wanted), "pod"));
    progress += Where(nodes, inquiry);
    if (done > 0) progress += Say(", {} done", done);
    if (run.lifecycle == Lifecycle::kPlaced) progress += "; " + DescribeStart(run);
  }
  progress += Attempts(run);
  return progress += Caveats(run, nodes, snapshot);
}

}  // namespace runlens
