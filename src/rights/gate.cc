#include "rights/gate.h"

#include <algorithm>

#include "auth/authority.h"
#include "base/text/strings.h"
#include "cluster/cluster.h"

namespace runlens {
namespace {

// Nomad's namespaces are granted by name, on a resource that exists only in RBAC rules.
Right RightOnNomad(const std::string& ns, std::string subresource) {
  return {.verb = "get",
          .group = "runlens",
          .resource = "nomadnamespaces",
          .subresource = std::move(subresource),
          .name = ns};
}

Right RightToRunsOf(const SystemNamespace& place) {
  return place.first == System::kNomad ? RightOnNomad(place.second, "") : RightToListPods(place.second);
}

Right RightToLogsOf(const SystemNamespace& place) {
  return place.first == System::kNomad ? RightOnNomad(place.second, "log") : RightToReadLogs(place.second);
}

std::set<SystemNamespace> Listed(const Visibility::Namespaces& places) {
  std::set<SystemNamespace> listed;
  for (const auto& [system, namespaces] : places.some) {
    for (const std::string& ns : namespaces) listed.emplace(system, ns);
  }
  return listed;
}

// Those that the question itself names, in each system that is read.
std::set<SystemNamespace> NamespacesNamedIn(const Access& access, const Cluster& cluster) {
  std::set<SystemNamespace> named;
  for (const std::string& ns : {access.ns, access.ns_of_run}) {
    if (ns.empty()) continue;
    for (const std::unique_ptr<Source>& source : cluster.sources()) named.emplace(source->system(), ns);
  }
  return named;
}

// Adds those of `places` to `granted` in which the caller has the right.
Result<void> SurveyRights(Authority& authority, const Access& access, const std::set<SystemNamespace>& places,
                          Right (*right_in)(const SystemNamespace&), Visibility::Namespaces& granted) {
  std::vector<Right> rights(places.size());
  std::ranges::transform(places, rights.begin(), right_in);
  const Result<std::vector<bool>> allowed = authority.AuthorizeEach(access.caller, rights, access.stop);
  RETURN_IF_ERROR(allowed);
  auto answer = allowed->begin();
  for (const auto& [system, ns] : places) {
    if (*answer++) granted.some[system == System::kNomad ? system : System::kKubernetes].insert(ns);
  }
  return {};
}

std::vector<Right> RightsBehind(const Visibility::Grants& grants) {
  std::vector<Right> rights;
  if (grants.runs.all) rights.push_back(RightToListPods());
  if (grants.logs.all) rights.push_back(RightToReadLogs());
  if (grants.nodes) rights.push_back(RightToListNodes());
  if (grants.cluster_queues) rights.push_back(RightToListClusterQueues());
  for (const SystemNamespace& place : Listed(grants.runs)) rights.push_back(RightToRunsOf(place));
  for (const SystemNamespace& place : Listed(grants.logs)) rights.push_back(RightToLogsOf(place));
  return rights;
}

class GuardedReply final : public ByteStream {
 public:
  GuardedReply(const Gate& gate, Access access, Visibility visibility, std::unique_ptr<ByteStream> reply)
      : gate_(&gate), access_(std::move(access)), visibility_(std::move(visibility)), reply_(std::move(reply)) {}

  Result<std::string_view> Read() override {
    // Checked afterwards, because a followed log can wait for hours.
    Result<std::string_view> piece = reply_->Read();
    if (const auto now = std::chrono::steady_clock::now(); now >= checked_at_ + kRecheckInterval) {
      RETURN_IF_ERROR(gate_->Recheck(access_, visibility_));
      checked_at_ = now;
    }
    return piece;
  }

