#include "operations/runs/sweep.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cluster/read_runs.h"
#include "model/likeness.h"
#include "operations/reply.h"
#include "operations/runs/run_filter.h"
#include "operations/runs/run_list_notes.h"
#include "operations/runs/why_answer.h"
#include "operations/services.h"

namespace runlens {
namespace {

constexpr std::size_t kMostRunsExplained = 500;
constexpr std::size_t kMostSweepGroups = 100;
constexpr std::size_t kSweepRunsAtOnce = 16;

struct SweepMember {
  RunPtr run;
  Cause cause = Cause::kNone;
  std::string line;
  bool is_error = false;    // Else `line` is only the last of its log.
  bool is_settled = false;  // A server has read its logs already.
  std::vector<std::string> errors;

  void Take(const WhyAnswer& answer) {
    const Evidence* telling = TellingLineOf(*answer.verdict);
    run = answer.run;
    cause = answer.verdict->cause;
    line = telling == nullptr ? "" : telling->text.ToString();
    is_error = telling != nullptr && telling->role == Evidence::kError;
    errors = answer.errors;
  }
};

struct SweepGroup {
  Likeness likeness;
  std::vector<const SweepMember*> members;
  std::optional<WhyAnswer> example;  // Of the first.

  std::string Describe() const {
    return fmt::format("{} {}", members.size(), DescribeAlike(likeness, members.front()->line));
  }
};

struct Sweep {
  std::vector<SweepMember> members;  // Trouble first.
  std::vector<std::string> errors;
};

Result<Sweep> FindSweep(Services& services, const RunFilter& filter, const Request& request) {
  Cluster& cluster = services.cluster;
  filter.Read(cluster, request.stop);
  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, filter.scope()));
  RowMaker maker(cluster, snapshot);
  Sweep sweep;
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (!filter.MayMatch(*run)) return true;
    RunRow row = maker.Make(run);
    const bool is_settled = !row.error.empty() || cluster.diagnoses().WasChecked(*run);
    sweep.members.push_back({run, row.cause, std::move(row.error), /*is_error=*/true, is_settled});
    return true;
  });
  std::ranges::sort(sweep.members, {}, [](const SweepMember& member) {
    return std::tie(member.run->lifecycle, member.run->created_at, member.run->id);
  });
  sweep.errors = ErrorsOfRunList(cluster, snapshot, request.arguments, sweep.members.empty());
  return sweep;
}

// A row's cause can be vaguer than the verdict's, and a run that succeeded can have hidden a crash.
void ExplainUnsettled(Services& services, Sweep& sweep, const Request& request) {
  std::vector<SweepMember*> unsettled;
  for (SweepMember& member : sweep.members) {
    if (!member.is_settled) unsettled.push_back(&member);
  }
  if (unsettled.size() > kMostRunsExplained) {
    sweep.errors.push_back(fmt::format("the logs of {} were not read, since one answer reads those of at most {}",
                                       Count(std::ssize(unsettled) - std::int64_t{kMostRunsExplained}, "run"),
                                       kMostRunsExplained));
    unsettled.resize(kMostRunsExplained);
  }
  ForEachInParallel(unsettled.size(), kSweepRunsAtOnce, [&](std::size_t i) {
    unsettled[i]->Take(AnswerWhy(services, unsettled[i]->run, request, WhyDepth::kCauseOnly));
  });
}

// Trouble first, and then the largest.
std::vector<SweepGroup> GroupsOf(const std::vector<SweepMember>& members) {
  std::map<Likeness, std::vector<const SweepMember*>> alike;
  for (const SweepMember& member : members)
    alike[LikenessOf(member.run->lifecycle, member.cause, member.line, member.run->name)].push_back(&member);
  std::vector<SweepGroup> groups;
  groups.reserve(alike.size());
  for (auto& [likeness, those] : alike) groups.push_back({likeness, std::move(those)});
  std::ranges::stable_sort(groups, {}, [](const SweepGroup& group) {
    return std::pair(group.likeness.lifecycle, -std::ssize(group.members));
  });
  return groups;
}

