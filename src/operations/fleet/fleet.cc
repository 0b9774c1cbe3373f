#include "operations/fleet/fleet.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "base/parallel.h"
#include "base/text/wording.h"
#include "base/time_limit.h"
#include "clients/kubernetes/client.h"
#include "history/identity/cluster_marks.h"
#include "operations/fleet/cluster_state.h"
#include "operations/services.h"

namespace runlens {
namespace {

using Steady = std::chrono::steady_clock;

constexpr Duration kBetweenIdentifications = 5s;
// A server starts without a cluster that takes longer to say who it is.
constexpr Duration kPatienceAtStart = 2s;

// One round trip. Nothing if the cluster is out of reach.
std::optional<Marks> ReadMarksAtOnce(const Cluster& cluster, const std::stop_token& stop) {
  Result<Marks> marks;
  Result<std::optional<NamespaceIdentity>> kube_system;
  ForEachInParallel(2, 2, [&](std::size_t index) {
    if (index == 0) marks = ReadQuickMarks(cluster, System::kKubernetes, stop);
    if (index == 1) kube_system = AskForNamespace(cluster, "kube-system", stop);
  });
  if (!marks && !kube_system && kube_system.error().code != Code::kForbidden) return std::nullopt;
  Marks found = marks.value_or(Marks());
  if (const std::optional<NamespaceIdentity> space = kube_system.value_or(std::nullopt))
    found.emplace(Mark::kKubeSystem, space->uid);
  return found;
}

bool WasTried(const Services* services) {
  std::stop_source at_once;
  at_once.request_stop();
  return services->cluster.AwaitFirstRead(at_once.get_token());
}

}  // namespace

Fleet::Fleet(std::vector<std::shared_ptr<Services>> members, FleetPatience patience)
    : owned_(std::move(members)), patience_(patience) {
  for (const std::shared_ptr<Services>& services : owned_) {
    members_.push_back(services.get());
    if (has_several()) services->fleet = this;
  }
}

Fleet::~Fleet() {
  for (std::jthread& thread : identifiers_) thread.request_stop();
}

Result<std::vector<Services*>> Fleet::Choose(const std::vector<std::string_view>& names) const {
  if (names.empty()) return members_;
  std::vector<Services*> chosen;
  for (const std::string_view name : names) {
    const auto named = std::ranges::find(owned_, name, &Services::name);
    if (named == owned_.end()) {
      std::vector<std::string> choices;
      for (const Services* services : members_) choices.push_back(services->name);
      return Fail(Code::kNotFound, "no cluster \"{}\" is read here, only {}", name, ListInWords(choices, 10));
    }
    const auto duplicate = std::ranges::find(dropped_, named->get(), &Duplicate::services);
    Services* services = duplicate == dropped_.end() ? named->get() : duplicate->stand_in;
    if (std::ranges::count(chosen, services) == 0) chosen.push_back(services);
  }
  return chosen;
}

std::vector<Services*> Fleet::PeersOf(const Services& services) const {
  std::vector<Services*> peers = members_;
  std::erase_if(peers, [&](const Services* other) { return other == &services || AreOneCluster(*other, services); });
  for (const Duplicate& duplicate : DuplicatesAmong(peers, {})) std::erase(peers, duplicate.services);
  return peers;
}

Fleet::Contact Fleet::ContactOf(const Services& services) const {
  const std::scoped_lock lock(mutex_);
  const auto found = contacts_.find(&services);
  return found == contacts_.end() ? Contact() : found->second;
}

// What is watched answers from memory, and Nomad has no login to wait for.
bool Fleet::HasReplied(const Services& services) const {
  return services.cluster.IsWatching() || services.cluster.kubernetes() == nullptr || ContactOf(services).marks;
}

void Fleet::Identify(const Services& services, const std::stop_token& stop) {
  if (services.cluster.kubernetes() == nullptr || ContactOf(services).marks) return;
  std::optional<Marks> marks = ReadMarksAtOnce(services.cluster, stop);
  const std::scoped_lock lock(mutex_);
  if (marks) contacts_[&services].marks = std::move(marks);
}

Error Fleet::GiveUpOn(const Services& services, Duration waited) {
  const std::string_view what = HasReplied(services) ? "it is slow, and was not done after"
                                                     : "it is out of reach or waits for a login: no reply in";
  Error error{Code::kUnavailable, fmt::format("{} {}; --cluster-timeout waits longer", what, FormatAge(waited))};
  const std::scoped_lock lock(mutex_);
  if (!services.cluster.IsWatching()) contacts_[&services].given_up = error;
  return error;
}

std::vector<Result<void>> Fleet::AskEach(std::span<Services* const> clusters, const std::stop_token& stop,
                                         const Task& task) {
  std::mutex mutex;
  std::condition_variable_any news;
  std::vector<std::optional<Result<void>>> outcomes(clusters.size());
  std::size_t unfinished = clusters.size();
  const auto work = [&](const std::stop_token& own_stop, std::size_t index) {
    const Services& services = *clusters[index];
    std::thread identifier;
    Result<void> outcome;
    if (const std::optional<Error> given_up = ContactOf(services).given_up) {
      outcome = Failure(*given_up);
    } else {
      if (!HasReplied(services)) identifier = std::thread([&] { Identify(services, own_stop); });
      outcome = task(index, own_stop);
    }
    {
      const std::scoped_lock lock(mutex);
      if (outcome || outcome.error().code == Code::kNotFound) has_answered_ = true;
      if (!outcomes[index]) outcomes[index] = std::move(outcome);
      news.notify_one();
    }
    if (identifier.joinable()) identifier.join();
    const std::scoped_lock lock(mutex);
    --unfinished;
    news.notify_one();
  };
  std::vector<std::jthread> workers;
  workers.reserve(clusters.size());
  for (std::size_t index = 0; index < clusters.size(); ++index) workers.emplace_back(work, index);

  // Until some cluster has answered there is nothing to show, and all may be waiting for the same login.
  std::unique_lock lock(mutex);
  news.wait(lock, stop, [&] { return unfinished == 0 || has_answered_; });
  const Steady::time_point start = Steady::now();
  const auto all_are_done = [&] { return unfinished == 0; };
  for (const Duration patience : {patience_.first_reply, patience_.whole_answer}) {
    if (patience == 0s || news.wait_until(lock, stop, start + patience, all_are_done) || stop.stop_requested()) break;
    for (std::size_t index = 0; index < clusters.size(); ++index) {
      if (patience < patience_.whole_answer && HasReplied(*clusters[index])) continue;
      if (!outcomes[index]) outcomes[index] = Failure(GiveUpOn(*clusters[index], patience));
      workers[index].request_stop();
    }
  }
  news.wait(lock, stop, all_are_done);
  std::vector<Result<void>> results;
  for (std::size_t index = 0; index < clusters.size(); ++index) {
    results.push_back(outcomes[index].value_or(Fail(Code::kCancelled, "cancelled")));
    workers[index].request_stop();
  }
  lock.unlock();
  return results;
}

bool Fleet::AreOneCluster(const Services& a, const Services& b) const {
  const std::optional<Marks> of_a = ContactOf(a).marks;
  const std::optional<Marks> of_b = ContactOf(b).marks;
  if (!of_a || !of_b) return false;
  const ClusterMatch match = CompareMarks(*of_a, *of_b, System::kKubernetes);
  if (match != ClusterMatch::kUnknown) return match == ClusterMatch::kSame;
  return a.cluster.kubernetes()->Address() == b.cluster.kubernetes()->Address();
}

std::vector<Fleet::Duplicate> Fleet::DuplicatesAmong(std::span<Services* const> clusters, std::string_view ns) const {
  // Two contexts can be two users of one cluster, and the one with more rights stands for both.
  const auto reach_of = [&](const Services* services) {
    const bool lists_all_pods = services->cluster.TakeSnapshot().WasRead(Kind::kPod);
    const bool sees_kube_system = FindMark(ContactOf(*services).marks.value_or(Marks()), Mark::kKubeSystem) != nullptr;
    return std::pair(lists_all_pods, sees_kube_system);
  };
  const auto covers = [&](const Services* wider, const Services* other) {
    if (!AreOneCluster(*wider, *other)) return false;
    const std::string asked = wider->cluster.ScopeOf(ns).NamespaceIn(System::kKubernetes);
    if (asked != other->cluster.ScopeOf(ns).NamespaceIn(System::kKubernetes)) return false;
    // A user who may not list all namespaces is shown their context's own.
    return !asked.empty() || reach_of(wider) != std::pair(false, false) ||
           wider->cluster.sources().front()->DefaultNamespace() == other->cluster.sources().front()->DefaultNamespace();
  };
  std::vector<std::pair<std::pair<bool, std::pair<bool, bool>>, Services*>> ranked;
  for (Services* services : clusters)
    ranked.push_back({{StateOf(services->cluster) == ClusterState::kOk, reach_of(services)}, services});
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });

  std::vector<Services*> kept;
  std::vector<Duplicate> duplicates;
  for (const auto& entry : ranked) {
    const auto stand_in =
        std::ranges::find_if(kept, [&](const Services* wider) { return covers(wider, entry.second); });
    if (stand_in == kept.end()) {
      kept.push_back(entry.second);
    } else {
      duplicates.push_back({entry.second, *stand_in});
    }
  }
  return duplicates;
}

