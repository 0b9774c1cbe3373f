#include "logs/cursor.h"

#include "base/text/strings.h"
#include "logs/position.h"

namespace runlens {
namespace {

constexpr std::uint64_t kVersion = 1;

std::uint64_t Fingerprint(std::string_view subject, const LogFilter& filter) {
  PositionWriter question;
  question.Add(subject).Add(filter.pod).Add(filter.container).Add(filter.text).Add(filter.previous ? 1U : 0U);
  question.Add(filter.rank ? std::to_string(*filter.rank) : "");
  for (const Severity severity : filter.severities) question.Add(SeverityName(severity));
  return StableHash(question.Take());
}

}  // namespace

std::string LogCursor::Encode(std::string_view subject, const LogFilter& filter) const {
  const std::string fields =
      PositionWriter().Add(Fingerprint(subject, filter)).Add(since).Add(until).Add(position).Take();
  return EncodeBase64Url(PositionWriter().Add(kVersion).Add(StableHash(fields)).Add(fields).Take());
}

Result<LogCursor> LogCursor::Decode(std::string_view text, std::string_view subject, const LogFilter& filter) {
  const std::string bytes = DecodeBase64(text).value_or("");
  PositionReader envelope(bytes);
  const std::uint64_t version = envelope.ReadNumber();
  const std::uint64_t checksum = envelope.ReadNumber();
  const std::string fields = envelope.ReadText();
  if (!envelope.Finish() || version != kVersion || checksum != StableHash(fields)) return BadCursor();

  PositionReader reader(fields);
  if (reader.ReadNumber() != Fingerprint(subject, filter)) {
    return Fail(Code::kInvalid, "cursor belongs to another run, log store or set of filters; start again without it");
  }
  LogCursor cursor{.since = reader.ReadTime(), .until = reader.ReadTime(), .position = reader.ReadText()};
  RETURN_IF_ERROR(reader.Finish());
  return cursor;
}

}  // namespace runlens
