#include "rollout/submission.h"

#include <algorithm>
#include <vector>

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::string_view kIdCharacters = "0123456789abcdef-";
constexpr std::size_t kUuidLength = 36;

// With -detach the first; without it the second.
constexpr std::string_view kLeadIns[] = {"Evaluation ID", "Monitoring evaluation"};

std::string_view IdAfter(std::string_view line, std::string_view lead_in) {
  std::string_view rest = After(line, lead_in);
  rest.remove_prefix(std::min(rest.find_first_not_of(" :=\""), rest.size()));
  return rest.substr(0, rest.find_first_of(" \""));
}

}  // namespace

bool IsEvaluationId(std::string_view text) {
  return text.size() >= 2 && text.size() <= kUuidLength && !text.starts_with('-') &&
         text.find_first_not_of(kIdCharacters) == std::string_view::npos;
}

Result<std::string> EvaluationIdIn(std::string_view output) {
  if (Trim(output).empty()) {
    return Fail(Code::kInvalid, "standard input is empty: the nomad command before the pipe has probably failed");
  }
  std::vector<std::string> submitted;
  std::string monitored;
  for (const std::string_view raw : Split(output, '\n')) {
    const std::string line = Printable(raw);
    const std::string_view id = IdAfter(line, kLeadIns[0]);
    if (IsEvaluationId(id) && std::ranges::count(submitted, id) == 0) submitted.emplace_back(id);
    if (monitored.empty() && IsEvaluationId(IdAfter(line, kLeadIns[1]))) monitored = IdAfter(line, kLeadIns[1]);
  }
  if (submitted.size() > 1) {
    return Fail(Code::kInvalid, "standard input names {} evaluations; watch each on its own", submitted.size());
  }
  if (!submitted.empty()) return submitted.front();
  if (!monitored.empty()) return monitored;
  if (Contains(output, "Job registration successful") || Contains(output, "Dispatched Job ID")) {
    return Fail(Code::kInvalid,
                "Nomad registered a periodic or parameterized job, and nothing runs yet; pipe in the output of "
                "`nomad job periodic force -detach` or `nomad job dispatch -detach`");
  }
  const std::string first_line = MaskSecrets(Printable(Trim(Before(Trim(output), "\n"))));
  return Fail(Code::kInvalid, "standard input is not the output of `nomad job run -detach`: it begins \"{}\"",
              FitToWidth(first_line, 120));
}

}  // namespace runlens
