#include "diagnose/logs/log_evidence.h"
#include <fmt/core.h>
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"
#include "diagnose/words.h"

namespace runlens {

LogFinding ReadFailureIn(std::string_view message) {
  const PrintedLine whole{{}, std::string(message)};
  return ReadFailure({&whole, 1});
}

std::string CiteStatus(std::string_view message) {
  const std::string_view opening = Before(message, "\n");
  const LogFinding finding = opening == Trim(message) ? LogFinding() : ReadFailureIn(message);
  if (!finding.is_fatal || Contains(opening, finding.line)) return Cite(message);
  return Cite(fmt::format("{} ... {}", CutAtCharacter(opening, 100), finding.line));
}

void QuoteFinding(const LogFinding& finding, const LogQuote& source, std::string label,
                  std::vector<Evidence>& evidence) {
  if (finding.line.empty()) return;
  evidence.push_back({Evidence::kLog,
                      finding.is_only_last_line ? "Its last line" : std::move(label),
                      {finding.line, source},
                      finding.is_only_last_line ? Evidence::kLastLine : Evidence::kError});
  for (const std::string& line : finding.sequel) evidence.push_back({Evidence::kLog, "", {line, source}});
  for (const std::string& line : finding.lead_up)
    evidence.push_back({Evidence::kLog, &line == finding.lead_up.data() ? "After" : "", {line, source}});
}

}  // namespace runlens
