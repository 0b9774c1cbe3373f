#include <algorithm>
#include <utility>

#include "app/metrics_wiring.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/invocation.h"
#include "commands/commands.h"
#include "commands/metrics_printer.h"
#include "metrics/lasting_problems.h"

namespace runlens {
namespace {

// How many scrapes to make. Zero: until it is stopped.
Result<std::int64_t> ScrapesWanted(const Arguments& arguments) {
  if (!arguments.Has("count")) return arguments.Has("interval") ? 0 : 1;
  const std::optional<std::int64_t> count = ParseInteger(arguments.Get("count"));
  if (count < 1) return Fail(Code::kInvalid, "--count must be 1 or more, not \"{}\"", arguments.Get("count"));
  return *count;
}

// One replica that answers makes a partial answer.
ExitCode ExitCodeOfRound(const ScrapeRound& round, const Delivery& delivery) {
  const auto answered = [](const ScrapeOutcome& outcome) { return outcome.scrape.has_value(); };
  if (std::ranges::none_of(round, answered)) return ExitCodeOf(round.front().scrape.error());
  return delivery.outcome ? ExitCode::kAnswered : ExitCode::kNoAnswer;
}

void Summarize(const ScrapeRound& round, const Delivery& delivery, bool repeats) {
  for (const ScrapeOutcome& outcome : round) {
    if (!outcome.scrape) continue;
    const Scrape& scrape = **outcome.scrape;
    const std::string followers = fmt::format(", and {} of a follower", Count(scrape.follower_samples, "sample"));
    Notice(fmt::format("{}: read {}; skipped {} without a curated name{}", outcome.endpoint,
                       Count(scrape.samples, "sample"), Count(scrape.unknown_metrics, "metric"),
                       scrape.follower_samples > 0 ? followers : ""));
  }
  if (delivery.sent == 0) return;
  Notice(fmt::format("sent {}; counters and histograms {}", Count(delivery.sent, "message"),
                     repeats ? "follow from the second scrape on" : "need a second scrape: add --interval"));
}

Result<ExitCode> Repeat(Invocation& invocation, Publishing& publishing, std::int64_t wanted) {
  const bool repeats = wanted != 1;
  const bool prints = !publishing.dogstatsd || invocation.settings().Has("output");
  const std::stop_token stop = repeats ? invocation.CatchSignals() : std::stop_token();
  MetricsPrinter printer(invocation.out(), invocation.format(), publishing.extra_tags, repeats);
  LastingProblems problems("scraping works again");
  for (std::int64_t done = 1;; ++done) {
    const auto next_at = std::chrono::steady_clock::now() + publishing.interval;
    const ScrapeRound round = publishing.scraper.ScrapeAll(stop);
    Delivery delivery;
    if (publishing.dogstatsd) {
      Datagrams batch = publishing.dogstatsd->NewBatch();
      batch.AddRound(round, publishing.extra_tags);
      delivery = publishing.dogstatsd->Send(batch, publishing.spread(), stop);
    }
    if (stop.stop_requested()) return ExitCode::kAnswered;
    if (prints) RETURN_IF_ERROR(printer.Print(round));
    if (done == 1) Summarize(round, delivery, repeats);
    std::vector<std::string> found = ProblemsOf(round);
    if (!delivery.outcome) found.push_back(delivery.outcome.error().message);
    problems.Report(std::move(found));
    if (done == wanted) return ExitCodeOfRound(round, delivery);
    if (!SleepFor(next_at - std::chrono::steady_clock::now(), stop)) return ExitCode::kAnswered;
  }
}

Result<ExitCode> RunMetrics(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const std::vector<std::string_view> endpoints =
      arguments.Has("endpoint") ? arguments.GetAll("endpoint") : invocation.settings().GetAll("kueue-metrics");
  Result<Publishing> publishing = WirePublishing(invocation.settings(), endpoints);
  RETURN_IF_ERROR(publishing);
  if (arguments.Has("list")) {
    RETURN_IF_ERROR(PrintMetricList(publishing->scraper.curation(), invocation.format(), invocation.out()));
    return ExitCode::kAnswered;
  }
  if (endpoints.empty()) {
    return Fail(Code::kInvalid, "name Kueue's metrics with --endpoint URL or --endpoint FILE, or see --list");
  }
  const Result<std::int64_t> wanted = ScrapesWanted(arguments);
  RETURN_IF_ERROR(wanted);
  if (*wanted != 1 && std::ranges::count(endpoints, "-") > 0) {
    return Fail(Code::kInvalid, "standard input can be scraped only once");
  }
  if (arguments.Has("interval")) {
    const Result<Duration> interval = ScrapeInterval(arguments, "interval");
    RETURN_IF_ERROR(interval);
    publishing->interval = *interval;
  }
  return Repeat(invocation, *publishing, *wanted);
}

}  // namespace

const Command& MetricsCommand() {
  static const Command kCommand{
      .name = "metrics",
      .help = "Print Kueue's metrics under curated names, or send them to Datadog.",
      .options = {{"endpoint", "--endpoint", "URL|FILE",
                   "The URL or file of Kueue's metrics. Repeat it for each replica.", Option::Takes::kOneEach},
                  {"interval", "--interval", "DURATION", "Keep scraping at this interval."},
                  {"count", "--count", "N", "Stop after this many scrapes."},
                  {"list", "--list", "", "List every name, with its type, unit and tags.", Option::Takes::kNothing}},
      .formats = AllFormats(),
      .works_remotely = false,
      .run = RunMetrics};
  return kCommand;
}

}  // namespace runlens