// What fails for one run, such as reading its log, mostly fails for all, so each group names only one such run.
void AddErrorsOfGroup(const SweepGroup& group, std::vector<std::string>& errors) {
  const auto is_new = [&](const std::string& error) { return std::ranges::count(errors, error) == 0; };
  const std::vector<std::string>* lacks = &group.example->errors;
  for (const SweepMember* member : group.members) {
    if (std::ranges::none_of(*lacks, is_new)) lacks = &member->errors;
  }
  std::ranges::copy_if(*lacks, std::back_inserter(errors), is_new);
}

void WriteSweepGroup(JsonWriter& json, const SweepGroup& group) {
  const SweepMember& example = *group.members.front();
  json.BeginObject().Field("lifecycle", LifecycleName(group.likeness.lifecycle));
  json.FieldOrNull("cause", CauseCode(group.likeness.cause)).FieldOrNull("error", example.is_error ? example.line : "");
  json.FieldOrNull("pattern", group.likeness.pattern).Field("count", group.members.size());
  json.Field("summary", group.Describe()).Key("run_ids").BeginArray();
  for (const SweepMember* member : group.members) json.Value(member->run->id);
  WriteWhyFields(json.EndArray().Key("example").BeginObject(), *group.example);
  json.EndObject().EndObject();
}

}  // namespace

std::vector<Parameter> SweepParameters() {
  std::vector<Parameter> parameters = SubmitterFilter::Parameters();
  parameters.insert(parameters.begin(), {.name = "selector",
                                         .help = "In place of one run: all whose labels match this label selector.",
                                         .usage = "-l,--selector SELECTOR"});
  return parameters;
}

bool ChoosesSweep(const Arguments& arguments) {
  return arguments.Has("selector") || arguments.Has("submitter") || arguments.GetBoolean("mine");
}

std::string DescribeChoice(const Arguments& arguments) {
  std::vector<std::string_view> people = arguments.GetAll("submitter");
  if (arguments.GetBoolean("mine")) people.emplace_back("your name");
  const std::string_view selector = arguments.Get("selector");
  if (people.empty()) return std::string(selector);
  return fmt::format("{}{}{} as submitter", selector, selector.empty() ? "" : " and ", Join(people, " or "));
}

Result<Reply> ExplainSweep(Services& services, const Request& request) {
  const Result<RunFilter> filter = RunFilter::From(request, services.cluster);
  RETURN_IF_ERROR(filter);
  Result<Sweep> sweep = FindSweep(services, *filter, request);
  RETURN_IF_ERROR(sweep);
  ExplainUnsettled(services, *sweep, request);

  std::vector<SweepGroup> groups = GroupsOf(sweep->members);
  std::vector<std::string> in_words(groups.size());
  std::ranges::transform(groups, in_words.begin(), &SweepGroup::Describe);
  if (groups.size() > kMostSweepGroups) {
    sweep->errors.push_back(fmt::format("only the first {} of {} groups are shown", kMostSweepGroups, groups.size()));
    groups.resize(kMostSweepGroups);
  }
  ForEachInParallel(groups.size(), kSweepRunsAtOnce, [&](std::size_t i) {
    groups[i].example = AnswerWhy(services, groups[i].members.front()->run, request);
  });
  for (const SweepGroup& group : groups) AddErrorsOfGroup(group, sweep->errors);

  JsonWriter json;
  BeginAnswer(json, services.cluster.Now(), sweep->errors);
  json.FieldOrNull("namespace", NamespaceOf(services.cluster, filter->scope()));
  json.FieldOrNull("selector", request.arguments.Get("selector")).Field("total", sweep->members.size());
  json.Field("summary", DescribeSweep(std::ssize(sweep->members), DescribeChoice(request.arguments), in_words));
  json.Key("groups").BeginArray();
  for (const SweepGroup& group : groups) WriteSweepGroup(json, group);
  return StreamOf(json.EndArray().EndObject().Take());
}

}  // namespace runlens
