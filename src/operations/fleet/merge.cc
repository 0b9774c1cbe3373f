#include "operations/fleet/merge.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "operations/fleet/json_edits.h"
#include "operations/reply.h"
#include "operations/services.h"

namespace runlens {
namespace {

// Gives rows their cluster, and knows those that two contexts of one cluster both have.
class RowMarker {
 public:
  explicit RowMarker(const std::vector<Answer>& answers) {
    for (const Answer& answer : answers) {
      if (answer.counts() && answer.twin != nullptr) seen_twice_.insert(answer.twin);
    }
  }

  // Nothing for a row that came before.
  std::optional<Json> Mark(const Json& row, const Answer& answer) {
    const Services* cluster = answer.twin != nullptr ? answer.twin : answer.services;
    if (seen_twice_.contains(cluster) && !seen_.emplace(cluster, IdentityOf(row)).second) return std::nullopt;
    Json marked = InCluster(row, *answer.services);
    return answer.state == ClusterState::kStale && row.is_object() ? With(marked, "stale", Json(true)) : marked;
  }

 private:
  static std::string IdentityOf(const Json& row) {
    if (row["name"].is_null()) return row.Dump();
    return Json(Json::Array{row["uid"], row["namespace"], row["name"], row["scheduler"]}).Dump();
  }

  std::set<const Services*> seen_twice_;
  std::set<std::pair<const Services*, std::string>> seen_;
};

Json SumOverAnswers(const std::vector<Answer>& answers, std::string_view key) {
  std::optional<Json> sum;
  for (const Answer& answer : answers) {
    if (answer.counts()) sum = sum ? SumOf(*sum, (*answer.head)[key]) : (*answer.head)[key];
  }
  return sum.value_or(Json());
}

// GPU totals keep their members when they are unknown.
Json UnknownLike(const Json& figure) {
  Json::Object members = figure.members();
  if (std::ranges::count(members, "used", &Json::Object::value_type::first) == 0) return {};
  std::erase_if(members, [](const auto& member) { return member.first == "slices"; });
  for (auto& member : members) member.second = Json();
  return Json(std::move(members));
}

}  // namespace

Result<void> Gather(const FleetQuestion& question, const MergeRules& rules, std::vector<Answer>& answers,
                    bool may_lack) {
  AskClusters(question, rules.rows, answers);
  if (question.request.stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");
  RETURN_IF_ERROR(CheckAnyReplied(answers));
  for (Answer& answer : answers) {
    if (!may_lack || answer.head || answer.head.error().code != Code::kNotFound) continue;
    // What a stale cluster lacks may have come since.
    if (StateOf(answer.services->cluster) == ClusterState::kStale) continue;
    answer.state = ClusterState::kOk;
    answer.problem.clear();
  }
  MarkDuplicates(*question.fleet, question.request.arguments.Get("namespace"), answers);
  return {};
}

Json JoinLists(const std::vector<Answer>& answers, const std::function<const Json&(const Json& head)>& list_in) {
  RowMarker marker(answers);
  Json::Array joined;
  for (const Answer& answer : answers) {
    if (!answer.counts()) continue;
    for (const Json& row : list_in(*answer.head).items()) {
      if (std::optional<Json> marked = marker.Mark(row, answer)) joined.push_back(*std::move(marked));
    }
  }
  return Json(std::move(joined));
}

Json SumOverClusters(const std::vector<Answer>& answers,
                     const std::function<const Json&(const Json& head)>& figure_in) {
  std::optional<Json> sum;
  Json unknown;
  for (const Answer& answer : answers) {
    if (!answer.head) continue;
    const Json& figure = figure_in(*answer.head);
    unknown = UnknownLike(figure);
    if (answer.state == ClusterState::kOk && answer.twin == nullptr) sum = sum ? SumOf(*sum, figure) : figure;
  }
  return sum.value_or(unknown);
}

Json MergeHeads(const FleetQuestion& question, const MergeRules& rules, const std::vector<Answer>& answers) {
  auto first = std::ranges::find_if(answers, &Answer::counts);
  const bool any_counts = first != answers.end();
  if (!any_counts) first = std::ranges::find_if(answers, [](const Answer& answer) { return answer.head.has_value(); });
  Json::Object head = first->head->members();
  for (auto& [name, value] : head) {
    const std::string_view key = name;
    const auto is_among = [&](const std::vector<std::string_view>& keys) { return std::ranges::count(keys, key) > 0; };
    const auto member = [&](const Json& reply) -> const Json& { return reply[key]; };
    if (key == "errors") value = Json(ErrorsOf(answers));
    if (is_among(rules.lists)) value = JoinLists(answers, member);
    if (is_among(rules.sums) && any_counts) value = SumOverAnswers(answers, key);
    if (is_among(rules.sums_of_cluster)) value = SumOverClusters(answers, member);
    for (const Answer& answer : answers) {
      if (!answer.counts()) continue;
      const Json& other = member(*answer.head);
      if (key == "observed_at" && other.string() > value.string()) value = other;
      if (key == "namespace" && other.string() != value.string()) value = Json();
    }
  }
  std::vector<std::string_view> own = rules.own;
  own.insert(own.end(), rules.sums.begin(), rules.sums.end());
  own.insert(own.end(), rules.sums_of_cluster.begin(), rules.sums_of_cluster.end());
  own.emplace_back("namespace");
  return With(Json(std::move(head)), "clusters", ClustersOf(question, answers, own));
}

void ForEachRowInOrder(const std::vector<Answer>& answers, const RowOrder& order,
                       const std::function<bool(std::size_t answer, const Json& row)>& visit) {
  // Only the next row of each cluster is held parsed, since a parsed row is several times its text.
  struct Place {
    std::size_t answer;
    std::size_t next = 0;
    Json row;
  };
  std::vector<Place> places;
  const auto advance = [&](Place& place) {
    const std::vector<std::string>& rows = answers[place.answer].rows;
    if (place.next == rows.size()) return false;
    place.row = Json::Parse(rows[place.next++]).value_or(Json());
    return true;
  };
  for (std::size_t index = 0; index < answers.size(); ++index) {
    if (Place place{.answer = index}; advance(place)) places.push_back(std::move(place));
  }
  while (!places.empty()) {
    const auto first = order ? std::ranges::min_element(places, order, &Place::row) : places.begin();
    if (!visit(first->answer, first->row)) return;
    if (!advance(*first)) places.erase(first);
  }
}

std::vector<std::string> MergeRows(const std::vector<Answer>& answers, const RowOrder& order) {
  RowMarker marker(answers);
  std::vector<std::string> rows;
  ForEachRowInOrder(answers, order, [&](std::size_t index, const Json& row) {
    if (const std::optional<Json> marked = marker.Mark(row, answers[index])) rows.push_back(marked->Dump());
    return true;
  });
  return rows;
}

Reply MergedReply(const Json& head, std::string_view rows_key, std::vector<std::string> rows) {
  ReplyBuilder reply;
  reply.Add([head](JsonWriter& json) {
    json.BeginObject();
    for (const auto& [key, value] : head.members()) json.Field(key, value);
  });
  reply.AddArray(std::string(rows_key), std::move(rows),
                 [](JsonWriter& json, const std::string& row) { json.Raw(row); });
  reply.Add([](JsonWriter& json) { json.EndObject(); });
  return reply.Build();
}

}  // namespace runlens
