#include "cli/nodes/check_printer.h"

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

constexpr std::size_t kFewNodes = 32;  // Of more than these, only the failing ones are listed.

Cell ResultCell(const CheckOutcome& result, bool is_present) {
  if (result.passed) return {"ok", Colour::kGreen};
  if (!result.actual) return {is_present ? "(missing)" : "", Colour::kYellow};
  return {fmt::format("\"{}\"", *result.actual), Colour::kRed};
}

Cell VerdictCell(const CheckedNode& node) {
  if (node.passed()) return {"pass", Colour::kGreen};
  if (!node.is_present) return {"gone", Colour::kRed};
  return {node.final_result.empty() ? "fail" : "final: " + node.final_result, Colour::kRed};
}

void AddDetails(const Node* node, Row& row) {
  std::vector<std::string> conditions;
  std::vector<std::string> taints;
  std::vector<std::string> labels;
  if (node != nullptr) {
    for (const Condition& c : node->conditions) conditions.push_back(fmt::format("{}={}", c.type, c.status));
    for (const Taint& taint : node->taints) taints.push_back(taint.ToString());
    for (const auto& [key, value] : node->labels) labels.push_back(fmt::format("{}={}", key, value));
  }
  for (const auto* list : {&conditions, &taints, &labels}) row.emplace_back(Join(*list, ","));
}

}  // namespace

Row CheckPrinter::RowOf(const CheckedNode& node) const {
  Row row = {node.name.view(), VerdictCell(node)};
  for (const CheckOutcome& result : node.results) row.push_back(ResultCell(result, node.is_present));
  if (is_wide_) AddDetails(cluster_->TakeSnapshot().Find<Node>({}, node.name, node.system), row);
  return row;
}

void CheckPrinter::PrintTable(const NodeCheck& check, std::size_t most_rows) {
  std::vector<std::string_view> headings = {"NODE", "RESULT"};
  headings.insert(headings.end(), check.names().begin(), check.names().end());
  if (is_wide_) headings.insert(headings.end(), {"CONDITIONS", "TAINTS", "LABELS"});
  Table table(headings);
  std::size_t rows = 0;
  std::int64_t passing = 0;
  std::int64_t failing = 0;
  for (const CheckedNode& node : check.nodes()) {
    if (rows == most_rows || (node.passed() && check.nodes().size() > kFewNodes)) {
      ++(node.passed() ? passing : failing);
    } else {
      table.Add(RowOf(node));
      ++rows;
    }
  }
  if (rows == 0) return;
  table.Print(*out_);
  if (failing > 0) out_->Write(fmt::format("Not listed: {} more failing.\n", failing));
  if (passing > 0) out_->Write(fmt::format("Not listed: {}.\n", Count(passing, "passing node")));
}

void CheckPrinter::PrintStart(const NodeCheck& check, Duration timeout) {
  has_started_ = true;
  PrintTable(check, kFewNodes);
  out_->Write(fmt::format("\nWaiting up to {} for {} of {}.\n", FormatAge(timeout),
                          std::ssize(check.nodes()) - check.CountPassing(), Count(std::ssize(check.nodes()), "node")));
}

void CheckPrinter::PrintChanges(const NodeCheck& check, std::span<const CheckedNode* const> changed) {
  const std::string time = out_->Paint(FormatTimeOfDay(cluster_->Now()), Colour::kDim);
  std::int64_t passed = 0;
  for (const CheckedNode* node : changed) {
    if (node->passed() && check.nodes().size() > kFewNodes) {
      ++passed;
    } else {
      const std::string state = node->passed() ? "passes" : check.DescribeFailure(*node);
      out_->Write(fmt::format("{}  {}: {}\n", time, Printable(node->name), Printable(state)));
    }
  }
  if (passed > 0) {
    out_->Write(fmt::format("{}  {} of {} nodes pass\n", time, check.CountPassing(), check.nodes().size()));
  }
}

void CheckPrinter::PrintEnd(const CheckReport& report) {
  constexpr std::string_view kWords[] = {"PASSED", "FAILED", "TIMED OUT", "INTERRUPTED"};
  if (has_started_) out_->Write("\n");
  PrintTable(report.check, SIZE_MAX);
  const Colour colour = report.outcome == CheckReport::Outcome::kPassed ? Colour::kGreen : Colour::kRed;
  out_->Write(fmt::format("{}  {}{}.\n", out_->Paint(kWords[static_cast<std::size_t>(report.outcome)], colour),
                          has_started_ ? fmt::format("after {}, ", FormatAge(report.waited)) : "",
                          Printable(report.summary)));
}

}  // namespace runlens
