#include "sources/nomad/job_reader.h"

#include <algorithm>
#include <utility>

#include "base/secrets/secrets.h"
#include "base/text/strings.h"
#include "sources/nomad/decode.h"

namespace runlens {
namespace {

constexpr int kMostTries = 5;
constexpr std::size_t kUuidLength = 36;

// All else is the job's specification.
constexpr std::string_view kBookkeeping[] = {"Version",        "Stable",    "SubmitTime",        "CreateIndex",
                                             "ModifyIndex",    "Status",    "StatusDescription", "NomadTokenID",
                                             "JobModifyIndex", "VersionTag"};

// Nomad writes the members of a map in no fixed order.
std::string Canonical(const Json& value, std::span<const std::string_view> left_out = {}) {
  std::vector<std::string> parts;
  for (const auto& [key, member] : value.members()) {
    if (std::ranges::count(left_out, key) == 0) parts.push_back(key + ":" + Canonical(member));
  }
  std::ranges::sort(parts);
  for (const Json& item : value.items()) parts.push_back(Canonical(item));
  return parts.empty() ? value.Dump() : "(" + Join(parts, ",") + ")";
}

// Adds to `now` those of `before` that it lacks and that are `worth_keeping`, and puts the oldest first.
template <typename Item, typename Key, typename Keep>
void KeepCollected(std::vector<Item>& now, const std::vector<Item>& before, Key key, Keep worth_keeping) {
  std::ranges::sort(now, {}, key);
  const auto fresh = static_cast<std::ptrdiff_t>(now.size());
  for (const Item& item : before) {
    const bool is_there = std::ranges::binary_search(now.begin(), now.begin() + fresh, key(item), {}, key);
    if (!is_there && worth_keeping(item)) now.push_back(item);
  }
  std::ranges::sort(now, {}, key);
}

void KeepCollected(JobRecord& now, const JobRecord& before) {
  if (now.versions.empty()) return;
  const std::int64_t born = now.versions.back().create_index;
  std::erase_if(now.evaluations, [&](const NomadEvaluation& e) { return e.create_index < born; });
  std::erase_if(now.allocations, [&](const AllocationPtr& a) { return a->create_index < born; });
  std::ranges::stable_sort(now.evaluations, {}, &NomadEvaluation::create_index);
  KeepCollected(
      now.versions, before.versions, [](const NomadJob& job) { return job.version; },
      [&](const NomadJob& job) { return job.create_index == born; });
  KeepCollected(
      now.deployments, before.deployments, [](const NomadDeployment& d) { return d.create_index; },
      [](const NomadDeployment& d) { return d.is_over(); });
  KeepCollected(
      now.allocations, before.allocations, [](const AllocationPtr& a) { return std::pair(a->create_index, a->uid); },
      [&](const AllocationPtr& a) { return a->is_finished() && a->create_index >= born; });
}

Result<std::vector<NomadEvaluation>> EvaluationsStartingWith(const NomadClient& client, std::string_view start,
                                                             const std::string& ns, const std::stop_token& stop) {
  // Nomad takes only whole bytes.
  std::string prefix(start.substr(0, 8));
  prefix.resize(prefix.size() / 2 * 2);
  std::vector<NomadEvaluation> found;
  RETURN_IF_ERROR(
      client.List({"/v1/evaluations", {{"prefix", prefix}, {"namespace", ns}}, stop}, [&](const Json& item) {
        if (item["ID"].string().starts_with(start)) found.push_back(DecodeEvaluation(item));
      }));
  return found;
}

}  // namespace

JobReader::JobReader(const NomadClient& client, std::string ns, std::string job)
    : client_(&client), ns_(std::move(ns)), job_(std::move(job)) {}

Result<JobRecord> JobReader::Read(const std::stop_token& stop) {
  for (int tries = 0; tries < kMostTries; ++tries) {
    JobRecord record;
    const Result<std::int64_t> modify_index = ReadParts(record, stop);
    const Result<void> read = modify_index.and_then([&](std::int64_t /*index*/) { return ReadVersions(record, stop); });
    if (!read && read.error().code == Code::kNotFound) return JobRecord();
    RETURN_IF_ERROR(read);
    if (record.versions.empty() || record.versions.back().modify_index != *modify_index) continue;
    KeepCollected(record, last_);
    return last_ = std::move(record);
  }
  return Fail(Code::kUnavailable, "the job changes faster than it can be read");
}

// In the order in which Nomad writes them, so that what one part tells of is there in the next.
Result<std::int64_t> JobReader::ReadParts(JobRecord& record, const std::stop_token& stop) {
  const Result<NomadJob> job = ReadJob(*client_, ns_, job_, stop);
  RETURN_IF_ERROR(job);
  std::vector<BlockingQuery> queries;
  const auto list = [&](std::string_view part, const std::function<void(const Json&)>& on_item) {
    const BlockingQuery query{fmt::format("/v1/job/{}/{}", EscapeUrl(job_), part), {{"namespace", ns_}}};
    return client_->List({query.path, query.query, stop}, on_item).map([&](std::int64_t index) {
      queries.push_back({query.path, query.query, index});
    });
  };
  RETURN_IF_ERROR(list("evaluations", [&](const Json& item) { record.evaluations.push_back(DecodeEvaluation(item)); }));
  RETURN_IF_ERROR(list("deployments", [&](const Json& item) { record.deployments.push_back(DecodeDeployment(item)); }));
  RETURN_IF_ERROR(list("allocations", [&](const Json& item) {
    record.allocations.push_back(std::make_shared<const Allocation>(DecodeAllocation(item, pool_)));
  }));
  queries_ = std::move(queries);
  record.versions.push_back(*job);
  return job->modify_index;
}

Result<void> JobReader::ReadVersions(JobRecord& record, const std::stop_token& stop) const {
  const bool is_dead = record.versions.back().is_dead;
  const Result<Json> reply = client_->GetJson(
      {fmt::format("/v1/job/{}/versions", EscapeUrl(job_)), {{"namespace", ns_}, {"diffs", "true"}}, stop});
  RETURN_IF_ERROR(reply);
  const Json::Array& newest_first = (*reply)["Versions"].items();
  const Json::Array& diffs = (*reply)["Diffs"].items();
  record.versions.clear();
  for (std::size_t i = newest_first.size(); i-- > 0;) {
    NomadJob& version = record.versions.emplace_back(DecodeJob(newest_first[i]));
    version.spec_hash = std::hash<std::string>()(Canonical(newest_first[i], kBookkeeping));
    version.is_dead = is_dead;  // A version's own status is the one that the job had when it was made.
    if (i < diffs.size()) version.changes = ChangedFields(diffs[i]);
  }
  return {};
}

EventSubscription JobReader::Subscription() const {
  EventSubscription subscription{.ns = ns_};
  for (const std::string_view topic : {"Job", "Deployment", "Evaluation", "Allocation"}) {
    // A topic cannot name a job that has a colon in its ID.
    subscription.topics.push_back(fmt::format("{}:{}", topic, Contains(job_, ":") ? "*" : job_));
  }
  if (!queries_.empty()) subscription.after_index = queries_.front().index;
  return subscription;
}

Result<NomadEvaluation> FindEvaluation(const NomadClient& client, std::string_view id, const std::string& ns,
                                       const std::stop_token& stop) {
  const auto missing = [&] {
    return Fail(Code::kNotFound, "no evaluation \"{}\"; Nomad forgets one after an hour, so try the job's name", id);
  };
  if (id.size() == kUuidLength) {
    const Result<Json> whole =
        client.GetJson({"/v1/evaluation/" + EscapeUrl(id), {{"namespace", ns.empty() ? "default" : ns}}, stop});
    if (!whole && (whole.error().code == Code::kNotFound || Contains(whole.error().message, "UUID"))) return missing();
    return whole.map(DecodeEvaluation);
  }
  auto found = EvaluationsStartingWith(client, id, ns.empty() ? "*" : ns, stop);
  if (!ns.empty() && (found ? found->empty() : found.error().code == Code::kForbidden)) {
    auto anywhere = EvaluationsStartingWith(client, id, "*", stop);
    if (anywhere && !anywhere->empty()) found = std::move(anywhere);
  }
  RETURN_IF_ERROR(found);
  if (found->empty()) return missing();
  if (found->size() > 1) return Fail(Code::kAmbiguous, "{} evaluations begin with \"{}\"", found->size(), id);
  return found->front();
}

Result<NomadJob> ReadJob(const NomadClient& client, const std::string& ns, const std::string& job,
                         const std::stop_token& stop) {
  Result<NomadJob> read = client.GetJson({"/v1/job/" + EscapeUrl(job), {{"namespace", ns}}, stop}).map(DecodeJob);
  // The agent takes a name that ends in "/summary" or the like for a request about another job.
  if (read && read->name != job) return Fail(Code::kNotFound, "job not found");
  return read;
}

Result<std::string> FindNewestChild(const NomadClient& client, const NomadJob& parent, const std::stop_token& stop) {
  std::pair<std::int64_t, std::string> newest;
  const Fields query{{"prefix", parent.name.str() + "/"}, {"namespace", parent.ns.str()}};
  RETURN_IF_ERROR(client.List({"/v1/jobs", query, stop}, [&](const Json& item) {
    if (parent.name != item["ParentID"].string()) return;
    newest = std::max(newest, {item["CreateIndex"].integer(), item["ID"].string()});
  }));
  return newest.second;
}

Result<std::optional<FailingCheck>> ReadFailingCheck(const NomadClient& client, const Allocation& allocation,
                                                     const std::stop_token& stop) {
  const Result<Json> checks =
      client.GetJson({.path = fmt::format("/v1/client/allocation/{}/checks", EscapeUrl(allocation.uid)),
                      .query = {{"namespace", allocation.ns.str()}},
                      .stop = stop,
                      .idle_timeout = 3s});
  RETURN_IF_ERROR(checks);
  for (const auto& [id, check] : checks->members()) {
    // A readiness check does not count towards a deployment's health.
    if (check["Status"].string() != "failure" || check["Mode"].string() == "readiness") continue;
    return FailingCheck{check["Check"].string(), check["Service"].string(), check["StatusCode"].integer(),
                        MaskSecrets(check["Output"].string())};
  }
  return std::nullopt;
}

}  // namespace runlens
