#include "activity/frames.h"
#include <algorithm>
#include <map>
#include <utility>
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {

namespace {

constexpr std::size_t kLongestFrame = 2048;
constexpr std::size_t kMostFrames = 20'000;

// "02:04" or "1:02:04".
std::optional<Duration> ParseElapsed(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, ':');
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  std::int64_t seconds = 0;
  for (const std::string_view part : parts) {
    const std::optional<std::int64_t> number = ParseInteger(part);
    if (!number || *number < 0 || part.size() > 5) return std::nullopt;
    seconds = (seconds * 60) + *number;
  }
  return std::chrono::seconds(seconds);
}

std::optional<std::int64_t> ParseCount(std::string_view text) {
  const std::optional<std::int64_t> count = text.size() <= 12 ? ParseInteger(text) : std::nullopt;
  return count >= 0 ? count : std::nullopt;
}

// Shortens `text` to the bar, since another message can be glued to it.
std::optional<Bar> TakeBar(std::string_view& text) {
  for (std::size_t open = text.find(" ["); open != std::string_view::npos; open = text.find(" [", open + 1)) {
    const std::string_view inside = Before(text.substr(open + 2), "]");
    const std::size_t end = inside.find_first_of("<,");
    if (end == std::string_view::npos || (!Contains(inside, "/s") && !Contains(inside, "s/"))) continue;
    const std::optional<Duration> elapsed = ParseElapsed(inside.substr(0, end));
    if (!elapsed) continue;
    const std::string_view head = text.substr(0, open);
    const std::size_t start = head.find_last_of(" |") + 1;
    const std::string_view counts = head.substr(start);
    const bool has_total = Contains(counts, "/");
    const std::size_t unit = has_total ? counts.find('/') : counts.find_first_not_of("0123456789.");
    text = text.substr(0, open + inside.size() + 3);
    return Bar{.label = std::string(Before(head.substr(0, start), "%|")),
               .count = ParseCount(counts.substr(0, unit)),
               .total = ParseCount(After(counts, "/")),
               .elapsed = *elapsed,
               .rate = std::string(After(inside, ","))};
  }
  return std::nullopt;
}

void AddFramesOf(std::string_view line, std::vector<Frame>& frames) {
  if (line.ends_with('\r')) line.remove_suffix(1);  // A terminal's end of line.
  const bool is_redrawn = Contains(line, "\r");
  for (const std::string_view part : Split(line, '\r')) {
    std::string kept(part.substr(0, kLongestFrame));
    std::erase(kept, '\b');
    const std::string printable = Printable(kept);
    for (std::string_view rest = printable; !Trim(rest).empty();) {
      std::string_view text = rest;
      std::optional<Bar> bar = TakeBar(text);
      const bool is_nested = bar && Contains(part, "\x1b[A");
      frames.push_back({std::string(text), std::move(bar), {}, part.size() + 1, is_redrawn, is_nested});
      rest.remove_prefix(text.size());
    }
  }
}

// A bar says how long it has run, so one frame with a known time dates all the others.
void DateBars(std::vector<Frame>& frames, Time now) {
  struct Drawing {
    Duration elapsed{};
    std::int64_t count = 0;
    Time began_by = Time::max();
    bool is_dated = false;
  };
  std::vector<Drawing> drawings;
  std::map<std::pair<std::optional<std::int64_t>, bool>, std::size_t> latest;
  std::vector<std::pair<Frame*, std::size_t>> members;
  for (Frame& frame : frames) {
    if (!frame.bar) continue;
    const Bar& bar = *frame.bar;
    const auto [found, is_first] = latest.try_emplace({bar.total, frame.is_nested}, drawings.size());
    if (is_first || bar.elapsed < drawings[found->second].elapsed ||
        bar.count.value_or(0) < drawings[found->second].count) {
      found->second = drawings.size();
      drawings.emplace_back();
    }
    Drawing& drawing = drawings[found->second];
    drawing = {bar.elapsed, bar.count.value_or(0),
               std::min(drawing.began_by, (IsSet(frame.at) ? frame.at : now) - bar.elapsed),
               drawing.is_dated || IsSet(frame.at)};
    members.emplace_back(&frame, found->second);
  }
  for (const auto& [frame, index] : members) {
    if (drawings[index].is_dated) frame->at = drawings[index].began_by + frame->bar->elapsed;
  }
}

}  // namespace

std::vector<Frame> SplitIntoFrames(const LogTail& tail) {
  std::vector<Frame> frames;
  for (std::size_t i = 0; i < tail.lines.size(); ++i) {
    const PrintedLine& line = tail.lines[i];
    const std::size_t first = frames.size();
    AddFramesOf(line.text, frames);
    // A line has the time of its first piece. The rest was written before the next line was.
    const Time written_by = i + 1 < tail.lines.size() ? std::max(line.at, tail.lines[i + 1].at) : tail.last_write_at;
    for (std::size_t k = first; k < frames.size(); ++k) {
      const bool starts_line = k == first && (i > 0 || !tail.is_first_cut);
      if (starts_line || frames[k].bar || k + 1 == frames.size()) frames[k].at = starts_line ? line.at : written_by;
    }
  }
  DateBars(frames, tail.now);
  if (frames.size() > 1 && !IsSet(frames.back().at) && !frames.back().bar && frames[frames.size() - 2].bar)
    frames.back().at = frames[frames.size() - 2].at;
  if (frames.size() > kMostFrames) frames.erase(frames.begin(), frames.end() - kMostFrames);
  return frames;
}

}  // namespace runlens
