#include <algorithm>

#include "auth/authority.h"
#include "base/text/strings.h"
#include "cluster/gpu_totals.h"
#include "operations/queues/queues_answer.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr std::int64_t kLargestLimit = 100'000;
constexpr Kind kQueueKinds[] = {Kind::kClusterQueue, Kind::kLocalQueue};
constexpr Kind kOverviewKinds[] = {Kind::kPod,    Kind::kWorkload,     Kind::kOwner,
                                   Kind::kNode,   Kind::kClusterQueue, Kind::kLocalQueue,
                                   Kind::kCohort, Kind::kDeviceSlice,  Kind::kDeviceClaim};

struct Question {
  std::optional<QueueName> queue;
  std::string ns;  // Whose LocalQueues an overview lists. Empty for all.
  bool wants_running = false;
  bool wants_pending = false;
  std::size_t limit = 0;
};

// Says so if there is no Kueue to ask about. Fails if that cannot be told.
Result<std::string> AbsenceOfKueue(const Cluster& cluster, const Visibility& visibility) {
  const auto source = std::ranges::find(cluster.sources(), System::kKubernetes, &Source::system);
  if (source == cluster.sources().end()) return "Kueue is not installed: no source is a Kubernetes cluster";
  const Snapshot snapshot = cluster.TakeSnapshot(visibility);
  if (const Result<void> read = cluster.CheckAnswerable(snapshot, kQueueKinds, Scope()); !read) {
    if (!snapshot.IsForbidden(Kind::kLocalQueue)) return Failure(read.error());
    return Fail(read.error().code, "{}; `runlens runs --queue NAME` shows your own runs in a queue",
                read.error().message);
  }
  bool is_left_out = false;
  for (const Coverage& coverage : snapshot.coverage()) {
    const Kind kind = coverage.collection.kind;
    if (kind != Kind::kWorkload && std::ranges::count(kQueueKinds, kind) == 0) continue;
    if (coverage.state == Coverage::State::kNotInstalled) continue;
    if (coverage.state != Coverage::State::kUnread || !coverage.error.message.empty()) return "";
    is_left_out = true;
  }
  const std::string where = (*source)->Describe();
  return is_left_out ? "Kueue is not installed, or its objects are not in " + where
                     : "Kueue is not installed in " + where;
}

Result<Question> ReadQuestion(const Cluster& cluster, const Request& request) {
  const Arguments& arguments = request.arguments;
  const bool running = arguments.GetBoolean("running");
  const bool pending = arguments.GetBoolean("pending");
  Question question{.ns = cluster.ScopeOf(arguments.Get("namespace")).NamespaceIn(System::kKubernetes),
                    .limit = static_cast<std::size_t>(arguments.GetInteger("limit").value_or(kDefaultLimit))};
  if (!arguments.Has("name")) {
    if (running || pending) return Fail(Code::kInvalid, "{} needs a queue's name", running ? "running" : "pending");
    return question;
  }
  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  const bool sees_cluster_queues = request.visibility.SeesClusterQueues();
  Result<QueueName> queue =
      FindQueue(snapshot, arguments.Get("name"), {question.ns, arguments.Has("namespace") || !sees_cluster_queues});
  if (!queue) {
    // It may well exist in what could not be read.
    const std::vector<std::string> gaps = cluster.Gaps(snapshot, kQueueKinds, Scope(question.ns));
    if (gaps.empty() || queue.error().code != Code::kNotFound) return Failure(queue.error());
    return Fail(Code::kUnavailable, "{} ({})", queue.error().message, gaps.front());
  }
  if (!queue->is_local() && !sees_cluster_queues) return Forbid(request.caller, RightToListClusterQueues());
  question.queue = *std::move(queue);
  question.wants_running = running || !pending;
  question.wants_pending = pending || !running;
  return question;
}

Result<std::vector<KueuePlace>> OrderFromKueue(const Services& services, const QueueName& queue, std::size_t limit,
                                               const std::stop_token& stop) {
  if (services.cluster.kubernetes() == nullptr) return Fail(Code::kUnavailable, "a recording has no visibility API");
  // One more than is shown tells whether the list is cut short.
  auto order = AskKueueForOrder(*services.cluster.kubernetes(), queue, limit == 0 ? 0 : limit + 1, stop);
  if (!order && order.error().code == Code::kForbidden)
    return Fail(Code::kForbidden, "you may not get this queue's pendingworkloads from Kueue's visibility API");
  if (!order) return Wrap(order.error(), "ask Kueue's visibility API");
  return order;
}

