#include "history/masking.h"

#include <utility>
#include <vector>

#include "base/json.h"
#include "base/secrets.h"
#include "base/strings.h"

namespace runlens {
namespace {

void MaskStored(std::string& text) {
  if (!text.empty()) text = MaskSecrets(text);
}

void MaskStored(Phrase& phrase) {
  Phrase masked;
  for (Phrase::Span span : phrase.spans()) {
    if (!span.reference || span.reference->kind == "Log") MaskStored(span.text);
    masked += span.reference ? Phrase(span.text, *span.reference) : span.text;
  }
  phrase = std::move(masked);
}

Json WithStringsMasked(const Json& json) {
  if (json.is_string()) return Json(MaskSecrets(json.string()));
  if (!json.is_object()) return json;
  Json::Object members;
  for (const auto& [key, value] : json.members()) members.emplace_back(key, WithStringsMasked(value));
  return Json(std::move(members));
}

}  // namespace

void MaskRecord(RunRecord& record) {
  if (std::exchange(record.is_masked, true)) return;
  MaskStored(record.head.standing.reason);
  // Only OpenRL's rows hold words that a user chose freely.
  if (record.is_of_openrl() && record.has_head)
    record.head.row = WithStringsMasked(Json::Parse(record.head.row).value_or(Json())).Dump();
  for (PodRecord& pod : record.pods) MaskStored(pod.problem);
  for (Moment& moment : record.moments) MaskStored(moment.detail);
  if (!record.failure) return;
  Verdict& verdict = record.failure->verdict;
  MaskStored(verdict.reason);
  MaskStored(verdict.summary);
  for (Evidence& evidence : verdict.evidence) MaskStored(evidence.text);
  for (Phrase& step : verdict.next_steps) MaskStored(step);
  for (std::string& error : verdict.errors) MaskStored(error);
}

std::string MaskKeptLog(std::string_view log) {
  const std::vector<std::string_view> lines = Split(log, '\n');
  std::vector<std::string> messages;
  messages.reserve(lines.size());
  for (const std::string_view line : lines) messages.emplace_back(After(line, " "));
  MaskSecretsInLines(messages);
  std::string masked;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!lines[i].empty()) masked += fmt::format("{} {}\n", Before(lines[i], " "), messages[i]);
  }
  return masked;
}

}  // namespace runlens
