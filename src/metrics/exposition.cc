#include "metrics/exposition.h"

#include <algorithm>
#include <map>
#include <string>

#include "base/io/line_reader.h"
#include "base/text/strings.h"
#include "metrics/sample_line.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20U;
constexpr std::size_t kMaxBytes = std::size_t{512} << 20U;
constexpr std::size_t kMostTypes = 100'000;

struct TypeWord {
  std::string_view word;
  MetricType type;
};

constexpr TypeWord kTypeWords[] = {
    {"untyped", MetricType::kUntyped},        {"gauge", MetricType::kGauge},     {"counter", MetricType::kCounter},
    {"histogram", MetricType::kHistogram},    {"summary", MetricType::kSummary}, {"unknown", MetricType::kUntyped},
    {"gaugehistogram", MetricType::kUntyped}, {"stateset", MetricType::kGauge},  {"info", MetricType::kGauge},
};

struct Ending {
  std::string_view suffix;
  MetricType type;
  SeriesPart part;
};

constexpr Ending kEndings[] = {
    {"_total", MetricType::kCounter, SeriesPart::kValue}, {"_bucket", MetricType::kHistogram, SeriesPart::kBucket},
    {"_sum", MetricType::kHistogram, SeriesPart::kSum},   {"_count", MetricType::kHistogram, SeriesPart::kCount},
    {"_sum", MetricType::kSummary, SeriesPart::kSum},     {"_count", MetricType::kSummary, SeriesPart::kCount},
};

class Parser {
 public:
  Parser(ExpositionFormat format, const SampleVisitor& visit) : format_(format), visit_(&visit) {}

  Result<void> ReadLine(const Line& line);
  Result<ExpositionFormat> Finish() const;
  std::size_t line_number() const { return line_number_; }

 private:
  Result<void> ReadComment(std::string_view text);
  Result<void> VisitSample();
  Result<void> NoteDialect();
  void Classify(std::string_view name);
  MetricType TypeOf(std::string_view name) const;
  Result<void> TakeBound(std::string_view label);

  ExpositionFormat format_;
  const SampleVisitor* visit_;
  std::size_t line_number_ = 0;
  std::size_t bytes_ = 0;
  std::size_t first_open_metrics_line_ = 0;
  bool saw_eof_ = false;
  // A name can be declared again: in OpenMetrics, Kueue has a gauge and a counter of one name.
  std::map<std::string, MetricType, std::less<>> types_;
  SampleLine line_;
  std::string classified_;  // The name that `sample_` has the family, type and part of.
  Sample sample_;
};

Result<void> Parser::ReadLine(const Line& line) {
  ++line_number_;
  if (line.truncated) return Fail(Code::kInvalid, "it is longer than {} bytes", kMaxLineBytes);
  bytes_ += line.text.size() + 1;
  RETURN_IF_ERROR(CheckScrapeSize(bytes_));
  std::string_view text = line.text;
  if (text.ends_with('\r')) text.remove_suffix(1);
  SkipBlanks(text);
  if (text.empty()) return {};
  if (!line.terminated && Contains(text, "\r"))
    return Fail(Code::kInvalid, "lines must end with a newline, not a lone CR");
  if (saw_eof_) return Fail(Code::kInvalid, "there is more after \"# EOF\"");
  const bool is_comment = text.front() == '#';
  RETURN_IF_ERROR(is_comment ? ReadComment(text.substr(1)) : line_.Read(text));
  // What is left of "123" may be "12", and half a comment lacks all that came after it.
  if (!line.terminated && !saw_eof_) {
    return Fail(Code::kInvalid, "it does not end with a newline, so it may have been cut short");
  }
  return is_comment ? Result<void>() : VisitSample();
}

Result<void> Parser::ReadComment(std::string_view text) {
  const std::string_view keyword = TakeWord(text);
  const std::string_view name = TakeWord(text);
  if (keyword == "EOF" && name.empty() && format_ != ExpositionFormat::kText) saw_eof_ = true;
  if (keyword != "TYPE") return {};
  const std::string_view word = TakeWord(text);
  const auto* known = std::ranges::find(kTypeWords, word, &TypeWord::word);
  if (known == std::end(kTypeWords)) return Fail(Code::kInvalid, "{} is not a metric type", Quoted(word));
  types_[std::string(name) + (word == "info" ? "_info" : "")] = known->type;
  if (types_.size() > kMostTypes) return Fail(Code::kInvalid, "there are more than {} metrics", kMostTypes);
  classified_.clear();
  return {};
}

