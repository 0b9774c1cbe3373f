#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/text/strings.h"
#include "sources/nomad/decode.h"
#include "sources/nomad/job_state.h"
#include "sources/nomad/mirror.h"

namespace runlens {
namespace {

using JobKey = std::pair<Text, Text>;  // Namespace and ID.
using Jobs = std::map<JobKey, JobState>;

void PutDeployment(NomadDeployment deployment, JobState& state) {
  if (!state.deployment || state.deployment->create_index <= deployment.create_index) {
    state.deployment = std::move(deployment);
  }
}

void PutEvaluation(const NomadEvaluation& evaluation, JobState& state) {
  state.blocked.erase(evaluation.id);
  if (evaluation.status == "blocked") state.blocked[evaluation.id] = evaluation;
}

// The event stream leaves the version out.
std::int64_t VersionOf(const Allocation& allocation, const JobState& state) {
  if (state.deployment && allocation.deployment_id == state.deployment->id) return state.deployment->job_version;
  const auto known = state.allocations.find(allocation.uid);
  if (known != state.allocations.end() && known->second->is_finished()) return known->second->job_version;
  // What goes on running under a batch job's new version has been updated in place.
  const bool follows_job = known == state.allocations.end() || (allocation.is_live() && !state.deployment);
  if (!follows_job) return known->second->job_version;
  return state.job ? state.job->version : -1;
}

// The job's status at `index` may then date from before the evaluation that retries it.
bool HasFailedSince(const JobState& state, std::int64_t index) {
  return std::ranges::any_of(state.allocations, [&](const auto& entry) {
    return entry.second->phase == Pod::Phase::kFailed && entry.second->modify_index >= index;
  });
}

class JobMirror : public Mirror {
 public:
  JobMirror(const NomadClient& client, std::string ns) : client_(&client), ns_(std::move(ns)) {}

  std::vector<Collection> Collections() const override {
    return {{System::kNomad, Kind::kOwner, "Nomad jobs", ns_}, {System::kNomad, Kind::kPod, "allocations", ns_}};
  }

  EventSubscription Subscription() const override {
    return {.topics = {"Job", "Allocation", "Deployment", "Evaluation"}, .ns = Namespace()};
  }

  Result<std::vector<BlockingQuery>> Reload(const std::stop_token& stop) override {
    Jobs fresh;
    std::vector<BlockingQuery> queries;
    const auto list = [&](const char* path, Fields query, const std::function<void(const Json&)>& on_item) {
      query.emplace_back("namespace", Namespace());
      queries.push_back({path, query});
      query.emplace_back("per_page", "2000");
      return client_->List({path, query, stop}, on_item).map([&](std::int64_t index) { queries.back().index = index; });
    };
    const auto state_of = [&](const Json& item) -> JobState& {
      return fresh[{item["Namespace"].string(), item["JobID"].string()}];
    };
    names_.clear();
    RETURN_IF_ERROR(list("/v1/jobs", {{"meta", "true"}}, [&](const Json& item) {
      NomadJob job = DecodeJob(item);
      JobState& state = fresh[{job.ns, job.name}];
      state.job = std::move(job);
    }));
    RETURN_IF_ERROR(
        list("/v1/deployments", {}, [&](const Json& item) { PutDeployment(DecodeDeployment(item), state_of(item)); }));
    RETURN_IF_ERROR(list("/v1/evaluations", {{"status", "blocked"}},
                         [&](const Json& item) { PutEvaluation(DecodeEvaluation(item), state_of(item)); }));
    RETURN_IF_ERROR(list("/v1/allocations", {{"resources", "true"}},
                         [&](const Json& item) { PutAllocation(item, state_of(item)); }));
    RETURN_IF_ERROR(ReadSpecifications(fresh, queries.front().index, stop));
    RETURN_IF_ERROR(CheckReach(stop));
    jobs_ = std::move(fresh);
    listed_at_ = {{"Deployment", queries[1].index}, {"Evaluation", queries[2].index}, {"Allocation", queries[3].index}};
    is_reloaded_ = true;
    is_in_doubt_ = false;
    return queries;
  }

  void Apply(const Json& event) override {
    const std::string& topic = event["Topic"].string();
    const Json& object = event["Payload"][topic];
    if (!object.is_object() || WasListed(topic, event["Index"].integer())) return;
    const JobKey key{object["Namespace"].string(), object[topic == "Job" ? "ID" : "JobID"].string()};
    JobState& state = jobs_[key];
    changed_jobs_.insert(key);
    if (topic == "Deployment") PutDeployment(DecodeDeployment(object), state);
    if (topic == "Evaluation") PutEvaluation(DecodeEvaluation(object), state);
    if (topic == "Allocation") {
      if (AllocationPtr allocation = PutAllocation(object, state)) allocations_.upserts.push_back(allocation);
    }
    if (topic != "Job") return;
    if (!event["Payload"]["Deleted"].boolean()) {
      state.job = DecodeJob(object);
      return;
    }
    owners_.removals.push_back(std::make_shared<const NomadJob>(DecodeJob(object)));
    state.job.reset();
    is_in_doubt_ |= !std::ranges::all_of(state.allocations, [](const auto& one) { return one.second->is_finished(); });
  }

  bool IsInDoubt() const override { return is_in_doubt_; }

