#include "cli/nodes/check_junit.h"

#include <algorithm>

#include "base/text/safe_text.h"
#include "cli/nodes/check_report.h"

namespace runlens {
namespace {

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
                                           tests_, failures_, errors_, RoundedSeconds(took));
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

std::string CheckAsJunit(const std::vector<ClusterCheck>& checks) {
  JunitSuite suite;
  Duration waited{};
  for (const auto& [cluster, report] : checks) {
    const std::string prefix = cluster.empty() ? "" : cluster + ": ";
    if (!report) {
      suite.Add(prefix + "verdict", "error", report.error().message);
      continue;
    }
    const NodeCheck& check = report->check;
    for (const CheckedNode& node : check.nodes())
      suite.Add(fmt::format("{}{}", prefix, node.name), "failure", check.DescribeFailure(node));
    if (report->outcome != CheckReport::Outcome::kPassed && check.CountPassing() == std::ssize(check.nodes())) {
      suite.Add(prefix + "verdict", "failure", report->summary);
    }
    waited = std::max(waited, report->waited);
  }
  return suite.Document(waited);
}

}  // namespace runlens
