#include "operations/fleet/answers.h"

#include <algorithm>
#include <utility>

#include "base/json/json_splitter.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "operations/fleet/json_edits.h"
#include "operations/services.h"

namespace runlens {
namespace {

Result<Json> SplitReply(ByteStream& reply, std::string_view rows_key, std::vector<std::string>& rows) {
  JsonSplitter splitter(reply, std::string(rows_key));
  Json::Object head;
  while (true) {
    const Result<std::optional<JsonPart>> next = splitter.Next();
    RETURN_IF_ERROR(next);
    const JsonPart part = next->value_or(JsonPart());
    if (part.type == JsonPart::Type::kEnd) return Json(std::move(head));
    if (part.type == JsonPart::Type::kElement) {
      rows.emplace_back(part.json);
      continue;
    }
    Result<Json> value = Json::Parse(part.json);
    RETURN_IF_ERROR(value);
    head.emplace_back(part.key, *std::move(value));
  }
}

// A source calls its cluster as the kubeconfig's entry does, and the user knows it by its context.
std::string_view WithoutSourceName(const Services& services, std::string_view message) {
  const std::string own = services.cluster.sources().front()->Describe() + ": ";
  return message.starts_with(own) ? message.substr(own.size()) : message;
}

std::string UnderName(const Services& services, std::string_view message) {
  return fmt::format("cluster \"{}\": {}", services.name, WithoutSourceName(services, message));
}

Json DescribeCluster(std::string name, ClusterState state, const std::string& problem) {
  return Json(Json::Object{{"name", Json(std::move(name))},
                           {"state", Json(std::string(ClusterStateName(state)))},
                           {"error", problem.empty() ? Json() : Json(problem)}});
}

std::string SameClusterAs(const Services& stand_in) {
  return fmt::format("it is the same cluster as \"{}\"", stand_in.name);
}

Json WithFlagInSteps(const Json& verdict, const std::string& flag) {
  Json::Array steps;
  Json::Array texts;
  for (const Json& step : verdict["steps"].items()) {
    const std::string& text = step["text"].string();
    const bool takes_flag = step["program"].string() == "runlens" ||
                            (step["program"].string() == "kubectl" && flag.starts_with("--context"));
    const bool has_flag = Contains(text, " --context ") || Contains(text, " --all-contexts");
    texts.emplace_back(takes_flag && !has_flag ? fmt::format("{} {}", text, flag) : text);
    steps.push_back(With(step, "text", texts.back()));
  }
  return With(With(verdict, "steps", Json(std::move(steps))), "next_steps", Json(std::move(texts)));
}

}  // namespace

void Answer::Take(Result<Json> reply) {
  head = std::move(reply);
  const ClusterState known = services->cluster.IsWatching() ? StateOf(services->cluster) : ClusterState::kOk;
  const Json::Array none;
  const Json::Array& errors = head ? (*head)["errors"].items() : none;
  const std::string first_error = !head ? head.error().message : errors.empty() ? "" : errors.front().string();
  if (!head && head.error().code == Code::kForbidden) {
    state = ClusterState::kForbidden;
  } else if (!head || ((*head)["available"].is_bool() && !(*head)["available"].boolean())) {
    state = known == ClusterState::kLoading ? known : ClusterState::kUnavailable;
  } else {
    state = known == ClusterState::kStale ? known : ClusterState::kOk;
  }
  problem = state == ClusterState::kOk ? "" : WithoutSourceName(*services, first_error);
  if (!counts()) rows.clear();
}

std::vector<Answer> PrepareAnswers(const FleetQuestion& question) {
  std::vector<Answer> answers;
  for (Services* services : question.clusters)
    answers.push_back({.services = services, .arguments = question.request.arguments});
  return answers;
}

void AskClusters(const FleetQuestion& question, std::string_view rows_key, std::span<Answer> answers) {
  std::vector<Services*> clusters(answers.size());
  std::ranges::transform(answers, clusters.begin(), &Answer::services);
  std::vector<Json> heads(answers.size());
  const auto ask = [&](std::size_t index, const std::stop_token& stop) {
    Answer& answer = answers[index];
    answer.rows.clear();
    return Invoke(*question.operation, *answer.services,
                  {.caller = question.request.caller,
                   .arguments = answer.arguments,
                   .stop = stop,
                   .elsewhere = question.request.elsewhere})
        .and_then([&](const Reply& reply) { return SplitReply(*reply, rows_key, answer.rows); })
        .map([&](Json head) { heads[index] = std::move(head); });
  };
  const std::vector<Result<void>> outcomes = question.fleet->AskEach(clusters, question.request.stop, ask);
  for (std::size_t index = 0; index < answers.size(); ++index)
    answers[index].Take(outcomes[index].map([&] { return std::move(heads[index]); }));
}

void MarkDuplicates(const Fleet& fleet, std::string_view ns, std::vector<Answer>& answers) {
  std::vector<Services*> counted;
  for (const Answer& answer : answers) {
    if (answer.counts()) counted.push_back(answer.services);
  }
  for (const auto& [duplicate, stand_in] : fleet.DuplicatesAmong(counted, ns)) {
    Answer& answer = *std::ranges::find(answers, duplicate, &Answer::services);
    answer.state = ClusterState::kDuplicate;
    answer.problem = SameClusterAs(*stand_in);
    answer.rows.clear();
  }
  for (auto answer = answers.begin(); answer != answers.end(); ++answer) {
    const auto twin = std::find_if(answers.begin(), answer, [&](const Answer& earlier) {
      return earlier.counts() && fleet.AreOneCluster(*earlier.services, *answer->services);
    });
    answer->twin = twin == answer ? nullptr : twin->services;
  }
}

Result<void> CheckAnyReplied(const std::vector<Answer>& answers) {
  if (std::ranges::any_of(answers, [](const Answer& answer) { return answer.head.has_value(); })) return {};
  Error error = answers.front().head.error();
  const auto says_the_same = [&](const Answer& answer) { return answer.head.error().message == error.message; };
  if (IsAboutTheQuestion(error.code) && std::ranges::all_of(answers, says_the_same)) return Failure(error);
  // What is asked for may well be in a cluster that could not be read, and another's refusal says less than that.
  const auto weight = [](Code code) { return code == Code::kForbidden ? 0 : IsAboutTheQuestion(code) ? 1 : 2; };
  std::vector<std::string> reasons;
  for (const Answer& answer : answers) {
    if (weight(answer.head.error().code) > weight(error.code)) error.code = answer.head.error().code;
    reasons.push_back(UnderName(*answer.services, answer.head.error().message));
  }
  return Fail(error.code, "{}", Join(reasons, "; "));
}

Json::Array ErrorsOf(const std::vector<Answer>& answers) {
  Json::Array errors;
  for (const Answer& answer : answers) {
    if (!answer.counts() && answer.state != ClusterState::kDuplicate && answer.state != ClusterState::kOk)
      errors.emplace_back(UnderName(*answer.services, answer.problem));
  }
  for (const Answer& answer : answers) {
    if (!answer.counts()) continue;
    for (const Json& error : (*answer.head)["errors"].items())
      errors.emplace_back(UnderName(*answer.services, error.string()));
  }
  return errors;
}

Json ClustersOf(const FleetQuestion& question, const std::vector<Answer>& answers,
                const std::vector<std::string_view>& members) {
  Json::Array clusters;
  for (const Answer& answer : answers) {
    Json::Object cluster = DescribeCluster(answer.services->name, answer.state, answer.problem).members();
    for (const auto& member : answer.counts() ? answer.head->members() : Json::Object()) {
      if (std::ranges::count(members, member.first) > 0) cluster.push_back(member);
    }
    clusters.emplace_back(std::move(cluster));
  }
  for (const auto& [duplicate, stand_in] : question.fleet->dropped()) {
    if (std::ranges::count(question.clusters, stand_in) > 0)
      clusters.push_back(DescribeCluster(duplicate->name, ClusterState::kDuplicate, SameClusterAs(*stand_in)));
  }
  return Json(std::move(clusters));
}

std::string FlagOf(const Services& services) {
  return services.cluster.nomad() != nullptr ? "--no-kubernetes" : "--context " + ShellWord(services.name);
}

Json InCluster(const Json& object, const Services& services) {
  if (!object.is_object() || object["cluster"].is_string()) return object;
  Json::Object members =
      object["steps"].is_array() ? WithFlagInSteps(object, FlagOf(services)).members() : object.members();
  for (auto& [key, value] : members) {
    if (key == "why" || key == "example") value = InCluster(value, services);
  }
  members.emplace(members.begin(), "cluster", Json(services.name));
  return Json(std::move(members));
}

Arguments WithoutArgument(const Arguments& arguments, std::string_view name) {
  Arguments::Values values = arguments.values();
  std::erase_if(values, [&](const auto& value) { return value.first == name; });
  return Arguments(std::move(values));
}

Arguments WithArgument(const Arguments& arguments, std::string_view name, std::string_view value) {
  Arguments changed = WithoutArgument(arguments, name);
  changed.Add(name, value);
  return changed;
}

}  // namespace runlens
