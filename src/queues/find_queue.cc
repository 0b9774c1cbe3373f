#include "queues/find_queue.h"

#include <algorithm>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "model/queue.h"

namespace runlens {
namespace {

struct Wanted {
  std::string_view ns;
  std::string_view name;
  bool may_be_cluster = true;
  bool may_be_local = true;
};

Wanted Parse(std::string_view typed, std::string_view ns) {
  Wanted wanted{.ns = ns, .name = typed};
  if (Contains(typed, "/")) {
    const std::string kind = ToLower(Before(typed, "/"));
    wanted.may_be_cluster = kind == "clusterqueue" || kind == "cq";
    wanted.may_be_local = !wanted.may_be_cluster;
    if (wanted.may_be_cluster || kind == "localqueue" || kind == "lq") wanted.name = After(typed, "/");
  }
  if (wanted.may_be_local && Contains(wanted.name, "/")) {
    wanted.ns = Before(wanted.name, "/");
    wanted.name = After(wanted.name, "/");
  }
  return wanted;
}

std::string FullName(const LocalQueue& queue) { return fmt::format("{}/{}", queue.ns, queue.name); }

Failure NotFound(const Snapshot& snapshot, const Wanted& wanted, const std::vector<const LocalQueue*>& locals) {
  std::vector<std::string> near;
  const auto is_near = [&](std::string_view name) {
    return name == wanted.name || !NearNames(wanted.name, {name}).empty();
  };
  for (const ClusterQueue* queue : snapshot.All<ClusterQueue>()) {
    if (is_near(queue->name)) near.push_back(queue->name.str());
  }
  for (const LocalQueue* queue : locals) {
    if (is_near(queue->name)) near.push_back(FullName(*queue));
  }
  near.resize(std::min<std::size_t>(near.size(), 3));
  const std::string_view either = wanted.may_be_local ? "queue" : "ClusterQueue";
  const std::string where =
      wanted.may_be_local && !wanted.ns.empty() ? fmt::format(" for namespace {}", wanted.ns) : "";
  return Fail(Code::kNotFound, "no {} \"{}\"{}{}", wanted.may_be_cluster ? either : "LocalQueue", wanted.name, where,
              near.empty() ? "" : fmt::format("; did you mean {}?", Join(near, " or ")));
}

}  // namespace

Result<QueueName> FindQueue(const Snapshot& snapshot, std::string_view typed, QueueSearch search) {
  const Wanted wanted = Parse(typed, search.ns);
  const std::vector<const LocalQueue*> locals = snapshot.All<LocalQueue>();
  std::vector<const LocalQueue*> matches;
  bool is_cluster_queue = snapshot.Find<ClusterQueue>({}, wanted.name) != nullptr;
  const bool knows_cluster_queues = snapshot.WasRead(Kind::kClusterQueue);
  for (const LocalQueue* queue : locals) {
    const bool is_in_scope = wanted.ns.empty() || queue->ns == wanted.ns;
    if (wanted.may_be_local && is_in_scope && queue->name == wanted.name) matches.push_back(queue);
    is_cluster_queue |= !knows_cluster_queues && queue->cluster_queue == wanted.name;
  }
  if (wanted.may_be_cluster && is_cluster_queue && (matches.empty() || !search.prefers_local)) {
    return QueueName{.cluster_queue = wanted.name};
  }
  if (matches.empty()) return NotFound(snapshot, wanted, locals);
  if (matches.size() == 1) return QueueName{matches[0]->cluster_queue, matches[0]->ns, matches[0]->name};
  std::vector<std::string> names;
  for (const LocalQueue* queue : matches) names.push_back(FullName(*queue));
  return Fail(Code::kAmbiguous, "\"{}\" names {} LocalQueues: {}", wanted.name, names.size(), ListInWords(names, 10));
}

}  // namespace runlens