void AddQueues(const Question& question, const Snapshot& snapshot, QueuesAnswer& answer) {
  QuotaTree tree(snapshot);
  QueueOrder order(snapshot);
  std::vector<const QuotaNode*> roots;
  if (!question.queue) {
    roots = tree.Roots();
  } else if (const QuotaNode* node = tree.FindQueue(question.queue->cluster_queue)) {
    roots = {&node->root()};
  }
  for (const QuotaNode* root : roots) {
    for (QueueReport& report : ReportTree(*root, snapshot, order)) {
      (report.is_cohort() ? answer.cohorts : answer.cluster_queues).push_back(std::move(report));
    }
  }
  const auto is_wanted = [&](const LocalQueue& local) {
    if (!question.queue) return question.ns.empty() || local.ns == question.ns;
    if (!question.queue->is_local()) return local.cluster_queue == question.queue->cluster_queue;
    return local.ns == question.queue->ns && local.name == question.queue->local_queue;
  };
  for (const LocalQueue* local : snapshot.All<LocalQueue>()) {
    if (is_wanted(*local)) answer.local_queues.push_back(ReportLocalQueue(*local, snapshot, order));
  }
}

// A file that lacks a kind has no error to show for it, and would pass for a cluster where nothing runs.
void NoteWhatInputLacks(const Snapshot& snapshot, std::vector<std::string>& errors) {
  constexpr std::pair<Kind, std::string_view> kLosses[] = {
      {Kind::kClusterQueue, "quota is not shown, because the ClusterQueues were not read"},
      {Kind::kLocalQueue, "pending workloads may be missing, because not all LocalQueues were read"},
      {Kind::kWorkload, "workloads may be missing, because not all Workloads were read"},
      {Kind::kPod, "GPUs are not summed, because not all pods were read"},
      {Kind::kNode, "GPUs are not summed, because the nodes were not read"},
  };
  for (const auto& [kind, loss] : kLosses) {
    const auto is_explained = [kind](const Coverage& coverage) {
      return coverage.collection.kind == kind && !coverage.error.message.empty();
    };
    if (!snapshot.WasRead(kind) && std::ranges::none_of(snapshot.coverage(), is_explained)) errors.emplace_back(loss);
  }
}

void NoteWhatIsHidden(const Visibility& visibility, std::vector<std::string>& errors) {
  if (!visibility.SeesClusterQueues())
    errors.emplace_back("quota and queue positions are left out, as you may not list ClusterQueues");
  if (!visibility.SeesAllRuns()) {
    errors.emplace_back(
        "other namespaces' queues and workloads, and the sums of GPUs, are left out, as you may not list all pods");
  } else if (!visibility.SeesNodes()) {
    errors.emplace_back("the nodes' GPUs are not summed, as you may not list nodes");
  }
}

// Where all namespaces are forbidden, a LocalQueue's own may not be.
void FetchAround(Cluster& cluster, std::span<const Kind> kinds, std::string_view ns, const std::stop_token& stop) {
  if (!ns.empty() && ns != cluster.ScopeOf({}).NamespaceIn(System::kKubernetes)) cluster.Fetch(kinds, Scope(ns), stop);
  cluster.Fetch(kinds, Scope(), stop);
}

QueuesAnswer Survey(Services& services, const Question& question, const Request& request) {
  const std::stop_token& stop = request.stop;
  // Quota is shared between namespaces, so all of them bear on it.
  const std::span<const Kind> kinds = question.queue ? RunKinds() : kOverviewKinds;
  FetchAround(services.cluster, kinds, question.queue ? std::string_view(question.queue->ns) : "", stop);
  Result<std::vector<KueuePlace>> order;
  Clues clues;
  if (question.queue && question.wants_pending) {
    order = OrderFromKueue(services, *question.queue, question.limit, stop);
    const Text& name = question.queue->cluster_queue;
    const bool any_waits = QueueOrder(services.cluster.TakeSnapshot()).CountPending(name) > 0;
    if (any_waits) clues = ReadClues(services, {&name, 1}, stop);
  }

  const Snapshot snapshot = services.cluster.TakeSnapshot(request.visibility);
  QueuesAnswer answer{.observed_at = snapshot.now(),
                      .errors = services.cluster.Gaps(snapshot, kinds, Scope()),
                      .gpus = QueueGpus::Of(snapshot),
                      .queue = question.queue,
                      .why_estimated = order ? "" : order.error().message};
  NoteWhatInputLacks(snapshot.Whole(), answer.errors);
  NoteWhatIsHidden(request.visibility, answer.errors);
  GpuTotals::Of(services.cluster, snapshot).AddGpuBasis(answer.errors);
  answer.summary = answer.gpus.InWords();
  AddQueues(question, snapshot, answer);
  if (!question.queue) return answer;

  WorkloadLister lister(services.cluster, snapshot, *question.queue, question.limit);
  if (question.wants_running) lister.AddRunning();
  if (question.wants_pending) {
    lister.AddReserved();
    lister.AddPending(order ? &*order : nullptr);
    lister.ExpectTheirStarts(clues);
  }
  answer.is_cut_short = lister.is_cut_short();
  answer.workloads = lister.Take();
  return answer;
}

