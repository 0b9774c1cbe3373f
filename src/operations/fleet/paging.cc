#include "operations/fleet/paging.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

// Neither is in a cluster's own cursor.
constexpr char kBetweenCursors = '.';
constexpr std::string_view kAtItsEnd = "~";

Failure RefuseCursor() { return Fail(Code::kInvalid, "cursor is not one that this route gave out for these clusters"); }

// How many rows of each answer are among the first `count`.
std::vector<std::size_t> SharesOfFirst(std::size_t count, const std::vector<Answer>& answers, const RowOrder& order) {
  std::vector<std::size_t> shares(answers.size());
  ForEachRowInOrder(answers, order, [&](std::size_t index, const Json& /*row*/) {
    if (count == 0) return false;
    ++shares[index];
    --count;
    return true;
  });
  return shares;
}

// Only a cluster can make the cursor of a shorter page, so it is asked again for just its share.
void CutToShares(const FleetQuestion& question, std::string_view rows_key, const std::vector<std::size_t>& shares,
                 std::vector<Answer>& answers) {
  std::vector<Answer> shorter;
  for (std::size_t index = 0; index < answers.size(); ++index) {
    const Answer& answer = answers[index];
    if (shares[index] == 0 || shares[index] == answer.rows.size()) continue;
    shorter.push_back({.services = answer.services,
                       .arguments = WithArgument(answer.arguments, "limit", std::to_string(shares[index])),
                       .twin = answer.twin});
  }
  AskClusters(question, rows_key, shorter);
  for (Answer& answer : shorter) *std::ranges::find(answers, answer.services, &Answer::services) = std::move(answer);
}

}  // namespace

std::size_t LimitOf(const Arguments& arguments) {
  return static_cast<std::size_t>(
      std::min<std::int64_t>(arguments.GetInteger("limit").value_or(kDefaultLimit), INT32_MAX));
}

Result<FleetPage> GatherPage(const FleetQuestion& question, const MergeRules& rules, const RowOrder& order,
                             bool may_lack) {
  const Arguments& arguments = question.request.arguments;
  std::vector<Answer> answers = PrepareAnswers(question);
  const std::vector<std::string_view> given = Split(arguments.Get("cursor"), kBetweenCursors);
  if (!given.empty() && given.size() != answers.size()) return RefuseCursor();
  std::vector<std::string> cursors(given.begin(), given.end());
  cursors.resize(answers.size());
  for (std::size_t index = 0; index < answers.size(); ++index) {
    Arguments& own = answers[index].arguments;
    // One that has no more rows is still asked for its totals and errors.
    own = cursors[index] == kAtItsEnd ? WithArgument(WithoutArgument(own, "cursor"), "limit", "1")
                                      : WithArgument(own, "cursor", cursors[index]);
  }
  RETURN_IF_ERROR(Gather(question, rules, answers, may_lack));
  for (std::size_t index = 0; index < answers.size(); ++index) {
    Answer& answer = answers[index];
    if (!answer.head && answer.head.error().code == Code::kInvalid && !cursors[index].empty()) return RefuseCursor();
    if (cursors[index] == kAtItsEnd) answer.rows.clear();
  }

  std::vector<std::size_t> shares(answers.size(), SIZE_MAX);
  if (const std::size_t limit = LimitOf(arguments); limit > 0) {
    shares = SharesOfFirst(limit, answers, order);
    CutToShares(question, rules.rows, shares, answers);
    RETURN_IF_ERROR(CheckAnyReplied(answers));
  }
  bool has_more = false;
  for (std::size_t index = 0; index < answers.size(); ++index) {
    Answer& answer = answers[index];
    if (!answer.counts() || cursors[index] == kAtItsEnd) continue;
    if (shares[index] == 0 && !answer.rows.empty()) {
      answer.rows.clear();
    } else {
      const std::string& next = (*answer.head)["next_cursor"].string();
      cursors[index] = next.empty() ? kAtItsEnd : next;
    }
    has_more |= cursors[index] != kAtItsEnd;
  }
  return FleetPage{std::move(answers), has_more ? Json(Join(cursors, {&kBetweenCursors, 1})) : Json()};
}

Result<FleetPage> GatherPageAtOffset(const FleetQuestion& question, const MergeRules& rules, const RowOrder& order) {
  const Arguments& arguments = question.request.arguments;
  const std::int64_t given = arguments.Has("cursor") ? arguments.GetInteger("cursor").value_or(-1)
                                                     : arguments.GetInteger("offset").value_or(0);
  if (given < 0) return RefuseCursor();
  const auto offset = static_cast<std::size_t>(std::min<std::int64_t>(given, INT32_MAX));
  const std::size_t end = offset + (LimitOf(arguments) == 0 ? INT32_MAX : LimitOf(arguments));
  std::vector<Answer> answers = PrepareAnswers(question);
  for (Answer& answer : answers) {
    answer.arguments = WithoutArgument(WithoutArgument(answer.arguments, "cursor"), "offset");
    answer.arguments = WithArgument(answer.arguments, "limit", std::to_string(end));
  }
  RETURN_IF_ERROR(Gather(question, rules, answers));

  const std::vector<std::size_t> skipped = SharesOfFirst(offset, answers, order);
  const std::vector<std::size_t> shares = SharesOfFirst(end, answers, order);
  std::size_t total = 0;
  for (std::size_t index = 0; index < answers.size(); ++index) {
    Answer& answer = answers[index];
    if (answer.counts()) total += static_cast<std::size_t>((*answer.head)["total"].integer());
    answer.rows.resize(shares[index]);
    answer.rows.erase(answer.rows.begin(), answer.rows.begin() + static_cast<std::ptrdiff_t>(skipped[index]));
  }
  return FleetPage{std::move(answers), end < total ? Json(std::to_string(end)) : Json()};
}

}  // namespace runlens
