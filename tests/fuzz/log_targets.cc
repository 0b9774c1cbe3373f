// What containers print, and the cursors that callers hand back.
#include <algorithm>

#include "activity/pause.h"
#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"
#include "diagnose/logs/log_reading.h"
#include "fuzz/targets.h"
#include "logs/archives/tie_position.h"
#include "logs/containers/container_reader.h"
#include "logs/cursor.h"
#include "logs/position.h"

namespace runlens::fuzz {
namespace {

class OneLog : public ContainerLogs {
 public:
  explicit OneLog(std::string_view text) : text_(text) {}

  std::string Name() const override { return "fuzz"; }
  Result<std::unique_ptr<ByteStream>> Open(const Pod& /*pod*/, std::string_view /*container*/,
                                           const ContainerLogRequest& /*request*/) const override {
    return StreamOf(std::string(text_), SmallPieces(text_));
  }

 private:
  std::string_view text_;
};

bool IsHarmless(std::string_view message) {
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t' && c != '\n') || c == 0x7f; };
  return ValidUtf8(message) == message && std::ranges::none_of(message, is_control);
}

}  // namespace

void Cursors(std::string_view input) {
  const LogFilter filter;
  static_cast<void>(LogCursor::Decode(input, "run", filter));
  // The cursors of runs and nodes are base64 and a number.
  RequireSame(DecodeBase64(EncodeBase64Url(input)).value(), input);
  if (const auto number = ParseInteger(DecodeBase64(input).value_or(""))) {
    Require(ParseInteger(std::to_string(*number)) == number);
  }
  // A caller can work out the checksum, so what it guards can be anything too.
  const std::string empty = DecodeBase64(LogCursor().Encode("run", filter)).value();
  PositionReader envelope(empty);
  const std::uint64_t version = envelope.ReadNumber();
  envelope.ReadNumber();
  const std::uint64_t fingerprint = PositionReader(envelope.ReadText()).ReadNumber();
  const std::string fields = PositionWriter().Add(fingerprint).Take() + std::string(input);
  const std::string forged = EncodeBase64Url(PositionWriter().Add(version).Add(StableHash(fields)).Add(fields).Take());
  if (const Result<LogCursor> cursor = LogCursor::Decode(forged, "run", filter)) {
    Require(cursor->until + 72h > cursor->until && !LogCursor::Decode(forged, "another", filter));
    RequireSame(LogCursor::Decode(cursor->Encode("run", filter), "run", filter).value().position, cursor->position);
  }
  if (const Result<TiePosition> tie = TiePosition::Decode(input)) {
    RequireSame(TiePosition::Decode(tie->Encode()).value().Encode(), tie->Encode());
  }
}

void LogLines(std::string_view input) {
  const OneLog log(input);
  const PodContainer container{std::make_shared<const Pod>(), std::make_shared<const LogOrigin>()};
  ContainerReader reader(log);
  reader.Begin(container, {.runs = ContainerReader::Runs::kCurrent});
  std::vector<PrintedLine> printed;
  while (const std::optional<StampedLine> line = reader.NextLine().value()) {
    printed.push_back({line->time, std::string(line->text)});
    const std::optional<LogRecord> record = RecordOf(*line, container.origin, {});
    Require(!record || (IsHarmless(record->message) && IsHarmless(MaskSecrets(record->message))));
  }
  const LogFinding finding = ReadFailure(printed);
  RequireSame(Printable(finding.line), finding.line);
  Require(DisplayWidth(FitToWidth(finding.line, 20)) <= 20);
}

// A line's length says how long after the one before it was printed.
void LogProgress(std::string_view input) {
  std::vector<PrintedLine> lines;
  Time at = FromUnixSeconds(1'800'000'000);
  for (const std::string_view line : Split(input, '\n'))
    lines.push_back({at += std::chrono::seconds(line.size() % 64), std::string(line)});
  const Time now = at + 1s;
  const LogActivity activity = ReadActivity({lines, input.size() % 5 == 0, input.size() % 2 == 0 ? at : Time(), now});
  RequireSame(Printable(activity.last_news), activity.last_news);
  if (const std::optional<Progress>& progress = activity.progress) {
    Require(progress->step >= 0 && progress->step <= progress->total.value_or(progress->step));
    Require(progress->steps_per_second.value_or(1) > 0 && progress->last_step_at <= now);
    Require(!IsSet(progress->expected_end) || progress->total);
  }
  const LogActivity* const logs[] = {&activity};
  const std::optional<Pause> pause = MeasurePause(logs, Time(1s), now, {});
  Require(!pause || (pause->allowed >= 10min && pause->since <= now));
}

}  // namespace runlens::fuzz
