#include "metrics/datagrams.h"

#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kAgentBufferBytes = 8192;
constexpr std::size_t kMaxTextBytes = 4000;  // Datadog keeps no more of an event.
constexpr std::size_t kLeastTextBytes = 200;

// A field that ends at the next bar.
std::string Field(std::string_view text) {
  std::string field = Printable(text);
  std::ranges::replace(field, '|', '_');
  return field;
}

std::string Shortened(std::string text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  text.resize(CutAtCharacter(text, bytes - 3).size());
  if (text.ends_with('\\')) text.pop_back();
  return text + "...";
}

std::string EventText(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(text, '\n')) lines.push_back(Printable(line));
  return Join(lines, "\\n");
}

}  // namespace

void Datagrams::AddGauge(std::string_view name, double value, const Tags& tags) {
  AddMetric(name, {.value = value}, tags);
}

void Datagrams::AddCount(std::string_view name, double increase, const Tags& tags) {
  AddMetric(name, {.is_count = true, .value = increase}, tags);
}

void Datagrams::AddMetric(std::string_view name, const DatadogPoint& point, const Tags& tags) {
  if (!point.value) return;
  message_.assign(name).append(point.ending).append(1, ':');
  AppendDecimal(message_, *point.value);
  message_ += point.is_count ? "|c" : "|g";
  if (!tags.text().empty()) message_.append("|#").append(tags.text());
  if (!point.bound_tag.empty()) message_.append(tags.text().empty() ? "|#" : ",").append(point.bound_tag);
  Pack(message_);
}

void Datagrams::AddFamilies(const std::vector<MetricFamily>& families, const Tags& common) {
  Tags tags;
  for (const MetricFamily& family : families) {
    for (const Series& series : family.series) {
      tags.clear();
      tags.Add(series.labels).Add(common);
      for (const Point& point : series.points) {
        if (const std::optional<DatadogPoint> sent = ToDatadog(family, point)) AddMetric(family.name, *sent, tags);
      }
    }
  }
}

void Datagrams::AddRound(const ScrapeRound& round, const Tags& extra) {
  for (const ScrapeOutcome& outcome : round) {
    Tags common;
    common.Add("endpoint", outcome.endpoint).Add(extra);
    if (outcome.scrape) AddFamilies((*outcome.scrape)->families, common);
    AddHealth(outcome, common);
  }
}

void Datagrams::AddHealth(const ScrapeOutcome& outcome, const Tags& tags) {
  std::string check = fmt::format("_sc|{}|{}|#{}", kHealthCheck, outcome.scrape ? 0 : 2, tags.text());
  if (!outcome.scrape) {
    std::string text = Field(outcome.scrape.error().message);
    for (std::size_t at = text.find("m:"); at != std::string::npos; at = text.find("m:", at)) text.insert(++at, "\\");
    check += "|m:";
    check += Shortened(std::move(text), RoomBeside(check.size()));
  }
  Pack(check);
}

void Datagrams::AddEvent(const DatadogEvent& event) {
  constexpr std::size_t kHeadBytes = std::string_view("_e{0000,0000}:|").size();
  const std::string title = Field(event.title);
  std::string tail = IsSet(event.at) ? fmt::format("|d:{}", ToUnixSeconds(event.at)) : "";
  tail += fmt::format("|k:{}|s:kueue|t:{}|#{}", Field(event.aggregation_key), event.is_warning ? "warning" : "info",
                      event.tags.text());
  const std::string text = Shortened(EventText(event.text), RoomBeside(kHeadBytes + title.size() + tail.size()));
  Pack(fmt::format("_e{{{},{}}}:{}|{}{}", title.size(), text.size(), title, text, tail));
}

std::size_t Datagrams::RoomBeside(std::size_t bytes) const {
  return std::clamp(payload_bytes_ - std::min(bytes + 1, payload_bytes_), kLeastTextBytes, kMaxTextBytes);
}

void Datagrams::Pack(std::string_view message) {
  if (message.size() >= kAgentBufferBytes) {
    ++left_out_;
    return;
  }
  if (payloads_.empty() || payloads_.back().size() + 1 + message.size() > payload_bytes_) {
    payloads_.emplace_back().reserve(payload_bytes_);
  } else {
    payloads_.back() += '\n';
  }
  payloads_.back() += message;
}

}  // namespace runlens