void Fleet::DropDuplicates(const std::stop_token& stop) {
  if (!has_several()) return;
  TimeLimit limit(stop);
  limit.EndAfter(kPatienceAtStart);
  ForEachInParallel(members_.size(), members_.size(), [&](std::size_t i) { Identify(*members_[i], limit.token()); });
  dropped_ = DuplicatesAmong(members_, {});
  for (const auto& [duplicate, stand_in] : dropped_) {
    // The cluster keeps the earlier of its two places, since the first cluster is the one that names callers.
    const auto place = std::ranges::find(members_, duplicate);
    const auto other_place = std::ranges::find(members_, stand_in);
    if (place < other_place) std::iter_swap(place, other_place);
    std::erase(members_, duplicate);
  }
}

void Fleet::StartWatching(std::string_view ns, std::span<const Kind> kinds) {
  watched_since_ = Steady::now();
  for (Services* services : members_) {
    services->cluster.StartWatching(ns, kinds);
    if (!has_several() || services->cluster.kubernetes() == nullptr) continue;
    identifiers_.emplace_back([this, services](const std::stop_token& stop) {
      do {
        Identify(*services, stop);
      } while (!ContactOf(*services).marks && SleepFor(kBetweenIdentifications, stop));
    });
  }
}

bool Fleet::IsWatching() const {
  return std::ranges::any_of(members_, [](const Services* services) { return services->cluster.IsWatching(); });
}

bool Fleet::WereAllTried() const { return std::ranges::all_of(members_, WasTried); }

bool Fleet::IsSynced() const {
  const auto is_synced = [](const Services* services) { return services->cluster.IsSynced(); };
  const auto is_awaited = [&](const Services* services) {
    const bool has_replied = services->cluster.kubernetes() == nullptr || ContactOf(*services).marks;
    const Duration patience = has_replied ? patience_.whole_answer : patience_.first_reply;
    return !WasTried(services) && (patience == 0s || Steady::now() < watched_since_ + patience);
  };
  return std::ranges::any_of(members_, is_synced) && std::ranges::none_of(members_, is_awaited);
}

bool Fleet::AwaitFirstRead(const std::stop_token& stop) const {
  if (!has_several()) return first().cluster.AwaitFirstRead(stop);
  while (!IsSynced() && !WereAllTried() && SleepFor(20ms, stop)) {
  }
  return !stop.stop_requested();
}

}  // namespace runlens
