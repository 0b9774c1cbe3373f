#include <algorithm>
#include <utility>

#include "base/io/files.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/nodes/check_junit.h"
#include "cli/nodes/check_printer.h"
#include "cli/nodes/check_report.h"
#include "cli/replies.h"
#include "operations/services.h"

namespace runlens {
namespace {

constexpr std::string_view kDefaultTimeout = "15m";

Result<void> ReadRules(const Arguments& arguments, std::string_view flag, std::vector<LabelRule>& rules) {
  for (const std::string_view text : arguments.GetAll(flag)) {
    // Without filters all nodes are checked, so that hides no failure.
    if (text == kNoWords && flag == "filter") continue;
    if (text == kNoWords || text.empty()) return Fail(Code::kInvalid, "--{} is empty: expected LABEL=REGEX", flag);
    Result<LabelRule> rule = LabelRule::Parse(text);
    if (!rule) return Wrap(rule.error(), "--{} \"{}\"", flag, text);
    rules.push_back(*std::move(rule));
  }
  return {};
}

Result<void> ReadMinimum(const Arguments& arguments, std::string_view flag, std::int64_t& minimum) {
  if (!arguments.Has(flag)) return {};
  minimum = arguments.GetInteger(flag).value_or(-1);
  if (minimum >= 0) return {};
  return Fail(Code::kInvalid, "--{} \"{}\": expected a whole number, 0 or more", flag, arguments.Get(flag));
}

Result<CheckCriteria> ReadCriteria(const Arguments& arguments) {
  CheckCriteria criteria{.ready = arguments.GetBoolean("ready")};
  RETURN_IF_ERROR(ReadRules(arguments, "check", criteria.checks));
  RETURN_IF_ERROR(ReadRules(arguments, "filter", criteria.filters));
  RETURN_IF_ERROR(ReadRules(arguments, "fail-on", criteria.fail_on));
  RETURN_IF_ERROR(ReadMinimum(arguments, "min-gpus", criteria.min_gpus));
  RETURN_IF_ERROR(ReadMinimum(arguments, "min-nodes", criteria.min_nodes));
  // An unset variable in a pipeline must not turn into a gate that always opens.
  if (criteria.checks.empty() && !criteria.ready && criteria.min_gpus == 0 && criteria.min_nodes == 0) {
    return Fail(Code::kInvalid, "nothing to check; give --check LABEL=REGEX, --ready, --min-gpus or --min-nodes");
  }
  return criteria;
}

Result<void> PrintReport(const CheckReport& report, const Cluster& cluster, CheckPrinter& printer,
                         Invocation& invocation) {
  if (!report.is_stale) {
    for (const std::string& error : report.errors) Warn(error);
  }
  if (!IsDocumentFormat(invocation.format())) {
    printer.PrintEnd(report);
    return {};
  }
  const Reply document = StreamOf(CheckAsJson(report, cluster.Now()));
  RETURN_IF_ERROR(PrintDocument(*document, "nodes", invocation.format(), invocation.out()));
  return {};
}

Result<CheckReport> AwaitAndPrint(const CheckCriteria& criteria, Duration timeout, Invocation& invocation) {
  const Result<Services*> services = invocation.services();
  RETURN_IF_ERROR(services);
  Cluster& cluster = (*services)->cluster;
  CheckPrinter printer(cluster, invocation.format() == "wide", invocation.out());
  const bool is_for_people = !IsDocumentFormat(invocation.format());
  // A failed write is remembered, and reported by the last flush.
  const auto flush = [&] { std::ignore = invocation.out().Flush(); };
  const CheckObserver observer{
      .on_start =
          [&](const NodeCheck& check) {
            if (is_for_people) printer.PrintStart(check, timeout);
            flush();
          },
      .on_change =
          [&](const NodeCheck& check, std::span<const CheckedNode* const> changed) {
            if (is_for_people) printer.PrintChanges(check, changed);
            flush();
          },
      .on_outage =
          [](std::string_view why) {
            why.empty() ? Notice("up to date again") : Warn(fmt::format("{}; trying until the timeout", why));
          },
  };
  Result<CheckReport> report = AwaitNodes(cluster, criteria, timeout, observer, invocation.CatchSignals());
  if (report) RETURN_IF_ERROR(PrintReport(*report, cluster, printer, invocation));
  return report;
}

std::vector<ClusterCheck> CheckAll(const CheckCriteria& criteria, Duration timeout, Invocation& invocation) {
  if (const Result<Fleet*> fleet = invocation.fleet(); !fleet || !(*fleet)->has_several())
    return {{"", AwaitAndPrint(criteria, timeout, invocation)}};
  Result<std::vector<ClusterCheck>> checks = CheckClusters(criteria, timeout, invocation);
  if (!checks) return {{"", Failure(checks.error())}};
  return *std::move(checks);
}

Result<ExitCode> Check(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const Result<CheckCriteria> criteria = ReadCriteria(arguments);
  RETURN_IF_ERROR(criteria);
  const Result<Duration> timeout = ParseDuration(arguments.Has("timeout") ? arguments.Get("timeout") : kDefaultTimeout);
  if (!timeout) return Wrap(timeout.error(), "--timeout");

  // Opened first, so that a bad path does not show only after the wait.
  const std::string path(arguments.Get("junit"));
  const auto cannot_write = [&](const Error& error) {
    return Fail(Code::kInvalid, "write {}: {}", path, error.message);
  };
  const Result<std::unique_ptr<FileWriter>> junit = path.empty() ? nullptr : FileWriter::Create(path);
  if (!junit) return cannot_write(junit.error());

  const std::vector<ClusterCheck> checks = CheckAll(*criteria, *timeout, invocation);
  if (FileWriter* file = junit->get()) {
    const Result<void> written = file->Write(CheckAsJunit(checks)).and_then([&] { return file->Commit(); });
    if (!written) return cannot_write(written.error());
  }
  if (checks.front().cluster.empty()) RETURN_IF_ERROR(checks.front().report);
  const auto has_failed = [](const ClusterCheck& check) { return check.report && !HasPassed(check); };
  if (std::ranges::any_of(checks, has_failed)) return ExitCode::kFailed;
  return std::ranges::all_of(checks, HasPassed) ? ExitCode::kAnswered : ExitCode::kNoAnswer;
}

}  // namespace

const Command& CheckCommand() {
  using Takes = Option::Takes;
  static const Command kCommand{
      .name = "check",
      .help = "Wait until the nodes' labels match, as a gate for CI. Exits 0 once all pass, and otherwise 1.",
      .options =
          {
              {"check", "--check", "LABEL=REGEX",
               "Each node must have this label, and the regex must match at the start of its value.", Takes::kSeveral},
              {"filter", "--filter", "LABEL=REGEX",
               "Check only the nodes whose labels match these when the command starts.", Takes::kSeveral},
              {"fail-on", "--fail-on", "LABEL=REGEX", "Fail at once when a node matches one of these.",
               Takes::kSeveral},
              {"ready", "--ready", "", "Each node must be Ready.", Takes::kNothing},
              {"min-gpus", "--min-gpus", "N", "Each node must have this many allocatable GPUs."},
              {"min-nodes", "--min-nodes", "N", "Fail at once if fewer nodes pass the filters."},
              {"timeout", "--timeout", "DURATION", "How long to wait. The default is 15m, and 0 checks once."},
              {"junit", "--junit", "FILE", "Also write the result as JUnit XML, with a test for each node."},
          },
      .formats = {"table", "wide", "json", "yaml"},
      .works_remotely = false,
      .run = Check,
  };
  return kCommand;
}

}  // namespace runlens
