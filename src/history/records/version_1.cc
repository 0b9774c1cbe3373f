#include "history/records/version_1.h"
#include <algorithm>
#include <string>
#include <utility>
#include "base/text/strings.h"
#include "history/records/masking.h"
#include "history/records/record_json.h"

namespace runlens {

namespace {

std::vector<Text> TextsOf(const Json& array) {
  std::vector<Text> texts;
  for (const Json& item : array.items()) texts.emplace_back(item.string());
  return texts;
}

OpenRlSettings SettingsInRow(const Json& row) {
  const Json& settings = row["settings"];
  const auto text = [](const Json& json) { return Text(json.string()); };
  return {text(row["display_name"]),
          text(row["model"]),
          text(row["recipe_name"]),
          text(row["client_status"]),
          TextsOf(row["session_ids"]),
          row["session_live"].boolean(),
          text(row["fine_tuning_type"]),
          text(settings["openrl.weight_sync"]),
          text(settings["openrl.trainer_backend"]),
          text(settings["openrl.recipe"]),
          settings["openrl.exclusive"].boolean(),
          settings["openrl.sampler_replicas"].integer(),
          settings["openrl.trainer_gpus"].integer(),
          settings["openrl.trainer_cp"].integer()};
}

void ReadRow(const Json& row, RunFacts& facts) {
  const Json& pods = row["pod_counts"];
  facts = {row["name"].string(),          row["gpus"]["requested"].integer(),
           row["gpus"]["held"].integer(), pods["wanted"].integer(),
           pods["running"].integer(),     pods["total"].integer(),
           pods["restarts"].integer(),    facts.workloads};
  for (const Text& name : TextsOf(row["workloads"])) {
    if (std::ranges::count(facts.workloads, name) == 0) facts.workers.push_back(name);
  }
  for (const auto& [name, gpus] : row["gpus"]["devices"].members()) facts.shared_gpus.push_back({name, gpus.integer()});
  facts.runtime = row["runtime"].string();
  facts.shares_runtime = row["shared_runtime"].boolean();
  if (row["model"].is_null()) return;
  facts.openrl = SettingsInRow(row);
  if (!row["created_at"].is_null()) facts.exact_created_at = row["created_at"].number();
  if (!row["completed_at"].is_null()) facts.exact_completed_at = row["completed_at"].number();
}

// Quotes and restricted words were stored as references of made-up kinds.
Phrase WithMeanings(const Phrase& phrase) {
  constexpr std::string_view kTopics[] = {"About nodes", "About quota", "About runs"};
  return phrase.Map([&](const Phrase::Span& span) -> std::optional<Phrase> {
    const auto* of = span.As<Reference>();
    if (of == nullptr) return std::nullopt;
    if (of->kind == "Log") return Phrase(span.text, LogQuote{of->ns, of->name});
    const auto* topic = std::ranges::find(kTopics, of->kind.view());
    if (topic == std::end(kTopics)) return std::nullopt;
    Restricted words{static_cast<Restricted::Topic>(topic - std::begin(kTopics)), {}, of->name.str()};
    for (const std::string_view ns : Split(of->ns, ',')) words.namespaces.emplace_back(ns);
    return Phrase(span.text, std::move(words));
  });
}

// Gives the first `words` in `phrase` a meaning.
void MarkWords(Phrase& phrase, const std::string& words, const Phrase::Meaning& meaning) {
  bool is_done = words.empty();
  phrase = phrase.Map([&](const Phrase::Span& span) -> std::optional<Phrase> {
    if (!span.is_plain() || !Contains(span.text, words) || std::exchange(is_done, true)) return std::nullopt;
    return Say("{}{}{}", Before(span.text, words), Phrase(words, meaning), After(span.text, words));
  });
}

Step StepOf(Phrase words) {
  const std::string text = words.ToString();
  const auto* program = std::ranges::find(kStepPrograms, Before(text, " "));
  if (program != std::end(kStepPrograms))
    return {static_cast<Step::Program>(program - std::begin(kStepPrograms)), words};
  if (text.ends_with(':')) return {words, Lasts::kUntilStored};
  if (!Contains(text, "Mend it in place with"))
    return {words, Contains(text, " in place") ? Lasts::kUntilDeleted : Lasts::kForEver};
  MarkWords(words, "Mend it in place", Temporary{Lasts::kUntilDeleted, "Submit it again"});
  return words;
}

void UpgradeFailure(const Json& stored, const RunRecord& record, FailureRecord& failure) {
  Verdict& verdict = failure.verdict;
  verdict.reason = WithMeanings(verdict.reason);
  verdict.summary = WithMeanings(verdict.summary);
  MarkWords(verdict.summary, record.run_id, NameItself(record).spans().front().meaning);
  MarkWords(verdict.summary, "is failing", Temporary{Lasts::kUntilDeleted, "was failing when it was deleted"});
  if (const std::string summary = verdict.summary.ToString(); Contains(summary, " ago")) {
    const std::size_t ago = summary.find(" ago");
    const std::size_t start = summary.rfind(' ', ago - 1) + 1;
    MarkWords(verdict.summary, summary.substr(start, ago - start) + " ago",
              Age{IsSet(record.head.completed_at) ? record.head.completed_at : failure.at});
  }
  for (Evidence& evidence : verdict.evidence) {
    const std::string& label = evidence.label;
    evidence.text = WithMeanings(evidence.text);
    if (label == "Culprit") evidence.role = Evidence::kCulprit;
    if (label == "Its queues" || label == "In its way now" || label == "Also short")
      evidence.role = Evidence::kOwnNamespace;
    if (label != "Meanwhile") continue;
    evidence.role = Evidence::kMeanwhile;
    const std::string reason = verdict.reason.ToString();
    MarkWords(verdict.reason, reason.substr(std::min(reason.rfind("; "), reason.size())),
              Temporary{Lasts::kUntilPodsGo});
  }
  for (const Json& step : stored["next_steps"].items())
    verdict.next_steps.push_back(StepOf(WithMeanings(DecodePhrase(step))));
}

}  // namespace

void UpgradeFromVersion1(const Json& stored, RunRecord& record) {
  const Json row = Json::Parse(stored["head"]["row"].string()).value_or(Json());
  ReadRow(row, record.head.facts);
  record.kind = row["kind"].string();
  record.cluster_uid = record.uid.starts_with(record.run_id) ? record.run_id : std::string(Before(record.uid, "@"));
  record.head.status.reason = WithMeanings(record.head.status.reason);
  for (Moment& moment : record.moments) {
    moment.is_queue_eviction =
        moment.event == "evicted" && !moment.detail.starts_with("pod ") && !moment.detail.starts_with("Deactivated");
  }
  if (record.failure) UpgradeFailure(stored["failure"], record, *record.failure);
  MaskRecord(record);
}

}  // namespace runlens
