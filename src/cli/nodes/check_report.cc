#include "cli/nodes/check_report.h"

#include "operations/reply.h"

namespace runlens {
namespace {

std::string_view OutcomeName(CheckReport::Outcome outcome) {
  constexpr std::string_view kNames[] = {"passed", "failed", "timed_out", "interrupted"};
  return kNames[static_cast<std::size_t>(outcome)];
}

}  // namespace

double RoundedSeconds(Duration duration) {
  return static_cast<double>(std::chrono::round<std::chrono::milliseconds>(duration).count()) / 1000;
}

std::string CheckAsJson(const CheckReport& report, Time now) {
  const NodeCheck& check = report.check;
  JsonWriter json;
  BeginAnswer(json, now, report.errors);
  json.Field("passed", report.outcome == CheckReport::Outcome::kPassed).Field("verdict", OutcomeName(report.outcome));
  json.Field("summary", report.summary)
      .Field("stale", report.is_stale)
      .Field("waited_seconds", RoundedSeconds(report.waited));
  json.Field("chosen", check.nodes().size()).Field("passing", check.CountPassing()).Key("nodes").BeginArray();
  for (const CheckedNode& node : check.nodes()) {
    json.BeginObject().Field("name", node.name).Field("passed", node.passed()).Field("present", node.is_present);
    json.FieldOrNull("reason", check.DescribeFailure(node)).Key("checks").BeginArray();
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      json.BeginObject().Field("check", check.names()[i]).Field("passed", node.results[i].passed);
      json.Field("actual", node.results[i].actual).EndObject();
    }
    json.EndArray().EndObject();
  }
  return json.EndArray().EndObject().Take();
}

}  // namespace runlens
