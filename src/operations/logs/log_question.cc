#include "operations/logs/log_question.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text/wording.h"
#include "cluster/read_runs.h"
#include "inventory/multikueue.h"
#include "inventory/selection_note.h"
#include "logs/last_lines.h"
#include "logs/pod_names.h"
#include "model/openrl.h"
#include "operations/logs/run_selector.h"
#include "operations/logs/sweep_logs.h"
#include "operations/past/past_logs.h"
#include "operations/runs/named_run.h"
#include "operations/services.h"
#include "rights/gate.h"

namespace runlens {
namespace {

constexpr std::string_view kClient = "client";
constexpr Kind kPods[] = {Kind::kPod};
// A client starts before the run that it creates.
constexpr Duration kClientHeadStart = 1h;

LogSelector SelectorOfClient(const Run& run, const Snapshot& snapshot) {
  LogSelector selector{.client_id = run.FindTag("openrl.client_log_id").str()};
  if (selector.client_id.empty()) return selector;
  if (run.created_at > Time(kClientHeadStart)) selector.not_before = run.created_at - kClientHeadStart;
  const Visibility& visibility = snapshot.visibility();
  snapshot.Whole().ForEachRun([&](const RunPtr& other) {
    if (!visibility.SeesLogs(other->system, other->ns)) return true;
    for (const RunPod& member : other->pods) {
      const Labels& labels = member.pod->labels;
      if (labels.Get("openrl_client") == selector.client_id ||
          labels.Get("k8s-pod/openrl_client") == selector.client_id) {
        selector.pods.push_back({.pod = member.pod, .role = kClient});
        selector.not_before = std::min(selector.not_before, member.pod->created_at);
      }
    }
    return true;
  });
  return selector;
}

std::string Choices(const std::set<std::string>& names, std::string_view plural) {
  if (names.empty()) return fmt::format("it has no {}", plural);
  return fmt::format("its {} are {}", plural, ListInWords({names.begin(), names.end()}, 8));
}

// Refuses a container or a rank that no pod has, where all pods are known.
Result<void> CheckChoice(const LogQuestion& question) {
  const auto& [selector, filter, stop, clock] = question.query;
  std::set<std::string> containers;
  std::set<std::string> ranks;
  for (const RunPod& member : selector.pods) {
    if (member.rank) ranks.insert(std::to_string(*member.rank));
    if (member.pod->spec == nullptr) return {};
    for (const Container& container : member.pod->spec->containers) containers.insert(container.name.str());
  }
  if (selector.pods.empty() || question.store->OutlivesPods()) return {};
  if (!filter.container.empty() && !containers.contains(filter.container)) {
    return Fail(Code::kNotFound, "{} has no container \"{}\"; {}", question.run->id, filter.container,
                Choices(containers, "containers"));
  }
  if (filter.rank && !ranks.contains(std::to_string(*filter.rank))) {
    return Fail(Code::kNotFound, "{} has no pod of rank {}; {}", question.run->id, *filter.rank,
                Choices(ranks, "ranks"));
  }
  return {};
}

std::optional<Result<std::string>> WhyNoLines(const LogQuestion& question) {
  const auto& [selector, filter, stop, clock] = question.query;
  const Run& run = *question.run;
  constexpr std::string_view kUseAStore = "to read the logs of deleted pods, name a store with --log-store";
  if (question.is_about_client && selector.client_id.empty()) {
    if (RecordOf(run) != nullptr) {
      return Fail(Code::kUnavailable, "{} has no client: it was created without the tag openrl.client_log_id", run.id);
    }
    return Fail(Code::kUnavailable, "{} has no client: it has no openrl.client_log_id label or annotation", run.id);
  }
  if (const Workload* sent =
          question.store->OutlivesPods() || question.is_about_client ? nullptr : FindDispatched(run)) {
    return Fail(Code::kUnavailable,
                "{} was sent to MultiKueue's worker {}, and its manager has no logs; add the worker's context as a "
                "second --context, or pass --all-contexts{}",
                run.id, sent->worker_cluster,
                run.final ? ". Kueue deletes a finished run there, so it takes a history or --log-store too" : "");
  }
  const auto is_chosen = [&](const RunPod& member) { return filter.pod.empty() || member.pod->name == filter.pod; };
  if (std::ranges::any_of(selector.pods, is_chosen)) return std::nullopt;
  if (question.store->OutlivesPods()) {
    if (question.is_about_client || IsOwnPod(selector, filter.pod)) return std::nullopt;
    if (filter.pod.empty() && !selector.patterns.empty()) return std::nullopt;
  }
  if (!question.gaps.empty())
    return Fail(Code::kUnavailable, "cannot tell which pods to read: {}", question.gaps.front());
  if (question.is_about_client) {
    // The id is all that it takes to claim a client's lines, so it is not shown.
    return Fail(Code::kUnavailable, "no pod{} has its client's id as the label openrl_client; {}",
                selector.readable ? " whose log you may read" : "", kUseAStore);
  }
  if (!filter.pod.empty() && question.store->OutlivesPods() && NamesKnownOf(run, false) == NamesKnown::kSome) {
    return Fail(Code::kUnavailable, "{} has no pod \"{}\" now, and the names of its deleted pods are not known", run.id,
                filter.pod);
  }
  if (!filter.pod.empty()) return fmt::format("{} has no pod \"{}\"", run.id, filter.pod);
  if (!run.final && run.lifecycle != Lifecycle::kEnded) return fmt::format("{} has no pods yet", run.id);
  if (question.store->OutlivesPods())
    return Fail(Code::kUnavailable, "the names of the pods of {} are not known", run.id);
  return Fail(Code::kUnavailable, "{} has no pods left; {}", run.id, kUseAStore);
}

// A store finds deleted pods by name, so its silence proves nothing where the names are a guess.
void NoteUnknownNames(LogQuestion& question) {
  const auto& [selector, filter, stop, clock] = question.query;
  const Run& run = *question.run;
  if (!question.store->OutlivesPods() || question.is_about_client || !filter.pod.empty() || question.why_no_lines)
    return;
  const NamesKnown known = NamesKnownOf(run, filter.rank.has_value());
  if (known == NamesKnown::kSome) {
    question.gaps.push_back(
        fmt::format("lines of deleted pods may be missing: the names that {} gives its pods are not known", run.id));
  }
  const auto is_chosen = [&](const RunPod& member) { return !filter.rank || member.rank == filter.rank; };
  if (known == NamesKnown::kAll || std::ranges::any_of(selector.pods, is_chosen)) return;
  if (selector.pods.empty() && !run.final && run.lifecycle != Lifecycle::kEnded) {
    question.why_none_found = fmt::format("{} has no pods yet", run.id);
    return;
  }
  const std::string doubt =
      filter.rank
          ? fmt::format("the names of the deleted pods of {} may not tell their ranks; leave out --rank", run.id)
          : fmt::format("the pods of {} may have had other names than those that were looked for", run.id);
  const bool is_narrowed = !filter.text.empty() || !filter.severities.empty() || !filter.container.empty() ||
                           filter.previous || IsSet(filter.since) || IsSet(filter.until);
  question.why_none_found = is_narrowed ? Result<std::string>("no line matches, but " + doubt)
                                        : Fail(Code::kUnavailable, "found no lines, but {}", doubt);
}

FollowState StateOf(const LogQuestion& question, const Snapshot& snapshot) {
  RunPtr run;
  for (const RunPtr& namesake : snapshot.RunsNamed(question.run->name)) {
    // A pod group has no UID of its own.
    if (namesake->uid == question.run->uid || (namesake->id == question.run->id && namesake->kind == "PodGroup")) {
      run = namesake;
    }
  }
  if (run == nullptr) return {.ended = true};
  FollowState state{.selector = question.is_about_client
                                    ? SelectorOfClient(*run, snapshot)
                                    : SelectorOfPods(*run, snapshot, *question.store, question.remembered_pods),
                    .ended = run->final || run->lifecycle == Lifecycle::kEnded,
                    .ended_at = run->completed_at};
  state.selector.readable = question.query.selector.readable;
  if (const std::string& pod = question.query.filter.pod; !pod.empty() && !state.ended) {
    const auto member = std::ranges::find_if(run->pods, [&](const RunPod& p) { return p.pod->name == pod; });
    state.ended = member == run->pods.end() || member->pod->is_finished();
    if (member != run->pods.end()) state.ended_at = member->pod->last_exit_at();
  }
  return state;
}

FollowSource FollowRun(Cluster& cluster, const LogQuestion& question) {
  if (!cluster.IsWatching()) cluster.StartWatching(question.run->ns, kKindsThatMakeRuns);
  return [&cluster, question, state = FollowState(), version = std::optional<std::uint64_t>()]() mutable {
    const Snapshot snapshot = cluster.TakeSnapshot(question.visibility);
    if (std::exchange(version, snapshot.version()) != snapshot.version()) state = StateOf(question, snapshot);
    return state;
  };
}

using Problems = std::shared_ptr<std::vector<std::string>>;

// Puts what the question itself lacks before the store's lines, and `why_none_found` in the place of no lines.
class QuestionReader : public LogReader {
 public:
  explicit QuestionReader(Result<Problems> problems, LogStorePtr store = nullptr,
                          std::unique_ptr<LogReader> lines = nullptr,
                          std::optional<Result<std::string>> why_none_found = {})
      : problems_(std::move(problems)),
        store_(std::move(store)),
        lines_(std::move(lines)),
        why_none_found_(std::move(why_none_found)) {}