// With the name of one of them, only that one, and its runs.
void AddGangQueues(Cluster& cluster, const Request& request, QueuesAnswer& answer) {
  constexpr Kind kGangKinds[] = {Kind::kGangQueue, Kind::kGang, Kind::kPod, Kind::kOwner};
  const bool has_any = !cluster.TakeSnapshot(request.visibility).All<GangQueue>().empty();
  if (has_any && request.arguments.Has("name")) cluster.Fetch(RunKinds(), Scope(), request.stop);
  if (has_any) cluster.Fetch(kGangKinds, Scope(), request.stop);
  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  for (std::string& gap :
       cluster.Gaps(snapshot, std::span(kGangKinds).first(has_any ? std::size(kGangKinds) : 1), Scope())) {
    if (std::ranges::count(answer.errors, gap) == 0) answer.errors.push_back(std::move(gap));
  }
  answer.gang_queues = ReportGangQueues(snapshot);

  const Arguments& arguments = request.arguments;
  const std::string_view typed = arguments.Get("name");
  const auto is_named = [&](const GangQueueReport& report) {
    const std::string prefix = ToLower(SchedulerName(report.queue.scheduler)) + "/";
    return report.queue.name == (typed.starts_with(prefix) ? typed.substr(prefix.size()) : typed);
  };
  const auto named = std::ranges::find_if(answer.gang_queues, is_named);
  if (named == answer.gang_queues.end()) return;
  answer.gang_queues = {GangQueueReport(*named)};
  const GangQueue& queue = answer.gang_queues.front().queue;
  answer.queue = QueueName{queue.name};
  answer.names_gang_queue = true;
  const auto limit = static_cast<std::size_t>(arguments.GetInteger("limit").value_or(kDefaultLimit));
  for (const bool running : {true, false}) {
    if (arguments.GetBoolean(running ? "pending" : "running") && !arguments.GetBoolean(running ? "running" : "pending"))
      continue;
    std::vector<WorkloadRow> rows = ListRunsIn(queue, running, cluster, snapshot);
    answer.is_cut_short |= limit > 0 && rows.size() > limit;
    if (limit > 0 && rows.size() > limit) rows.resize(limit);
    std::ranges::move(rows, std::back_inserter(answer.workloads));
  }
}

Result<Reply> ShowQueues(Services& services, const Request& request) {
  Cluster& cluster = services.cluster;
  // These few objects come first: a wrong name or a missing Kueue is no reason to read every pod.
  const std::string_view name = request.arguments.Get("name");
  constexpr Kind kFirstKinds[] = {Kind::kClusterQueue, Kind::kLocalQueue, Kind::kGangQueue};
  FetchAround(cluster, kFirstKinds, Contains(name, "/") ? Before(name, "/") : "", request.stop);
  const Result<std::string> absence = AbsenceOfKueue(cluster, request.visibility);
  RETURN_IF_ERROR(absence);
  const Result<Question> question = ReadQuestion(cluster, request);
  QueuesAnswer answer{.observed_at = cluster.Now(), .is_installed = absence->empty()};
  if (question && answer.is_installed) answer = Survey(services, *question, request);
  if (!question || !question->queue) AddGangQueues(cluster, request, answer);
  if (answer.names_gang_queue) return ReplyOf(std::move(answer));
  if (!answer.is_installed && answer.gang_queues.empty()) {
    if (request.arguments.Has("name")) return Fail(Code::kNotFound, "{}", *absence);
    answer.summary = {*absence};
  } else {
    RETURN_IF_ERROR(question);
  }
  return ReplyOf(std::move(answer));
}

}  // namespace

const Operation& QueuesOperation() {
  static const Operation kOperation{
      .name = "queues",
      .help =
          "Shows where the GPUs are, and each of Kueue's cohorts and queues with its state, quota, borrowing and "
          "counts; and those of Volcano and KAI. With a name, also who runs in that queue, and who waits, in order and "
          "why.",
      .parameters = {{.name = "name",
                      .help = "A ClusterQueue, a LocalQueue as name or namespace/name, or a queue of Volcano or KAI.",
                      .usage = "NAME"},
                     {"namespace", "The namespace whose LocalQueues are listed, and where a name is looked up first."},
                     {.name = "running",
                      .help = "With a queue's name, list only its running workloads.",
                      .type = Parameter::Type::kBoolean,
                      .usage = "--running"},
                     {.name = "pending",
                      .help = "With a queue's name, list only its pending workloads.",
                      .type = Parameter::Type::kBoolean,
                      .usage = "--pending"},
                     {.name = "limit",
                      .help = "The most workloads to list in each state. The default is 200, and 0 lists all.",
                      .type = Parameter::Type::kInteger,
                      .maximum = kLargestLimit}},
      .reply_schema = QueuesSchema(),
      .handler = ShowQueues,
      .shows = Shows::kQueues,
  };
  return kOperation;
}

}  // namespace runlens
