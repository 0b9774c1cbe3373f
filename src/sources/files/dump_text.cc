#include "sources/files/dump_text.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/io/borrowed_stream.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::string_view kMarkerFence = "==== ";
constexpr std::string_view kStartMarker = "==== START logs for container ";
constexpr std::size_t kMaxMarkerBytes = 512;  // Kubernetes limits the three names to 379 bytes.
// A kubelet gives at most 10 MiB of a log, by default.
constexpr std::size_t kLookAheadBytes = std::size_t{16} << 20U;
constexpr std::size_t kMaxBytesSearchedInVain = std::size_t{256} << 20U;

struct StartLine {
  std::string log_name;
  std::string end_line;
};

// "==== START logs for container main of pod team/train-0 ===="
std::optional<StartLine> ParseStartLine(std::string_view text) {
  if (!text.starts_with(kStartMarker)) return std::nullopt;
  const std::string_view rest = Trim(Before(text.substr(0, kMaxMarkerBytes), "\n")).substr(kStartMarker.size() - 1);
  const std::vector<std::string_view> words = Split(Trim(rest), ' ');
  if (words.size() != 5 || words[1] != "of" || words[2] != "pod" || words[4] != "====") return std::nullopt;
  return StartLine{DumpedLogName(Before(words[3], "/"), After(words[3], "/"), words[0]),
                   fmt::format("==== END logs for container {} of pod {} ====", words[0], words[3])};
}

bool StartsWithLine(std::string_view text, std::string_view line) {
  return text.starts_with(line) && Trim(Before(text.substr(0, kMaxMarkerBytes), "\n")) == line;
}

// kubectl writes these lists, among others, before the logs of each namespace.
bool HasListsOfNamespace(std::string_view text) {
  return Contains(text, "EventList") && Contains(text, "ReplicationControllerList") && Contains(text, "PodList");
}

}  // namespace

std::string DumpedLogName(std::string_view ns, std::string_view pod, std::string_view container) {
  return fmt::format("{}/{}/{}", ns, pod, container);
}

Result<std::string_view> DumpText::Read() {
  constexpr std::size_t kPieceBytes = std::size_t{64} << 10U;
  if (has_part_ended_) return std::string_view();
  const std::string_view marker = end_line_.empty() ? kStartMarker : std::string_view(end_line_);
  const Result<std::string_view> ahead = Peek(kPieceBytes);
  RETURN_IF_ERROR(ahead);
  const std::size_t at = ahead->find(marker);
  // The end of a full piece can be the start of a marker.
  if (at == std::string_view::npos) return Take(ahead->size() - (ahead->size() == kPieceBytes ? marker.size() : 0));
  if (at > 0) return Take(at);
  const Result<bool> ends_part = end_line_.empty() ? IsAtStartOfLog() : IsAtEndOfLog();
  RETURN_IF_ERROR(ends_part);
  has_part_ended_ = *ends_part;
  return Take(has_part_ended_ ? 0 : marker.size());
}

Result<DumpText::Part> DumpText::NextPart() {
  RETURN_IF_ERROR(SkipRest(*this));
  if (!has_part_ended_) return Part::kEnd;
  has_part_ended_ = false;
  if (!end_line_.empty()) RETURN_IF_ERROR(TakeMarkerLine());
  end_line_.clear();
  const Result<std::string_view> ahead = Peek(kMaxMarkerBytes);
  RETURN_IF_ERROR(ahead);
  std::optional<StartLine> start = ParseStartLine(*ahead);
  if (!start) return ahead->empty() ? Part::kEnd : Part::kObjects;
  log_name_ = std::move(start->log_name);
  end_line_ = std::move(start->end_line);
  expected_.erase(log_name_);
  RETURN_IF_ERROR(TakeMarkerLine());
  return Part::kLog;
}

void DumpText::Expect(const std::vector<std::string>& log_names) {
  expected_ = {log_names.begin(), log_names.end()};
  last_expected_ = log_names.empty() ? "" : log_names.back();
  if (!end_line_.empty()) expected_.erase(log_name_);
}

Result<std::string_view> DumpText::Peek(std::size_t bytes) {
  while (buffer_.size() - position_ < bytes && !has_text_ended_) {
    if (position_ > buffer_.size() / 2) buffer_.erase(0, std::exchange(position_, 0));
    const Result<std::string_view> piece = text_->Read();
    RETURN_IF_ERROR(piece);
    buffer_ += *piece;
    has_text_ended_ = piece->empty();
  }
  return std::string_view(buffer_).substr(position_, bytes);
}

std::string_view DumpText::Take(std::size_t bytes) {
  const std::string_view taken = std::string_view(buffer_).substr(position_, bytes);
  position_ += taken.size();
  if (!taken.empty()) starts_line_ = taken.back() == '\n';
  return taken;
}

Result<void> DumpText::TakeMarkerLine() {
  const Result<std::string_view> ahead = Peek(kMaxMarkerBytes);
  RETURN_IF_ERROR(ahead);
  Take(std::min(Before(*ahead, "\n").size() + 1, ahead->size()));
  return {};
}

// A string of an object can hold a marker too, but never at the start of a line.
Result<bool> DumpText::IsAtStartOfLog() {
  if (!starts_line_) return false;
  return Peek(kMaxMarkerBytes).map([](std::string_view ahead) { return ParseStartLine(ahead).has_value(); });
}

// The END line need not start a line: a log can lack its last newline.
Result<bool> DumpText::IsAtEndOfLog() {
  Result<std::string_view> ahead = Peek(2 * kMaxMarkerBytes);
  RETURN_IF_ERROR(ahead);
  if (!StartsWithLine(*ahead, end_line_)) return false;
  const std::optional<StartLine> next = ParseStartLine(After(*ahead, "\n"));
  if ((next && expected_.contains(next->log_name)) || bytes_searched_in_vain_ > kMaxBytesSearchedInVain) return true;

  ahead = Peek(kLookAheadBytes);
  RETURN_IF_ERROR(ahead);
  bool is_before_next_log = true;
  for (std::size_t at = end_line_.size(); (at = ahead->find(kMarkerFence, at)) != std::string_view::npos; ++at) {
    if (StartsWithLine(ahead->substr(at), end_line_)) return false;
    if (ahead->substr(at).starts_with(kStartMarker) && std::exchange(is_before_next_log, false) &&
        HasListsOfNamespace(ahead->substr(0, at))) {
      return true;
    }
  }
  bytes_searched_in_vain_ += ahead->size();
  return true;
}

}  // namespace runlens
