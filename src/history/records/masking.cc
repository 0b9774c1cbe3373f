#include "history/records/masking.h"

#include <vector>

#include "base/json/json.h"
#include "base/secrets/secrets.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

void MaskStored(std::string& text) {
  if (!text.empty()) text = MaskSecrets(text);
}

void MaskStored(Phrase& phrase) {
  phrase = phrase.Map([](const Phrase::Span& span) {
    const bool is_free_text = span.is_plain() || span.As<LogQuote>() != nullptr;
    return is_free_text ? std::optional(Phrase(MaskSecrets(span.text), span.meaning)) : std::nullopt;
  });
}

}  // namespace

void MaskRecord(RunRecord& record) {
  MaskStored(record.head.status.reason);
  // Only OpenRL's records hold words that a user chose freely.
  if (std::optional<OpenRlSettings>& openrl = record.head.facts.openrl) {
    MaskStored(record.head.facts.title);
    for (Text* text : {&openrl->display_name, &openrl->base_model, &openrl->recipe_name, &openrl->recipe,
                       &openrl->weight_sync, &openrl->trainer_backend})
      *text = MaskSecrets(*text);
  }
  for (PodRecord& pod : record.pods) MaskStored(pod.problem);
  for (Moment& moment : record.moments) MaskStored(moment.detail);
  if (!record.failure) return;
  Verdict& verdict = record.failure->verdict;
  MaskStored(verdict.reason);
  MaskStored(verdict.summary);
  for (Evidence& evidence : verdict.evidence) MaskStored(evidence.text);
  for (Step& step : verdict.next_steps) MaskStored(step.text);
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