  Result<std::optional<LogBatch>> Next() override {
    RETURN_IF_ERROR(problems_);
    if (!(*problems_)->empty()) return LogBatch{.problems = std::exchange(**problems_, {})};
    if (lines_ == nullptr) return std::nullopt;
    Result<std::optional<LogBatch>> batch = lines_->Next();
    if (!batch || !why_none_found_) return batch;
    if (*batch) {
      if (!(*batch)->records.empty()) why_none_found_.reset();
      return batch;
    }
    lines_.reset();
    RETURN_IF_ERROR(*why_none_found_);
    return LogBatch{.problems = {**why_none_found_}};
  }

 private:
  Result<Problems> problems_;  // Following a sweep can add more.
  LogStorePtr store_;
  std::unique_ptr<LogReader> lines_;
  std::optional<Result<std::string>> why_none_found_;
};

Result<LogQuestion> Resolve(Services& services, const Request& request) {
  Cluster& cluster = services.cluster;
  const Result<FoundRun> found = ReadRun(services.cluster, request, kKindsThatMakeRuns);
  // Only now that the cluster has answered is its time known.
  Result<LogFilter> filter = ParseLogFilter(request.arguments, cluster.Now());
  RETURN_IF_ERROR(filter);
  if (!found) {
    const Result<PastRun> past = FindPastRun(services, request, found.error());
    RETURN_IF_ERROR(past);
    return QuestionOfPastRun(services, request, *past, *std::move(filter));
  }
  const Run& run = *found->run;
  RETURN_IF_ERROR(CheckMayReadLogs(request.caller, request.visibility, run.system, run.ns));
  LogQuestion question{
      .run = found->run, .store = services.cluster.LogsOf(run.system), .visibility = request.visibility};
  question.is_about_client = filter->pod == kClient &&
                             (!run.FindTag("openrl.client_log_id").empty() ||
                              std::ranges::none_of(run.pods, [](const RunPod& p) { return p.pod->name == kClient; }));
  if (question.is_about_client) {
    filter->pod.clear();
    cluster.Fetch(kPods, Scope(), request.stop);
  } else if (found->pod != nullptr && filter->pod.empty() && !filter->rank) {
    filter->pod = found->pod->name.str();
  }
  if (auto kept = QuestionOfKeptLog(services, request, run, *filter)) return *std::move(kept);
  if (!question.is_about_client) question.remembered_pods = RememberedPods(services, *question.store, run);
  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  question.query = {question.is_about_client ? SelectorOfClient(run, snapshot)
                                             : SelectorOfPods(run, snapshot, *question.store, question.remembered_pods),
                    std::move(*filter), request.stop};
  // The run's own system has at least its namespace.
  if (const Visibility::Namespaces& logs = request.visibility.grants().logs; !logs.all)
    question.query.selector.readable = logs.some.at(run.system);
  question.gaps = cluster.Gaps(snapshot, kPods, question.is_about_client ? Scope() : Scope(run.ns));
  if (!question.is_about_client) {
    std::erase_if(question.gaps, [](const std::string& gap) { return gap.starts_with(kSelectionNote); });
  }
  question.why_no_lines = WhyNoLines(question);
  NoteUnknownNames(question);
  RETURN_IF_ERROR(CheckChoice(question));
  return question;
}

}  // namespace

Result<LogQuestion> ResolveLogQuestion(Services& services, const Request& request) {
  RETURN_IF_ERROR(CheckLogSubject(request.arguments));
  Result<LogQuestion> question = (request.arguments.Has("selector") ? QuestionOfSweep : Resolve)(services, request);
  if (question && !services.cluster.IsRecorded()) {
    question->query.clock = [&cluster = services.cluster] { return cluster.Now(); };
  }
  return question;
}

std::unique_ptr<LogReader> ReadLogLines(Services& services, const LogQuestion& question, const Arguments& arguments) {
  const bool follows = arguments.GetBoolean("follow") && !services.cluster.IsRecorded() && !question.is_past;
  const Problems problems = std::make_shared<std::vector<std::string>>(question.gaps);
  if (question.why_no_lines) {
    if (!*question.why_no_lines) return std::make_unique<QuestionReader>(Failure(question.why_no_lines->error()));
    problems->push_back(**question.why_no_lines);
    if (!follows) return std::make_unique<QuestionReader>(problems);
  }
  FollowSource follow;
  if (follows)
    follow = question.run == nullptr ? question.follow_sweep(problems) : FollowRun(services.cluster, question);
  const bool expects_lines = follows && (question.run == nullptr || !question.run->final);
  const std::optional<std::int64_t> tail = arguments.GetInteger(arguments.Has("tail") ? "tail" : "limit");
  return std::make_unique<QuestionReader>(
      problems, question.store,
      tail ? ReadLastLines(*question.store, question.query, static_cast<std::size_t>(*tail), follow)
           : question.store->Read(question.query, follow),
      tail == 0 || expects_lines ? std::nullopt : question.why_none_found);
}

}  // namespace runlens
