#include "metrics/datadog_points.h"

#include <algorithm>
#include <cmath>

#include "base/text/safe_text.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxTagBytes = 200;

bool BreaksTag(char c) { return c == ',' || c == '|' || static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

// As Python prints a float, since the integration's tags are written so. Zero alone has no fraction.
std::string BoundTag(std::string_view name, double bound) {
  std::string tag(name);
  const double size = std::abs(bound);
  if (bound != 0 && (size < 1e-4 || size >= 1e16)) return tag + fmt::format("{}", bound);
  AppendDecimal(tag, bound);
  if (bound != 0 && bound == std::trunc(bound)) tag += ".0";
  return tag;
}

}  // namespace

Result<Tags> Tags::Parse(const std::vector<std::string_view>& tags) {
  Tags parsed;
  for (const std::string_view tag : tags) {
    if (tag.empty() || tag.size() > kMaxTagBytes || std::ranges::any_of(tag, BreaksTag) || Printable(tag) != tag) {
      return Fail(Code::kInvalid,
                  "--metrics-tag takes one tag such as env:prod, of at most {} bytes and without , or |; not \"{}\"",
                  kMaxTagBytes, tag);
    }
    parsed.text_.append(parsed.text_.empty() ? "" : ",").append(tag);
  }
  return parsed;
}

Tags& Tags::Add(std::string_view name, std::string_view value) {
  if (!text_.empty()) text_ += ',';
  const std::size_t start = text_.size();
  text_.append(name).append(1, ':').append(value);
  if (text_.size() - start > kMaxTagBytes) {
    text_.resize(start + CutAtCharacter(std::string_view(text_).substr(start), kMaxTagBytes).size());
  }
  std::replace_if(text_.begin() + static_cast<std::ptrdiff_t>(start), text_.end(), BreaksTag, '_');
  return *this;
}

Tags& Tags::Add(const PackedLabels& labels) {
  labels.ForEach([this](std::string_view name, std::string_view value) { Add(name, value); });
  return *this;
}

Tags& Tags::Add(const Tags& more) {
  if (!text_.empty() && !more.text_.empty()) text_ += ',';
  text_ += more.text_;
  return *this;
}

std::optional<DatadogPoint> ToDatadog(const MetricFamily& family, const Point& point) {
  if (!std::isfinite(point.value) || !std::isfinite(point.bound)) return std::nullopt;
  DatadogPoint result{.is_count = family.Accumulates(point), .total = point.value};
  result.value = result.is_count ? point.increase : point.value;
  switch (point.part) {
    case SeriesPart::kValue:
    case SeriesPart::kCount:
      result.ending = result.is_count ? ".count" : "";
      break;
    case SeriesPart::kSum:
      result.ending = ".sum";
      break;
    case SeriesPart::kBucket:
      result.ending = ".bucket";
      result.bound_tag = BoundTag("upper_bound:", point.bound);
      break;
    case SeriesPart::kQuantile:
      result.ending = ".quantile";
      result.bound_tag = BoundTag("quantile:", point.bound);
      break;
  }
  return result;
}

}  // namespace runlens
