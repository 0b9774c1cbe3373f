#include "activity/counts.h"
#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include "activity/tokens.h"
#include "base/text/strings.h"

namespace runlens {

namespace {

using Tokens = std::span<const Token>;

// Below this, "2/3" is a script's stage and "12/31" a date.
constexpr std::int64_t kLeastTellingTotal = 32;
constexpr std::size_t kWordsThatQualify = 4;

const Token& TokenAt(Tokens tokens, std::size_t index) {
  static const Token kNothing{.type = Token::Type::kOtherNumber};
  return index < tokens.size() ? tokens[index] : kNothing;
}

bool IsPastTotal(const Token& number) { return number.total && number.value > static_cast<double>(*number.total); }

// "failed: 0", "timeout=30" and "test error: 0.1" report numbers, and no error.
Senses SensesOf(Tokens tokens, std::string_view text) {
  Senses all;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    Senses senses = tokens[i].senses;
    const Token& next = TokenAt(tokens, i + 1);
    const bool is_measure =
        next.type == Token::Type::kDecimal || next.word == "rate" ||
        (i + 1 < tokens.size() && !next.is_word() && tokens[i].word != "errno") ||
        (tokens[i].word == "failed" && TokenAt(tokens, i - 1).type == Token::Type::kInteger && !next.is_word());
    if (is_measure && !(tokens[i].word == "error" && Contains(text, "ERROR"))) senses.Remove(Senses::kError);
    all.Add(senses);
  }
  if (Contains(text, "GET /metrics")) all.Add(Senses::Of("heartbeat"));
  if (all.Has(Senses::kRetry) && all.Has(Senses::kWarning)) all.Add(Senses::Of("error"));
  if (all.Has(Senses::kMetric)) all.Remove(Senses::kError);
  return all;
}

// Whether the nearest words before `index` speak of an evaluation, a download or the like.
bool FollowsSideWork(Tokens tokens, std::size_t index) {
  for (std::size_t words = 0; index > 0 && words < kWordsThatQualify;) {
    const Token& token = tokens[--index];
    if (token.senses.Has(Senses::kSideWork)) return true;
    if (token.senses.Has(Senses::kMetric)) return false;
    if (token.senses.Has(Senses::kTraining)) return TokenAt(tokens, index - 1).senses.Has(Senses::kSideWork);
    words += token.is_word() ? 1 : 0;
  }
  return false;
}

// The place of the word that names the number at `index`. "Iter(train) [100/9000]" and "batch_idx=3" have it earlier.
std::size_t FindLabel(Tokens tokens, std::size_t index) {
  const Token& nearest = TokenAt(tokens, index - 1);
  const bool is_suffix = nearest.senses.Has(Senses::kTraining) || nearest.word == "idx" || nearest.word == "num" ||
                         nearest.word == "number" || nearest.word == "count";
  return is_suffix && TokenAt(tokens, index - 2).senses.Has(Senses::kStep | Senses::kEpoch) ? index - 2 : index - 1;
}

std::optional<Tally> ReadEpoch(const Token& number, const Token& label, Senses line) {
  if (label.word == "epochs") return std::nullopt;
  if (number.type == Token::Type::kDecimal) {
    if (!line.Has(Senses::kMetric)) return std::nullopt;
    return Tally{"parts", Tally::Of::kPartsOfEpochs, std::llround(number.value * kPartsInEpoch)};
  }
  return Tally{"epoch", Tally::Of::kEpochs, std::llround(number.value), number.total, Confidence::kFair};
}

Confidence ConfidenceIn(const Token& number, const Token& label, Senses line) {
  const bool has_metric = line.Has(Senses::kMetric);
  const bool has_total = number.total >= kLeastTellingTotal;
  if (label.senses.Has(Senses::kStep)) return has_metric || has_total ? Confidence::kHigh : Confidence::kFair;
  if (has_metric && number.total) return has_total ? Confidence::kHigh : Confidence::kLow;
  if (has_metric && number.opens) return Confidence::kFair;
  if (has_metric) return label.is_word() && !label.senses.Has(Senses::kMetric) ? Confidence::kLow : Confidence::kNone;
  return has_total && !line.Has(Senses::kSideWork) ? Confidence::kLow : Confidence::kNone;
}

std::optional<Tally> ReadTally(Tokens tokens, std::size_t index, Senses line) {
  const Token& number = tokens[index];
  const Token& next = TokenAt(tokens, index + 1);
  const std::size_t label_at = FindLabel(tokens, index);
  const Token& before = TokenAt(tokens, label_at);
  // "trained 1200 steps"
  const bool is_named_after = !before.senses.Has(Senses::kStep | Senses::kEpoch) && next.senses.Has(Senses::kStep) &&
                              next.word.ends_with('s') && TokenAt(tokens, index + 2).type != Token::Type::kInteger;
  const Token& label = is_named_after ? next : before;
  const bool is_named = before.senses.Has(Senses::kStep | Senses::kEpoch);
  if (before.senses.Has(Senses::kNoCount) && !(number.opens && number.total)) return std::nullopt;
  if (is_named && TokenAt(tokens, label_at - 1).senses.Has(Senses::kNoCount)) return std::nullopt;
  if (IsPastTotal(number) || FollowsSideWork(tokens, index)) return std::nullopt;
  if (label.senses.Has(Senses::kEpoch)) return ReadEpoch(number, label, line);
  const Confidence confidence = ConfidenceIn(number, label, line);
  if (number.type != Token::Type::kInteger || confidence == Confidence::kNone) return std::nullopt;
  if (!line.Has(Senses::kMetric) && (next.senses.Has(Senses::kSideWork) || line.Has(Senses::kError)))
    return std::nullopt;
  // The words around a small count tell one stage of a script from the next.
  const std::string key = number.total >= kLeastTellingTotal
                              ? fmt::format("{}/{}", label.senses.Has(Senses::kStep) ? label.word : "", *number.total)
                              : fmt::format("{} {} {}/{}", TokenAt(tokens, label_at - 1).word == "global", label.word,
                                            next.word, number.total.value_or(0));
  return Tally{key,          Tally::Of::kSteps, std::llround(number.value),
               number.total, confidence,        label.senses.Has(Senses::kStep) && !label.word.starts_with("batch")};
}

void ReadDeclaration(Tokens tokens, std::size_t index, Statement& statement) {
  const auto back = [&](std::size_t places) -> const Token& { return TokenAt(tokens, index - places); };
  if (back(0).type != Token::Type::kInteger || back(0).total || back(0).value < 1) return;
  const std::int64_t value = std::llround(back(0).value);
  if (back(3).word == "steps" && back(2).word == "per" && back(1).word == "epoch") statement.steps_per_epoch = value;
  const bool is_plural = back(1).senses.Has(Senses::kStep) && back(1).word.ends_with('s');
  if (is_plural && back(2).senses.Has(Senses::kBound) && !back(3).senses.Has(Senses::kSideWork))
    statement.total_steps = value;
}

// "Training: val_loss=0.3" is training, and "Loading training data" is not.
bool LabelsSideWork(Tokens label) {
  const auto telling = std::ranges::find_if(label, [](const Token& token) {
    return token.senses.Has(Senses::kSideWork | Senses::kTraining | Senses::kMetric);
  });
  return telling != label.end() && telling->senses.Has(Senses::kSideWork);
}

// "Training Epoch" is a bar over the steps of one.
bool LabelsEpochs(Tokens label) {
  const auto words = std::ranges::count_if(label, &Token::is_word);
  return std::ranges::any_of(
      label, [&](const Token& token) { return token.word == "epochs" || (token.word == "epoch" && words == 1); });
}

void ReadBar(const Frame& frame, Tokens label, Statement& statement) {
  const Bar& bar = *frame.bar;
  const bool counts_data = Contains(bar.rate, "B/s") || Contains(bar.rate, " examples") || Contains(bar.rate, "file");
  if (!bar.count || counts_data || bar.count > bar.total.value_or(INT64_MAX) || LabelsSideWork(label)) return;
  bool names_epoch = false;
  for (std::size_t i = 0; i < label.size(); ++i) {
    // The label ends in the bar's percentage, and YOLO's starts with the epoch.
    const bool is_epoch = TokenAt(label, i - 1).senses.Has(Senses::kEpoch) || (i == 0 && label[i].total);
    if (!is_epoch || label[i].type != Token::Type::kInteger || IsPastTotal(label[i]) ||
        (bar.total && i + 1 == label.size()))
      continue;
    statement.tallies.push_back(
        {"epoch", Tally::Of::kEpochs, std::llround(label[i].value), label[i].total, Confidence::kFair});
    names_epoch = true;
  }
  const bool is_named = statement.senses.Has(Senses::kStep | Senses::kEpoch | Senses::kTraining);
  if (!names_epoch && (Contains(Before(bar.rate, ","), "epoch") || LabelsEpochs(label))) {
    statement.tallies.push_back({"epochs done", Tally::Of::kEpochsDone, *bar.count, bar.total, Confidence::kFair});
    return;
  }
  for (const Token& token : Tokenize(After(bar.rate, ","))) statement.senses.Add(token.senses);
  const bool trains = is_named || names_epoch || statement.senses.Has(Senses::kMetric);
  // Hugging Face labels neither of its bars, and draws the evaluation's below the training's.
  if (frame.is_nested && !trains) return;
  statement.tallies.push_back({fmt::format("bar/{}", bar.total.value_or(0)), Tally::Of::kSteps, *bar.count, bar.total,
                               trains ? Confidence::kHigh : Confidence::kFair});
}

}  // namespace

Statement ReadStatement(const Frame& frame) {
  const std::vector<Token> tokens = Tokenize(frame.bar ? frame.bar->label : frame.text);
  Statement statement{.senses = SensesOf(tokens, frame.text)};
  for (const Token& token : tokens) {
    if (token.is_word()) statement.shape = (statement.shape * 31) + std::hash<std::string>()(token.word);
  }
  if (frame.bar) {
    ReadBar(frame, tokens, statement);
    return statement;
  }
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].type != Token::Type::kInteger && tokens[i].type != Token::Type::kDecimal) continue;
    ReadDeclaration(tokens, i, statement);
    std::optional<Tally> tally = ReadTally(tokens, i, statement.senses);
    if (tally && std::ranges::count(statement.tallies, tally->key, &Tally::key) == 0)
      statement.tallies.push_back(*std::move(tally));
  }
  return statement;
}

}  // namespace runlens
