#include "cli/logs/log_printer.h"

#include <algorithm>

#include "base/json/yaml.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "logs/record_json.h"

namespace runlens {
namespace {

// Red and yellow are for what a line says, not for who said it.
constexpr Colour kPodColours[] = {Colour::kCyan, Colour::kGreen, Colour::kMagenta, Colour::kBlue};
// Clouds name nodes after their cluster and pool, so the end is what tells them apart.
constexpr std::size_t kShortNodeBytes = 16;
constexpr std::string_view kTruncated = " [truncated]";

Colour ColourOf(Severity severity) {
  if (severity >= Severity::kError) return Colour::kRed;
  return severity == Severity::kWarning ? Colour::kYellow : Colour::kNone;
}

std::string JsonOf(const LogRecord& record) {
  JsonWriter json;
  WriteLogRecord(json, record);
  return json.Take();
}

}  // namespace

LogPrinter::LogPrinter(Options options, Output& out) : options_(std::move(options)), out_(&out) {}

void LogPrinter::Print(const std::vector<LogRecord>& records) {
  const std::string_view format = options_.format;
  if (format == "json") {
    for (const LogRecord& record : records) out_->Write(JsonOf(record) + '\n');
  } else if (format == "yaml") {
    for (const LogRecord& record : records) out_->Write("---\n" + ToYaml(Json::Parse(JsonOf(record)).value_or(Json())));
  } else if (format == "csv") {
    for (const LogRecord& record : records) PrintCsv(record);
  } else if (format == "raw") {
    for (const LogRecord& record : records) PrintText(record, {});
  } else {
    NoteOrigins(records);
    for (const LogRecord& record : records) PrintText(record, prefixes_[record.origin].painted);
  }
}

// Looks through a batch first, so that its prefixes line up and name the container only if there are several.
void LogPrinter::NoteOrigins(const std::vector<LogRecord>& records) {
  prefixes_.clear();
  for (const LogRecord& record : records) {
    const auto [prefix, is_new] = prefixes_.try_emplace(record.origin);
    if (!is_new) continue;
    containers_.insert(record.origin->container);
    namespaces_.insert(record.origin->ns);
    const Colour next = kPodColours[colours_.size() % std::size(kPodColours)];
    prefix->second.colour = colours_.try_emplace(record.origin->pod, next).first->second;
  }
  for (auto& [origin, prefix] : prefixes_) {
    prefix.text = PrefixText(*origin);
    width_ = std::max(width_, prefix.text.size());
  }
  for (auto& [origin, prefix] : prefixes_) {
    if (out_->is_terminal()) prefix.text.resize(width_, ' ');
    prefix.painted = out_->Paint(prefix.text + (out_->is_terminal() ? " │" : " |"), prefix.colour) + ' ';
  }
}

std::string LogPrinter::PrefixText(const LogOrigin& origin) const {
  const bool is_wide = options_.format == "wide";
  std::string_view pod = origin.pod;
  std::string_view node = origin.node;
  const std::string run =
      origin.run_id.empty() ? options_.run_name : origin.run_id.substr(origin.run_id.rfind('/') + 1);
  if (out_->is_terminal() && !is_wide) {
    if (pod.starts_with(run + '-')) pod.remove_prefix(run.size() + 1);
    node = Before(node, ".");
    while (node.size() > kShortNodeBytes && Contains(node, "-")) node = After(node, "-");
  }
  std::vector<std::string> parts = {std::string(pod)};
  if ((is_wide || containers_.size() > 1) && !origin.container.empty()) parts.back() += '/' + origin.container;
  if (is_wide || !origin.rank) parts.push_back(origin.role);
  if (origin.rank) parts.push_back(fmt::format("rank {}", *origin.rank));
  parts.emplace_back(node);
  if (!origin.run_id.empty()) parts.insert(parts.begin(), is_wide || namespaces_.size() > 1 ? origin.run_id : run);
  std::erase(parts, "");
  return Printable(Join(parts, " "));
}

// Each line of a record gets the prefix, so that none can pass for another pod's.
void LogPrinter::PrintText(const LogRecord& record, std::string_view prefix) {
  const Colour colour = out_->is_terminal() ? ColourOf(record.severity) : Colour::kNone;
  line_.clear();
  for (std::string_view rest = record.message;;) {
    const std::string_view text = rest.substr(0, rest.find('\n'));
    if (options_.timestamps) line_.append(out_->Paint(FormatRfc3339(record.time, 9), Colour::kDim)).push_back(' ');
    line_ += prefix;
    if (colour == Colour::kNone) {
      line_ += text;
    } else {
      line_ += out_->Paint(text, colour);
    }
    if (text.size() == rest.size()) break;
    line_ += '\n';
    rest.remove_prefix(text.size() + 1);
  }
  if (record.truncated) line_ += out_->Paint(kTruncated, Colour::kDim);
  if (!record.match.empty()) line_ += " ..." + Printable(record.match);
  out_->Write(line_ += '\n');
}

void LogPrinter::PrintCsv(const LogRecord& record) {
  const LogOrigin& origin = *record.origin;
  const bool names_run = !origin.run_id.empty();
  if (line_.empty())
    out_->Write(fmt::format("timestamp,pod,container,node,role,rank,severity,message{}\n", names_run ? ",run_id" : ""));
  line_ = fmt::format("{},{},{},{},{},{},{},{}{}\n", FormatRfc3339(record.time, 9), CsvField(origin.pod),
                      CsvField(origin.container), CsvField(origin.node), CsvField(origin.role),
                      origin.rank ? std::to_string(*origin.rank) : "", SeverityName(record.severity),
                      CsvField(record.truncated ? record.message + std::string(kTruncated) : record.message),
                      names_run ? "," + CsvField(origin.run_id) : "");
  out_->Write(line_);
}

}  // namespace runlens
