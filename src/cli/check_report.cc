#include "cli/check_report.h"

#include "base/safe_text.h"
#include "operations/reply.h"

namespace runlens {
namespace {

double Seconds(Duration duration) {
  return static_cast<double>(std::chrono::round<std::chrono::milliseconds>(duration).count()) / 1000;
}

std::string XmlText(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    const bool is_markup = c == '&' || c == '<' || c == '>' || c == '"';
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

class JunitSuite {
 public:
  // `element` is "failure" or "error", and counts only if there is a `message`.
  void Add(std::string_view name, std::string_view element, std::string_view message) {
    ++tests_;
    cases_ += fmt::format(R"(    <testcase classname="runlens.check" name="{}")", XmlText(name));
    if (message.empty()) {
      cases_ += "/>\n";
      return;
    }
    ++(element == "error" ? errors_ : failures_);
    cases_ += fmt::format("><{0} message=\"{1}\">{1}</{0}></testcase>\n", element, XmlText(message));
  }

  std::string Document(Duration took) const {
    const std::string counts = fmt::format(R"(name="runlens check" tests="{}" failures="{}" errors="{}" time="{}")",
                                           tests_, failures_, errors_, Seconds(took));
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  </testsuite>\n"
        "</testsuites>\n",
        counts, cases_);
  }

 private:
  std::string cases_;
  int tests_ = 0;
  int failures_ = 0;
  int errors_ = 0;
};

}  // namespace

std::string_view OutcomeName(CheckReport::Outcome outcome) {
  constexpr std::string_view kNames[] = {"passed", "failed", "timed_out", "interrupted"};
  return kNames[static_cast<std::size_t>(outcome)];
}

std::string CheckAsJson(const CheckReport& report, Time now) {
  const NodeCheck& check = report.check;
  JsonWriter json;
  BeginAnswer(json, now, report.errors);
  json.Field("passed", report.outcome == CheckReport::Outcome::kPassed).Field("verdict", OutcomeName(report.outcome));
  json.Field("summary", report.summary).Field("stale", report.is_stale).Field("waited_seconds", Seconds(report.waited));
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

std::string CheckAsJunit(const Result<CheckReport>& report) {
  JunitSuite suite;
  if (!report) {
    suite.Add("verdict", "error", report.error().message);
    return suite.Document({});
  }
  const NodeCheck& check = report->check;
  for (const CheckedNode& node : check.nodes()) suite.Add(node.name, "failure", check.DescribeFailure(node));
  if (report->outcome != CheckReport::Outcome::kPassed && check.CountPassing() == std::ssize(check.nodes())) {
    suite.Add("verdict", "failure", report->summary);
  }
  return suite.Document(report->waited);
}

}  // namespace runlens
