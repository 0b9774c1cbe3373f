#include "cli/past/past_notes.h"

#include "base/notice.h"
#include "base/text/safe_text.h"
#include "base/text/wording.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"

namespace runlens {

std::string InNamespaceOf(const Json& reply) {
  return reply["namespace"].is_string() ? " in namespace " + Printable(reply["namespace"].string()) : "";
}

Result<void> WarnOfErrorsAndGaps(const Json& reply, Output& out) {
  RETURN_IF_ERROR(WarnOfErrors(reply, out));
  const Json::Array& gaps = reply["gaps"].items();
  if (gaps.empty()) return {};
  std::int64_t seconds = 0;
  for (const Json& gap : gaps) seconds += gap["to"].integer() - gap["from"].integer();
  const std::string last = fmt::format("from {} to {}", PlainTime(gaps.back()["from"]), PlainTime(gaps.back()["to"]));
  const bool goes_on = gaps.back()["to"].integer() >= ToUnixSeconds(ObservedAt(reply)) &&
                       !reply["recorded_since"].is_null() &&
                       gaps.back()["from"].integer() >= reply["recorded_since"].integer();
  Warn(fmt::format("nothing was recording for {}, {}{}; runs that were created and deleted in that time are missing{}",
                   FormatAge(SecondsToDuration(seconds)),
                   gaps.size() == 1 ? "" : fmt::format("in {}, the last ", Count(std::ssize(gaps), "gap")), last,
                   goes_on ? ", and the others are as they last were" : ""));
  return {};
}

}  // namespace runlens
