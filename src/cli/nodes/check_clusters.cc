#include "cli/nodes/check_clusters.h"

#include <algorithm>
#include <utility>

#include "base/notice.h"
#include "base/parallel.h"
#include "base/text/safe_text.h"
#include "cli/invocation.h"
#include "cli/nodes/check_printer.h"
#include "cli/nodes/check_report.h"
#include "cli/replies.h"
#include "operations/fleet/json_edits.h"
#include "operations/reply.h"
#include "operations/services.h"

namespace runlens {
namespace {

// Changes of several clusters would run into each other, so only outages are told as they happen.
CheckObserver ObserverOfCluster(const std::string& name) {
  return {.on_start = [](const NodeCheck& /*check*/) {},
          .on_change = [](const NodeCheck& /*check*/, std::span<const CheckedNode* const> /*changed*/) {},
          .on_outage =
              [name](std::string_view why) {
                if (!why.empty()) Warn(fmt::format("cluster \"{}\": {}; trying until the timeout", name, why));
              }};
}

std::string ClusterChecksAsJson(const std::vector<ClusterCheck>& checks, const std::vector<std::string>& errors,
                                Time now) {
  JsonWriter json;
  BeginAnswer(json, now, errors);
  json.Field("passed", std::ranges::all_of(checks, HasPassed)).Key("clusters").BeginArray();
  for (const auto& [cluster, report] : checks) {
    const Json own = report ? Json::Parse(CheckAsJson(*report, now)).value_or(Json()) : With({}, "passed", Json(false));
    json.Value(With(own, "cluster", Json(cluster)));
  }
  return json.EndArray().EndObject().Take();
}

}  // namespace

bool HasPassed(const ClusterCheck& check) {
  return check.report && check.report->outcome == CheckReport::Outcome::kPassed;
}

Result<std::vector<ClusterCheck>> CheckClusters(const CheckCriteria& criteria, Duration timeout,
                                                Invocation& invocation) {
  const Result<Fleet*> fleet = invocation.fleet();
  RETURN_IF_ERROR(fleet);
  const std::stop_token stop = invocation.CatchSignals();
  (*fleet)->DropDuplicates(stop);
  const std::vector<Services*>& members = (*fleet)->members();
  std::vector<ClusterCheck> checks;
  checks.reserve(members.size());
  for (const Services* services : members) checks.push_back({services->name, Fail(Code::kCancelled, "cancelled")});
  ForEachInParallel(members.size(), members.size(), [&](std::size_t i) {
    checks[i].report = AwaitNodes(members[i]->cluster, criteria, timeout, ObserverOfCluster(members[i]->name), stop);
  });

  Output& out = invocation.out();
  const bool is_document = IsDocumentFormat(invocation.format());
  std::vector<std::string> errors;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const auto& [name, report] = checks[i];
    for (const std::string& error : report ? report->errors : std::vector{report.error().message})
      errors.push_back(fmt::format("cluster \"{}\": {}", name, error));
    if (is_document || !report) continue;
    out.Write(out.Paint("In " + Printable(name) + ":", Colour::kBold) + "\n");
    CheckPrinter(members[i]->cluster, invocation.format() == "wide", out).PrintEnd(*report);
  }
  if (is_document) {
    const Reply document = StreamOf(ClusterChecksAsJson(checks, errors, members.front()->cluster.Now()));
    RETURN_IF_ERROR(PrintDocument(*document, "clusters", invocation.format(), out));
  }
  RETURN_IF_ERROR(out.Flush());
  for (const std::string& error : errors) Warn(error);
  return checks;
}

}  // namespace runlens
