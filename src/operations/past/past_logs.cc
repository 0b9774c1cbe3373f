#include "operations/past/past_logs.h"

#include <algorithm>
#include <utility>

#include "history/identity/history_choice.h"
#include "history/store/reading.h"
#include "history/store/store.h"
#include "logs/containers/container_logs.h"
#include "logs/pod_names.h"
#include "operations/past/recorded_row.h"
#include "operations/services.h"

namespace runlens {
namespace {

// Pods go on printing through their grace period, and a store's clock can be ahead.
constexpr Duration kPrintingAfterDeletion = 1min;
constexpr std::string_view kForTheRest = "to read all logs of deleted pods, name a store with --log-store";

class KeptLog : public ContainerLogs {
 public:
  explicit KeptLog(std::string text) : text_(std::move(text)) {}

  std::string Name() const override { return "history"; }
  bool IsRecording() const override { return true; }
  Result<std::unique_ptr<ByteStream>> Open(const Pod& /*pod*/, std::string_view /*container*/,
                                           const ContainerLogRequest& request) const override {
    if (request.previous) return Fail(Code::kNotFound, "history keeps only the log of the instance that failed");
    return StreamOf(text_);
  }

 private:
  std::string text_;
};

bool OutlivesPods(const LogStorePtr& store) { return store != nullptr && store->OutlivesPods(); }

// The pod whose lines were kept, with that one container. Nothing if `filter` asks for another.
std::optional<RunPod> PodOfKeptLog(const RunRecord& record, const Run& run, const LogFilter& filter) {
  if (!record.failure) return std::nullopt;
  const FailureRecord& failure = *record.failure;
  const auto found = std::ranges::find_if(run.pods, [&](const RunPod& p) { return p.pod->name == failure.log_pod; });
  if (found == run.pods.end() || (!filter.pod.empty() && filter.pod != failure.log_pod) ||
      (filter.rank && filter.rank != found->rank) ||
      (!filter.container.empty() && filter.container != failure.log_container)) {
    return std::nullopt;
  }
  auto spec = std::make_shared<PodSpec>();
  spec->containers.push_back({.name = Text(failure.log_container)});
  auto pod = std::make_shared<Pod>(*found->pod);
  pod->spec = std::move(spec);
  return RunPod{.pod = std::move(pod), .role = found->role, .rank = found->rank};
}

Result<LogQuestion> AskOfKeptLog(Services& services, const RunRecord& record, LogQuestion question) {
  const std::optional<RunPod> member = PodOfKeptLog(record, *question.run, question.query.filter);
  std::string text;
  if (member) {
    const Result<HistoryAccess::Choice> history = services.history.Find(question.query.stop);
    RETURN_IF_ERROR(history);
    RETURN_IF_ERROR((*history)->store->Read([&](Database& database) {
      return LoadLog(database, record).map([&](std::string log) { text = std::move(log); });
    }));
    question.query.selector.pods = {*member};
  }
  question.store = StoreOfContainerLogs(std::make_unique<KeptLog>(std::move(text)));
  question.query.filter.previous = false;
  const std::string kept =
      record.failure && !record.failure->log_pod.empty()
          ? fmt::format("history has only the end of the log of {}/{}", record.failure->log_pod,
                        record.failure->log_container)
          : fmt::format("{} has no pods left, and history keeps log lines only of a failure", record.run_id);
  if (member) {
    question.gaps.push_back(fmt::format("{}; {}", kept, kForTheRest));
  } else {
    question.why_no_lines = Result<std::string>(Fail(Code::kUnavailable, "{}; {}", kept, kForTheRest));
  }
  return question;
}

LogQuestion QuestionAbout(const RunRecord& record, const Request& request, LogFilter filter) {
  LogQuestion question{.run = RunOfRecord(record), .visibility = request.visibility, .is_past = true};
  question.query = {SelectorOfRun(*question.run, {}), std::move(filter), request.stop};
  return question;
}

}  // namespace

Result<LogQuestion> QuestionOfPastRun(Services& services, const Request& request, const PastRun& past,
                                      LogFilter filter) {
  const RunRecord& record = past.record;
  RETURN_IF_ERROR(CheckMayReadLogs(request.caller, request.visibility, record.system, record.ns));
  if (past.hides_logs) {
    return Fail(Code::kForbidden,
                "{} was in an earlier namespace of that name; its logs take the right to pods/log in all namespaces",
                record.run_id);
  }
  if (filter.pod.empty() && !filter.rank) filter.pod = past.pod;
  LogQuestion question = QuestionAbout(record, request, std::move(filter));
  question.gaps = past.errors;
  question.store = services.cluster.LogsOf(record.system);
  const std::string& pod = question.query.filter.pod;
  const bool has_pod = pod.empty() ? !record.pods.empty() : std::ranges::count(record.pods, pod, &PodRecord::name) > 0;
  if (!OutlivesPods(question.store) || !has_pod) return AskOfKeptLog(services, record, std::move(question));
  question.query.filter.previous = false;
  if (record.is_deleted()) question.query.selector.not_after = record.deleted_at + kPrintingAfterDeletion;
  return question;
}

std::optional<Result<LogQuestion>> QuestionOfKeptLog(Services& services, const Request& request, const Run& run,
                                                     const LogFilter& filter) {
  const auto is_chosen = [&](const RunPod& member) {
    return (filter.pod.empty() || member.pod->name == filter.pod) && (!filter.rank || member.rank == filter.rank);
  };
  const bool wants_what_is_to_come = filter.pod.empty() && !run.final;
  if (OutlivesPods(services.cluster.LogsOf(run.system)) || wants_what_is_to_come ||
      std::ranges::any_of(run.pods, is_chosen))
    return std::nullopt;
  const std::optional<RunRecord> record = RecordedPastOf(services, run);
  if (!record) return std::nullopt;
  LogQuestion question = QuestionAbout(*record, request, filter);
  if (!PodOfKeptLog(*record, *question.run, filter)) return std::nullopt;
  return AskOfKeptLog(services, *record, std::move(question));
}

}  // namespace runlens