Result<void> Parser::VisitSample() {
  if (line_.needs_open_metrics) RETURN_IF_ERROR(NoteDialect());
  if (line_.name != classified_) Classify(line_.name);
  sample_.bound = 0;
  if (sample_.part == SeriesPart::kBucket) RETURN_IF_ERROR(TakeBound("le"));
  if (sample_.part == SeriesPart::kQuantile) RETURN_IF_ERROR(TakeBound("quantile"));
  sample_.labels = line_.labels;
  sample_.value = line_.value;
  sample_.timestamp = line_.timestamp;
  return (*visit_)(sample_);
}

Result<void> Parser::NoteDialect() {
  if (format_ == ExpositionFormat::kText) {
    return Fail(Code::kInvalid, "only a timestamp in whole milliseconds can follow the value");
  }
  if (first_open_metrics_line_ == 0) first_open_metrics_line_ = line_number_;
  return {};
}

MetricType Parser::TypeOf(std::string_view name) const {
  const auto found = types_.find(name);
  return found == types_.end() ? MetricType::kUntyped : found->second;
}

void Parser::Classify(std::string_view name) {
  classified_ = name;
  sample_.family = classified_;
  sample_.type = TypeOf(name);
  sample_.part = sample_.type == MetricType::kSummary ? SeriesPart::kQuantile : SeriesPart::kValue;
  if (sample_.type == MetricType::kHistogram) sample_.type = MetricType::kUntyped;
  for (const Ending& ending : kEndings) {
    if (!name.ends_with(ending.suffix)) continue;
    const std::string_view stem = sample_.family.substr(0, name.size() - ending.suffix.size());
    const bool is_declared_whole = ending.type == MetricType::kCounter && sample_.type == MetricType::kCounter;
    if (!is_declared_whole && (sample_.type != MetricType::kUntyped || TypeOf(stem) != ending.type)) continue;
    sample_ = {.family = stem, .type = ending.type, .part = ending.part};
    return;
  }
}

Result<void> Parser::TakeBound(std::string_view label) {
  const auto found = std::ranges::find(line_.labels, label, &SampleLabel::name);
  if (found == line_.labels.end()) return Fail(Code::kInvalid, "{} has no label \"{}\"", line_.name, label);
  const std::optional<double> bound = ParseSampleValue(found->value);
  if (!bound) return Fail(Code::kInvalid, "label \"{}\" must be a number, not {}", label, Quoted(found->value));
  sample_.bound = *bound;
  line_.labels.erase(found);
  return {};
}

Result<ExpositionFormat> Parser::Finish() const {
  if (saw_eof_) return ExpositionFormat::kOpenMetrics;
  if (format_ == ExpositionFormat::kOpenMetrics) {
    return Fail(Code::kInvalid, "line {}: it ends without \"# EOF\", so it was cut short", line_number_);
  }
  if (first_open_metrics_line_ > 0) {
    return Fail(Code::kInvalid,
                "line {}: what follows the value is only allowed in OpenMetrics, which ends with \"# EOF\"",
                first_open_metrics_line_);
  }
  return ExpositionFormat::kText;
}

}  // namespace

std::string_view MetricTypeName(MetricType type) { return std::ranges::find(kTypeWords, type, &TypeWord::type)->word; }

Result<void> CheckScrapeSize(std::size_t bytes) {
  if (bytes <= kMaxBytes) return {};
  return Fail(Code::kInvalid, "the scrape is larger than {} MiB", kMaxBytes >> 20U);
}

Result<ExpositionFormat> ParseExposition(ByteStream& input, ExpositionFormat format, const SampleVisitor& visit) {
  LineReader reader(input, kMaxLineBytes);
  Parser parser(format, visit);
  while (true) {
    const Result<std::optional<Line>> line = reader.Next();
    if (!line) return Wrap(line.error(), "line {}", parser.line_number() + 1);
    if (!*line) return parser.Finish();
    if (const Result<void> read = parser.ReadLine(**line); !read) {
      return Wrap(read.error(), "line {}", parser.line_number());
    }
  }
}

}  // namespace runlens