 private:
  const Gate* gate_;
  Access access_;
  Visibility visibility_;
  std::unique_ptr<ByteStream> reply_;
  std::chrono::steady_clock::time_point checked_at_ = std::chrono::steady_clock::now();
};

}  // namespace

Result<Visibility> Gate::Admit(const Access& access) const {
  const Caller& caller = access.caller;
  if (!IsGuarded() && caller.name.empty()) return Visibility();
  // Either is a front end that was wired wrongly, which must not open the door.
  if (!IsGuarded() || caller.name.empty()) return Fail(Code::kInternal, "the caller's rights cannot be checked");

  const bool wants_logs = access.shows == Shows::kRunsAndLogs || access.shows == Shows::kEverything;
  std::vector<Right> rights = {RightToListPods(), RightToListNodes(), RightToListClusterQueues()};
  if (wants_logs) rights.push_back(RightToReadLogs());
  const Result<std::vector<bool>> allowed = authority_->AuthorizeEach(caller, rights, access.stop);
  RETURN_IF_ERROR(allowed);
  for (std::size_t i = 0; i < rights.size() && access.shows == Shows::kEverything; ++i) {
    if (!(*allowed)[i]) return Forbid(caller, rights[i]);
  }
  Visibility::Grants grants{.runs = {.all = (*allowed)[0]},
                            .logs = {.all = wants_logs && allowed->back()},
                            .nodes = (*allowed)[1],
                            .cluster_queues = (*allowed)[2]};
  if (access.shows == Shows::kNodes && !grants.nodes) return Forbid(caller, RightToListNodes());
  if (!grants.runs.all) RETURN_IF_ERROR(AddRuns(access, grants));
  RETURN_IF_ERROR(CheckEnough(access, grants));
  if (wants_logs && !grants.logs.all) RETURN_IF_ERROR(AddLogs(access, grants));
  return Visibility(std::move(grants));
}

Result<void> Gate::AddRuns(const Access& access, Visibility::Grants& grants) const {
  // These go first and by themselves, because a "no" in a long survey is believed for longer.
  const std::set<SystemNamespace> named = NamespacesNamedIn(access, *cluster_);
  RETURN_IF_ERROR(SurveyRights(*authority_, access, named, RightToRunsOf, grants.runs));
  const std::set<SystemNamespace> known = known_.Get();
  RETURN_IF_ERROR(SurveyRights(*authority_, access, known, RightToRunsOf, grants.runs));
  for (const auto& [system, ns] : known) {
    if (system == System::kKubernetes && !grants.runs.Contains(system, ns)) grants.hidden.insert(ns);
  }
  return {};
}

Result<void> Gate::AddLogs(const Access& access, Visibility::Grants& grants) const {
  const std::set<SystemNamespace> named = NamespacesNamedIn(access, *cluster_);
  RETURN_IF_ERROR(SurveyRights(*authority_, access, named, RightToLogsOf, grants.logs));
  const bool is_anywhere = grants.runs.all || access.wants_logs_anywhere;
  return SurveyRights(*authority_, access, is_anywhere ? known_.Get() : Listed(grants.runs), RightToLogsOf,
                      grants.logs);
}

// An empty answer would pass for a quiet cluster.
Result<void> Gate::CheckEnough(const Access& access, const Visibility::Grants& grants) const {
  if (grants.runs.all) return {};
  if (const std::string_view ns = access.ns; !ns.empty()) {
    const auto has_it = [&](const auto& of_system) { return of_system.second.contains(ns); };
    if (std::ranges::none_of(grants.runs.some, has_it)) return Forbid(access.caller, RightToListPods(ns));
  }
  if (!grants.runs.some.empty() || access.shows == Shows::kNodes ||
      (access.shows == Shows::kQueues && grants.cluster_queues))
    return {};
  if (!cluster_->IsSynced()) return Fail(Code::kUnavailable, "the cluster has not been read yet");
  return Fail(Code::kForbidden, "user \"{}\" may not list pods in any namespace that this server reads",
              access.caller.name);
}

bool Gate::Denies(const Caller& caller, const Right& right, const std::stop_token& stop) const {
  if (!IsGuarded()) return false;
  const Result<void> allowed = authority_->Authorize(caller, right, stop);
  return !allowed && allowed.error().code == Code::kForbidden;
}

Result<void> Gate::Recheck(const Access& access, const Visibility& visibility) const {
  if (!IsGuarded()) return {};
  const std::vector<Right> rights = RightsBehind(visibility.grants());
  const Result<std::vector<bool>> allowed = authority_->AuthorizeEach(access.caller, rights, access.stop);
  RETURN_IF_ERROR(allowed);
  for (std::size_t i = 0; i < rights.size(); ++i) {
    if (!(*allowed)[i]) return Forbid(access.caller, rights[i]);
  }
  return {};
}

std::unique_ptr<ByteStream> KeepGuarding(const Gate& gate, Access access, Visibility visibility,
                                         std::unique_ptr<ByteStream> reply) {
  return gate.IsGuarded()
             ? std::make_unique<GuardedReply>(gate, std::move(access), std::move(visibility), std::move(reply))
             : std::move(reply);
}

Result<void> CheckMayReadLogs(const Caller& caller, const Visibility& visibility, System system, std::string_view ns) {
  if (visibility.SeesLogs(system, ns)) return {};
  return Forbid(caller, RightToLogsOf({system, std::string(ns)}));
}

}  // namespace runlens