  std::vector<Batch> TakeChanges() override {
    if (std::exchange(is_reloaded_, false)) {
      owners_ = allocations_ = {.replaces = true};
      for (const auto& [key, state] : jobs_) {
        changed_jobs_.insert(key);
        for (const auto& [id, allocation] : state.allocations) allocations_.upserts.push_back(allocation);
      }
    }
    for (const JobKey& key : std::exchange(changed_jobs_, {})) {
      if (const auto state = jobs_.find(key); state != jobs_.end()) AddOwner(state->second);
    }
    std::vector<Batch> batches{std::exchange(owners_, {}), std::exchange(allocations_, {})};
    for (std::size_t i = 0; i < batches.size(); ++i) batches[i].coverage.collection = Collections()[i];
    if (lacks_namespaces_.value_or(false)) {
      batches.front().coverage.skipped = {
          "Nomad lists only the namespaces that the token may read, and there can be others"};
    }
    return batches;
  }

 private:
  std::string Namespace() const { return ns_.empty() ? "*" : ns_; }

  // A list of all namespaces leaves out in silence those that the token may not read. Only a token that may read any
  // namespace may read one that does not exist.
  Result<void> CheckReach(const std::stop_token& stop) {
    if (!ns_.empty() || lacks_namespaces_.has_value()) return {};
    const Result<HttpResponse> reply = client_->Get({"/v1/jobs", {{"namespace", "runlens-any-namespace"}}, stop});
    if (!reply && reply.error().code != Code::kForbidden && reply.error().code != Code::kNotFound) {
      return Failure(reply.error());
    }
    lacks_namespaces_ = !reply && reply.error().code == Code::kForbidden;
    return {};
  }

  // The stream starts at the last write of a job, so it repeats what the other lists have, or have since forgotten.
  bool WasListed(const std::string& topic, std::int64_t index) const {
    const auto listed = listed_at_.find(topic);
    return listed != listed_at_.end() && index > 0 && index <= listed->second;
  }

  void AddOwner(JobState& state) {
    if (auto owner = OwnerOf(state)) owners_.upserts.push_back(std::move(owner));
    if (state.job) return;
    // A purged job's allocations linger until Nomad collects them. Only those that still run matter.
    std::erase_if(allocations_.upserts, [&](const ObjectPtr& pod) {
      return state.allocations.contains(pod->uid) && As<Pod>(pod.get())->is_finished();
    });
    std::erase_if(state.allocations, [&](const auto& entry) {
      if (entry.second->is_finished()) allocations_.removals.push_back(entry.second);
      return entry.second->is_finished();
    });
  }

  // Null if a newer state of it is known.
  AllocationPtr PutAllocation(const Json& item, JobState& state) {
    Allocation allocation = DecodeAllocation(item, pool_);
    const auto known = state.allocations.find(allocation.uid);
    if (known != state.allocations.end() && known->second->modify_index > allocation.modify_index) return nullptr;
    if (allocation.job_version < 0) allocation.job_version = VersionOf(allocation, state);
    if (names_.try_emplace(allocation.name, allocation.uid).first->second != allocation.uid) {
      allocation.name = allocation.uid;
    }
    if (state.job && state.job->scheduler == "batch") {
      const std::string_view slot = allocation.slot;
      allocation.labels["nomad/index"] = Before(slot.substr(slot.rfind('[') + 1), "]");
    }
    AllocationPtr& place = state.allocations[allocation.uid];
    return place = std::make_shared<const Allocation>(std::move(allocation));
  }

  // The list lacks groups and counts. A batch job that ran to its end can do without, and there can be thousands.
  Result<void> ReadSpecifications(Jobs& fresh, std::int64_t index, const std::stop_token& stop) const {
    std::vector<std::optional<NomadJob>*> unread;
    for (auto& [key, state] : fresh) {
      if (!state.job || state.job->is_template) continue;
      const auto before = jobs_.find(key);
      const NomadJob* known = before == jobs_.end() || !before->second.job ? nullptr : &*before->second.job;
      const bool is_dead = state.job->is_dead;
      if (known != nullptr && known->version >= 0 && known->modify_index == state.job->modify_index) {
        state.job = *known;
        state.job->is_dead = is_dead;
      } else if (!is_dead || !state.job->is_batch() || state.job->is_stopped || HasFailedSince(state, index)) {
        unread.push_back(&state.job);
      }
    }
    std::vector<Result<void>> outcomes(unread.size());
    ForEachInParallel(unread.size(), kParallelNomadRequests, [&](std::size_t i) {
      std::optional<NomadJob>& job = *unread[i];
      const NomadRequest request{"/v1/job/" + EscapeUrl(job->name), {{"namespace", job->ns.str()}}, stop};
      outcomes[i] = client_->GetJson(request).map([&](const Json& whole) { job = DecodeJob(whole); });
    });
    for (const Result<void>& outcome : outcomes) {
      if (!outcome && outcome.error().code != Code::kNotFound) return outcome;
    }
    return {};
  }

  const NomadClient* client_;
  std::string ns_;
  TextPool pool_;
  Jobs jobs_;
  std::map<Text, Text> names_;                     // The allocation that has each short ID.
  std::map<std::string, std::int64_t> listed_at_;  // By topic.
  std::optional<bool> lacks_namespaces_;
  bool is_reloaded_ = false;
  // A purge can delete live allocations with no event, or leave them to stop. Only a list tells which.
  bool is_in_doubt_ = false;
  std::set<JobKey> changed_jobs_;
  Batch owners_;
  Batch allocations_;
};

}  // namespace

std::unique_ptr<Mirror> MirrorJobs(const NomadClient& client, const std::string& ns) {
  return std::make_unique<JobMirror>(client, ns);
}

}  // namespace runlens
