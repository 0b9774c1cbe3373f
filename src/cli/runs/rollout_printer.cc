#include "cli/runs/rollout_printer.h"

#include <utility>

#include "base/json/json_writer.h"
#include "base/notice.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "cli/runs/watch_plan.h"

namespace runlens {
namespace {

Colour ColourOf(Conclusion::Outcome outcome) {
  if (outcome == Conclusion::Outcome::kSucceeded) return Colour::kGreen;
  const bool has_failed = outcome == Conclusion::Outcome::kFailed || outcome == Conclusion::Outcome::kReverted;
  return has_failed ? Colour::kRed : Colour::kYellow;
}

JsonWriter BeginEvent(std::string_view type, std::string_view cluster, const Rollout& rollout, Time at) {
  JsonWriter json;
  json.BeginObject().Field("time", FormatIso8601(at, 3)).Field("type", type).FieldOrNull("run_id", rollout.run_id);
  if (!cluster.empty()) json.Field("cluster", cluster);
  return json;
}

std::string JsonOf(JsonWriter json, const Rollout& rollout, const Conclusion& conclusion) {
  json.FieldOrNull("version", rollout.attempt.version)
      .Field("verdict", conclusion.word)
      .Field("exit_code", static_cast<int>(ExitCodeOf(conclusion.outcome)))
      .FieldOrNull("cause", CauseCode(conclusion.cause))
      .FieldOrNull("culprit", conclusion.culprit)
      .Field("message", conclusion.text)
      .ArrayField("changed", rollout.changes)
      .Key("revert");
  if (const std::optional<Revert>& revert = rollout.revert) {
    const Attempt& copy = revert->attempt;
    json.BeginObject()
        .FieldOrNull("restored", revert->restored)
        .Field("as", copy.version)
        .Field("worked", copy.is_over() ? std::optional(copy.stage == Attempt::Stage::kSucceeded) : std::nullopt)
        .EndObject();
  } else {
    json.Null();
  }
  return json.EndObject().Take();
}

}  // namespace

RolloutPrinter::RolloutPrinter(Output& out, bool as_json) : out_(&out), as_json_(as_json) {
  if (!StderrIsTerminal()) return;
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    while (SleepFor(1s, stop)) {
      const std::scoped_lock lock(mutex_);
      ShowStatus();
    }
  });
}

RolloutPrinter::~RolloutPrinter() {
  ticker_ = {};
  ClearProgress();
}

Result<void> RolloutPrinter::Print(const Rollout& rollout, const RolloutEvent& event, Time at) {
  if (as_json_) {
    JsonWriter json = BeginEvent(event.type, cluster_, rollout, at);
    json.FieldOrNull("version", event.version).FieldOrNull("cause", CauseCode(event.cause));
    return Emit(json.Field("message", event.text).FieldOrNull("quote", event.quote).EndObject().Take(), false);
  }
  const bool is_bad = event.type == "trouble" || event.type == "failed";
  std::string lines = fmt::format("{}  {}", out_->Paint(FormatTimeOfDay(at), Colour::kDim),
                                  out_->Paint(Printable(event.text), is_bad ? Colour::kRed : Colour::kNone));
  if (!event.quote.empty()) lines += "\n          │ " + Printable(event.quote);
  return Emit(lines, false);
}

Result<void> RolloutPrinter::Print(const Rollout& rollout, const Conclusion& conclusion, Time at) {
  if (as_json_) return Emit(JsonOf(BeginEvent("verdict", cluster_, rollout, at), rollout, conclusion), true);
  const std::string_view gap = conclusion.word.size() < 8 ? "    " : "  ";
  const std::string word = out_->Paint(conclusion.word, ColourOf(conclusion.outcome));
  return Emit(fmt::format("{}{}{}", word, gap, Printable(conclusion.text)), true);
}

Result<void> RolloutPrinter::PrintMember(const Rollout& rollout, const Conclusion& conclusion, Time at) {
  if (as_json_) return Emit(JsonOf(BeginEvent("run_verdict", cluster_, rollout, at), rollout, conclusion), false);
  return Emit(fmt::format("{}  {} {}", out_->Paint(FormatTimeOfDay(at), Colour::kDim),
                          out_->Paint(fmt::format("{:<9}", ToLower(conclusion.word)), ColourOf(conclusion.outcome)),
                          Printable(conclusion.text)),
              false);
}

void RolloutPrinter::SetStatus(std::string status) {
  const std::scoped_lock lock(mutex_);
  status_ = std::move(status);
  ShowStatus();
}

Result<void> RolloutPrinter::Emit(const std::string& lines, bool is_last) {
  const std::scoped_lock lock(mutex_);
  if (is_last) status_.clear();
  ClearProgress();
  out_->Write(lines + "\n");
  return out_->Flush();
}

void RolloutPrinter::ShowStatus() {
  constexpr std::size_t kUsualWidth = 80;
  if (status_.empty()) return;
  // A line that wraps cannot be wiped out.
  const std::string line = fmt::format("{:>8}  {}", FormatAge(SystemNow() - began_at_), Printable(status_));
  ShowProgress(FitToWidth(line, out_->width().value_or(kUsualWidth) - 1));
}

}  // namespace runlens
