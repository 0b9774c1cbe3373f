#include "operations/logs/log_parameters.h"

#include <set>

#include "base/text/strings.h"
#include "base/window.h"
#include "cluster/read_runs.h"
#include "logs/severity.h"
#include "operations/runs/named_run.h"

namespace runlens {
namespace {

// "error" is that level alone, and "warning+" that level and those above it.
Result<std::vector<Severity>> ParseSeverities(const Arguments& arguments) {
  std::set<Severity> wanted;
  for (const std::string_view text : arguments.GetAll("severity")) {
    const bool is_floor = text.ends_with('+') || text.ends_with(' ');  // An unescaped "+" in a URL is a space.
    const std::string_view word = text.substr(0, text.size() - (is_floor ? 1 : 0));
    const std::optional<Severity> level =
        EqualsIgnoringCase(word, "unknown") ? Severity::kUnknown : SeverityOfWord(word);
    if (!level) return Fail(Code::kInvalid, "unknown severity \"{}\"; use one of {}", text, Join(kSeverityNames, ", "));
    for (int i = static_cast<int>(*level); i <= static_cast<int>(is_floor ? Severity::kCritical : *level); ++i) {
      wanted.insert(static_cast<Severity>(i));
    }
  }
  return std::vector(wanted.begin(), wanted.end());
}

}  // namespace

const std::vector<Parameter>& LogParameters() {
  using Type = Parameter::Type;
  static const std::vector<Parameter> kParameters = [] {
    std::vector<Parameter> all = OneRunParameters();
    all.front().required = false;
    all.insert(
        all.end(),
        {{.name = "selector",
          .help = "In place of a run: all runs that this label selector matches, merged.",
          .usage = "-l,--selector SELECTOR"},
         {.name = "pod", .help = "Only this pod; or client, for the run's OpenRL client.", .usage = "--pod NAME"},
         {.name = "rank",
          .help = "Only the pods of this rank.",
          .type = Type::kInteger,
          .maximum = INT32_MAX,
          .usage = "--rank N"},
         {.name = "container", .help = "Only the containers of this name.", .usage = "-c,--container NAME"},
         {.name = "previous",
          .help = "Only the previous instance of each container that has restarted.",
          .type = Type::kBoolean,
          .usage = "-p,--previous"},
         {.name = "q",
          .help = "Only lines that contain this text, in any case.",
          .max_length = 4096,
          .usage = "--grep TEXT"},
         {.name = "severity",
          .help = "Only debug, info, warning, error, critical or unknown; warning+ is that and above.",
          .repeated = true,
          .usage = "--severity LEVEL"},
         {.name = "since",
          .help = "From this ISO 8601 time, Unix second, or duration (10m) before until. By default, the run's start.",
          .max_length = 64,
          .usage = "--since TIME"},
         {.name = "until",
          .help = "Up to this time, Unix second, or duration before now.",
          .max_length = 64,
          .usage = "--until TIME"},
         {.name = "limit",
          .help = "The most lines in a page (200).",
          .type = Type::kInteger,
          .minimum = 1,
          .maximum = 1000},
         {.name = "cursor", .help = "The `next_cursor` of the page before, for older lines.", .max_length = 16'384},
         {.name = "stream",
          .help = "Instead of a page, all lines, oldest first, as one JSON record a line.",
          .type = Type::kBoolean},
         {.name = "follow",
          .help = "Stream all lines, and then new ones until the run ends.",
          .type = Type::kBoolean,
          .usage = "-f,--follow"},
         {.name = "tail",
          .help = "Start a stream with only the last so many lines.",
          .type = Type::kInteger,
          .maximum = 1'000'000,
          .usage = "--tail N"}});
    return all;
  }();
  return kParameters;
}

Result<void> CheckLogSubject(const Arguments& arguments) {
  if (!arguments.Has("run_id") && !arguments.Has("selector")) {
    return Fail(Code::kInvalid, "run_id is required, or else a selector: name a run, or several with -l");
  }
  if (arguments.Has("run_id") && arguments.Has("selector"))
    return Fail(Code::kInvalid, "give a run or a selector, not both");
  if (arguments.Has("selector") && arguments.Get("pod") == "client") {
    return Fail(Code::kInvalid, "a client's log is read for one run, not for a selector");
  }
  return {};
}

Result<LogFilter> ParseLogFilter(const Arguments& arguments, Time now) {
  const bool is_stream = arguments.GetBoolean("follow") || arguments.GetBoolean("stream");
  if (is_stream && arguments.Has("cursor")) return Fail(Code::kInvalid, "cursor is for pages, not follow or stream");
  if (arguments.GetBoolean("follow") && (arguments.Has("until") || arguments.GetBoolean("previous"))) {
    return Fail(Code::kInvalid, "follow cannot be combined with {}", arguments.Has("until") ? "until" : "previous");
  }
  if (!is_stream && arguments.Has("tail"))
    return Fail(Code::kInvalid, "tail is for follow or stream; a page takes limit");
  const Result<LogWindow> window = ParseLogWindow(arguments.Get("since"), arguments.Get("until"), now);
  RETURN_IF_ERROR(window);
  Result<std::vector<Severity>> severities = ParseSeverities(arguments);
  RETURN_IF_ERROR(severities);
  LogFilter filter{.pod = std::string(arguments.Get("pod")),
                   .container = std::string(arguments.Get("container")),
                   .previous = arguments.GetBoolean("previous"),
                   .since = window->since,
                   .until = window->until,
                   .text = std::string(arguments.Get("q")),
                   .severities = std::move(*severities)};
  if (const auto rank = arguments.GetInteger("rank")) filter.rank = static_cast<std::int32_t>(*rank);
  return filter;
}

}  // namespace runlens
