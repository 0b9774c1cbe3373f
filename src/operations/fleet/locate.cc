#include "operations/fleet/locate.h"

#include <algorithm>
#include <utility>

#include "base/text/wording.h"
#include "operations/fleet/merge.h"
#include "operations/multikueue/join.h"
#include "operations/past/past_run.h"
#include "operations/runs/named_run.h"
#include "operations/runs/sweep.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

using RunSearch = Result<Located> (*)(Services& services, const Request& request);

// Reads only the namespace that was asked about, which is all that most names need.
Result<Located> SearchNearby(Services& services, const Request& request) {
  Cluster& cluster = services.cluster;
  const std::string_view wanted = request.arguments.Get("run_id");
  const Scope asked = cluster.ScopeOf(request.arguments.Get("namespace"));
  const Scope read = std::ranges::count(wanted, '/') > 1 ? Scope(wanted.substr(0, wanted.find('/'))) : asked;
  cluster.Fetch(RunKinds(), read, request.stop);
  return FindRun(cluster, wanted, asked, read, request.visibility).map([&](const FoundRun& found) {
    return Located{&services, found.run, std::string(found.run->id), std::string(found.run->uid)};
  });
}

Result<Located> SearchEverywhere(Services& services, const Request& request) {
  const Result<FoundRun> found = ReadRun(services.cluster, request);
  if (found) return Located{&services, found->run, std::string(found->run->id), std::string(found->run->uid)};
  return FindPastRun(services, request, found.error()).map([&](const PastRun& past) {
    return Located{&services,
                   nullptr,
                   std::string(past.record.run_id),
                   std::string(past.record.uid),
                   past.record.head.facts.workloads,
                   !past.record.nodes.empty()};
  });
}

// Sets each answer to how its search went.
std::vector<Located> SearchEach(const FleetQuestion& question, RunSearch search, std::vector<Answer>& answers) {
  std::vector<Located> found(answers.size());
  const auto search_one = [&](std::size_t index, const std::stop_token& stop) -> Result<void> {
    Services& services = *question.clusters[index];
    Request request{.caller = question.request.caller, .arguments = question.request.arguments, .stop = stop};
    Result<Visibility> visibility = services.gate.Admit(AccessOf(request, Shows::kRunsAndLogs));
    RETURN_IF_ERROR(visibility);
    request.visibility = *std::move(visibility);
    return search(services, request).map([&](Located located) { found[index] = std::move(located); });
  };
  const std::vector<Result<void>> outcomes =
      question.fleet->AskEach(question.clusters, question.request.stop, search_one);
  std::vector<Located> matches;
  for (std::size_t index = 0; index < answers.size(); ++index) {
    answers[index].Take(outcomes[index].map([] { return Json(); }));
    const auto is_the_same = [&](const Located& other) {
      return other.uid == found[index].uid && question.fleet->AreOneCluster(*other.services, *found[index].services);
    };
    if (outcomes[index] && std::ranges::none_of(matches, is_the_same)) matches.push_back(found[index]);
  }
  return matches;
}

bool FailedWith(const Answer& answer, Code code) { return !answer.head && answer.head.error().code == code; }

Location LocationOf(std::vector<Services*> clusters, std::vector<Answer> answers) {
  // It is no news that a cluster lacks the run, unless what is known of that cluster is old.
  std::erase_if(answers, [](const Answer& answer) {
    return answer.head ||
           (FailedWith(answer, Code::kNotFound) && StateOf(answer.services->cluster) != ClusterState::kStale);
  });
  Location location{.clusters = std::move(clusters)};
  for (const Json& error : ErrorsOf(answers)) location.errors.push_back(error.string());
  return location;
}

Failure RefuseChoices(const std::string& complaint, const std::vector<std::string>& choices) {
  return Fail(Code::kAmbiguous, "{}; choose one with --context, or with cluster= in the API: {}", complaint,
              ListInWords(choices, 10));
}

Result<Location> LocateRun(const FleetQuestion& question) {
  std::vector<Answer> answers = PrepareAnswers(question);
  const auto is_ambiguous = [](const Answer& answer) { return FailedWith(answer, Code::kAmbiguous); };
  std::vector<Located> matches = SearchEach(question, SearchNearby, answers);
  if (matches.empty() && std::ranges::none_of(answers, is_ambiguous))
    matches = SearchEach(question, SearchEverywhere, answers);
  const auto exists = [](const Located& match) { return match.run != nullptr; };
  if (std::ranges::any_of(matches, exists)) std::erase_if(matches, std::not_fn(exists));
  KeepOneOfCopies(matches);
  if (matches.empty()) return Failure(CheckAnyReplied(answers).error());

  std::vector<std::string> choices;
  choices.reserve(answers.size());
  for (const Located& match : matches) choices.push_back(fmt::format("{} {}", match.run_id, FlagOf(*match.services)));
  for (const Answer& answer : answers) {
    if (is_ambiguous(answer)) choices.push_back(fmt::format("several with {}", FlagOf(*answer.services)));
  }
  if (choices.size() == 1) return LocationOf({matches.front().services}, std::move(answers));
  return RefuseChoices(
      fmt::format("\"{}\" names runs in {} clusters", question.request.arguments.Get("run_id"), choices.size()),
      choices);
}

Result<Location> LocateSweep(const FleetQuestion& question) {
  FleetQuestion listing = question;
  listing.operation = &RunsOperation();
  listing.request.arguments = Arguments(Arguments::Values{{"limit", "1"}});
  for (const auto& [name, value] : question.request.arguments.values()) {
    if (name == "namespace" || std::ranges::count(SweepParameters(), name, &Parameter::name) > 0)
      listing.request.arguments.Add(name, value);
  }
  std::vector<Answer> answers = PrepareAnswers(listing);
  RETURN_IF_ERROR(Gather(listing, {.rows = "runs"}, answers));
  std::vector<Services*> holders;
  for (const Answer& answer : answers) {
    if (!answer.rows.empty()) holders.push_back(answer.services);
  }
  // If none has such runs, any of them can say so.
  if (holders.empty()) holders.push_back(std::ranges::find_if(answers, &Answer::counts)->services);
  return LocationOf(std::move(holders), std::move(answers));
}

}  // namespace

bool NamesRuns(const Arguments& arguments) { return arguments.Has("run_id") || ChoosesSweep(arguments); }

Result<Location> Locate(const FleetQuestion& question) {
  if (question.clusters.size() == 1) return Location{.clusters = question.clusters};
  return question.request.arguments.Has("run_id") ? LocateRun(question) : LocateSweep(question);
}

Result<Services*> OnlyClusterOf(const Location& location) {
  if (location.clusters.size() == 1) return location.clusters.front();
  std::vector<std::string> choices;
  choices.reserve(location.clusters.size());
  for (const Services* services : location.clusters) choices.push_back(FlagOf(*services));
  return RefuseChoices(fmt::format("those runs are in {} clusters", choices.size()), choices);
}

}  // namespace runlens
