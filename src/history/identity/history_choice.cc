#include "history/identity/history_choice.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <optional>
#include <tuple>
#include <utility>

#include "base/notice.h"
#include "base/text/strings.h"
#include "cluster/cluster.h"
#include "history/identity/cluster_marks.h"
#include "history/identity/likeness.h"
#include "history/store/reading.h"
#include "history/store/tags.h"

namespace runlens {
namespace {

constexpr std::size_t kSuffixDigits = 8;

struct HistoryCandidate {
  std::shared_ptr<HistoryStore> store;
  Marks marks;
  Time last_recorded;
  bool is_empty = true;
  bool is_of_recordings = false;
  bool is_at_address = false;
};

// "history-10.0.0.1-6443"
std::string StemFor(std::string_view address) {
  constexpr std::size_t kMostBytes = 200;
  if (Contains(address, "://")) address = After(address, "://");
  if (Contains(address, "@")) address = After(address, "@");
  std::string name(address.substr(0, kMostBytes));
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '-');
  return "history-" + name;
}

// Version 1 was named by the address alone.
bool IsNamedAfter(const std::filesystem::path& file, std::string_view address) {
  const std::string stem = file.stem();
  const std::string start = StemFor(address);
  return stem == start || (stem.starts_with(start + "_") && stem.size() == start.size() + 1 + kSuffixDigits);
}

Result<HistoryCandidate> Examine(std::shared_ptr<HistoryStore> store, bool may_be_new) {
  HistoryCandidate found{.store = std::move(store)};
  const auto load = [&](Database& database) -> Result<void> {
    RETURN_IF_ERROR(LoadMarks(database).map([&](Marks marks) { found.marks = std::move(marks); }));
    RETURN_IF_ERROR(IsOfRecordings(database).map([&](bool is) { found.is_of_recordings = is; }));
    const auto watches = LoadWatches(database);
    RETURN_IF_ERROR(watches);
    for (const WatchPeriod& watch : *watches) found.last_recorded = std::max(found.last_recorded, watch.period.to);
    return LoadNamespaces(database).map([&](const auto& namespaces) {
      found.is_empty = found.marks.empty() && watches->empty() && namespaces.empty();
    });
  };
  RETURN_IF_ERROR(may_be_new ? found.store->Inspect(load) : found.store->Read(load));
  return found;
}

// One system that differs is enough: its runs would look deleted.
ClusterMatch Combined(ClusterMatch a, ClusterMatch b) {
  return std::min(a, b) == ClusterMatch::kOther ? ClusterMatch::kOther : std::max(a, b);
}

ClusterMatch LikenessOfMarks(const Marks& stored, const HistoryChoice& ours) {
  ClusterMatch likeness = ClusterMatch::kUnknown;
  for (const System system : ours.reached) likeness = Combined(likeness, CompareMarks(stored, ours.marks, system));
  return likeness;
}

// Returns why none could be read, if so.
std::optional<Error> ReadAllMarks(const Cluster& cluster, const std::stop_token& stop, HistoryChoice& choice) {
  std::optional<Error> failure;
  for (const System system : {System::kKubernetes, System::kNomad}) {
    if (system == System::kNomad ? cluster.nomad() == nullptr : cluster.kubernetes() == nullptr) continue;
    Result<Marks> marks = ReadMarks(cluster, system, stop);
    if (!marks && !failure) failure = marks.error();
    if (!marks) continue;
    choice.marks.merge(*marks);
    choice.reached.push_back(system);
  }
  return choice.reached.empty() ? failure : std::nullopt;
}

std::string WhoseItIs(const HistoryCandidate& found) {
  if (found.is_of_recordings) return fmt::format("history {} holds recordings, not this cluster", found.store->name());
  const std::string* address = FindMark(found.marks, Mark::kAddress);
  return fmt::format("history {} is of another cluster{}", found.store->name(),
                     address == nullptr ? "" : fmt::format(" ({})", *address));
}

Result<HistoryChoice> ChooseForRecording(const HistoryPlace& place, const HistoryCandidate& found) {
  if (place.records && !found.is_empty && !found.is_of_recordings)
    return Fail(Code::kInvalid, "history {} is of a live cluster, which no recording may alter", found.store->name());
  return HistoryChoice{.store = found.store, .is_ours = true, .marks = {{Mark::kRecording, ""}}};
}

Result<HistoryChoice> ChooseNamed(const HistoryPlace& place, Cluster& cluster, const std::stop_token& stop) {
  const Result<HistoryCandidate> found = Examine(place.named, place.records);
  RETURN_IF_ERROR(found);
  if (cluster.IsRecorded()) return ChooseForRecording(place, *found);
  HistoryChoice choice{.store = place.named, .marks = place.route};
  ReadAllMarks(cluster, stop, choice);
  // OpenRL's records alone are of no cluster.
  choice.is_ours = place.route.empty() && place.records && !found->is_of_recordings;
  if (choice.reached.empty()) return choice;
  Result<ClusterMatch> likeness = found->is_of_recordings ? ClusterMatch::kOther : ClusterMatch::kUnknown;
  if (!found->is_empty && !found->is_of_recordings)
    likeness = LikenessOfStore(cluster, *place.named, choice.marks, choice.reached, stop);
  if (!likeness && place.records) return Failure(likeness.error());
  choice.is_ours = likeness && *likeness != ClusterMatch::kOther;
  if (choice.is_ours || !likeness) return choice;
  if (place.records || !place.is_named_by_flag)
    return Fail(Code::kInvalid, "{}; give each cluster a history of its own", WhoseItIs(*found));
  choice.doubt = WhoseItIs(*found);
  return choice;
}

// Those that were used at this address come first, and then the latest.
Result<std::vector<HistoryCandidate>> CandidatesOf(const HistoryPlace& place, const std::string& address) {
  std::vector<HistoryCandidate> candidates;
  for (const std::string& file : HistoryFilesIn(place.folder)) {
    Result<HistoryCandidate> found =
        HistoryStore::At(file).and_then([](const auto& store) { return Examine(store, true); });
    // It may be the right one.
    if (!found && IsNamedAfter(file, address)) return Failure(found.error());
    if (!found || found->is_of_recordings || found->is_empty) continue;
    found->is_at_address = IsNamedAfter(file, address) || ShareMark(found->marks, place.route, Mark::kAddress);
    if (found->is_at_address || found->marks.empty() || ShareMark(found->marks, place.route, Mark::kSystem))
      candidates.push_back(*std::move(found));
  }
  std::ranges::stable_sort(candidates, std::greater(), [&](const HistoryCandidate& found) {
    return std::tuple(found.is_at_address, ShareMark(found.marks, place.route, Mark::kContext), found.last_recorded);
  });
  return candidates;
}

bool WasReachedAlike(const HistoryCandidate& found, const Marks& route) {
  return found.is_at_address && ShareMark(found.marks, route, Mark::kAuthority);
}

// Higher is better, and 0 will not do. An address has kept a history of its own, so that one goes before another's.
int RankOf(const HistoryCandidate& found, ClusterMatch likeness, const Marks& route) {
  if (likeness == ClusterMatch::kSame) return found.is_at_address ? 3 : 2;
  const bool will_do = likeness == ClusterMatch::kLikely
                           ? found.is_at_address
                           : likeness == ClusterMatch::kUnknown && WasReachedAlike(found, route);
  return will_do ? 1 : 0;
}

Result<std::shared_ptr<HistoryStore>> BestOf(const std::vector<HistoryCandidate>& candidates, const HistoryPlace& place,
                                             const HistoryChoice& ours, Cluster& cluster, const std::stop_token& stop) {
  for (const HistoryCandidate& found : candidates) {
    if (found.is_at_address && LikenessOfMarks(found.marks, ours) == ClusterMatch::kSame) return found.store;
  }
  std::shared_ptr<HistoryStore> best;
  int best_rank = 0;
  for (const HistoryCandidate& found : candidates) {
    Result<ClusterMatch> likeness = LikenessOfMarks(found.marks, ours);
    // A server has read all runs anyway, and so can find a cluster that has moved.
    const bool may_have_moved =
        place.records && found.marks.empty() && cluster.kubernetes() != nullptr && best_rank < 2;
    if (*likeness == ClusterMatch::kUnknown && (found.is_at_address || may_have_moved))
      likeness = LikenessOfStore(cluster, *found.store, ours.marks, ours.reached, stop);
    RETURN_IF_ERROR(likeness);
    if (const int rank = RankOf(found, *likeness, place.route); rank > best_rank) {
      best = found.store;
      best_rank = rank;
    }
  }
  return best;
}

// The one that the same kubeconfig last led to.
Result<HistoryChoice> Guess(std::vector<HistoryCandidate> candidates, const Marks& route, const Error& unreachable) {
  std::erase_if(candidates, [&](const HistoryCandidate& found) {
    return !found.is_at_address || (!found.marks.empty() && !WasReachedAlike(found, route));
  });
  if (candidates.empty())
    return Fail(Code::kUnavailable, "no history is known to be of this cluster: {}", unreachable.message);
  HistoryChoice choice{.store = candidates.front().store};
  if (candidates.size() > 1) {
    choice.doubt = fmt::format("several clusters were recorded at this address, and none answers there; this is {}",
                               choice.store->name());
  }
  return choice;
}

// Two servers of one cluster that start together choose the same name, and those of two clusters do not.
Result<std::shared_ptr<HistoryStore>> NewFile(const HistoryPlace& place, const std::string& address,
                                              const Marks& marks) {
  for (std::string seed = marks.begin()->second;; seed += '+') {
    const std::string suffix = fmt::format("{:016x}", RowIdOf(seed)).substr(kSuffixDigits);
    const auto store = HistoryStore::At(fmt::format("{}/{}_{}.db", place.folder, StemFor(address), suffix));
    RETURN_IF_ERROR(store);
    const Result<HistoryCandidate> found = Examine(*store, true);
    RETURN_IF_ERROR(found);
    if (found->is_empty || found->marks == marks) return *store;
  }
}

Result<HistoryChoice> ChooseFile(const HistoryPlace& place, Cluster& cluster, const std::stop_token& stop) {
  const auto none = [] { return Fail(Code::kNotFound, "there is no history"); };
  const std::string* address = FindMark(place.route, Mark::kAddress);
  if (address == nullptr) return none();
  const auto candidates = CandidatesOf(place, *address);
  RETURN_IF_ERROR(candidates);
  if (candidates->empty() && !place.records) return none();
  HistoryChoice choice{.is_ours = true, .marks = place.route};
  if (const std::optional<Error> unreachable = ReadAllMarks(cluster, stop, choice)) {
    if (!place.records && !candidates->front().is_at_address) return none();
    return Guess(*candidates, place.route, *unreachable);
  }
  const Result<std::shared_ptr<HistoryStore>> best = BestOf(*candidates, place, choice, cluster, stop);
  RETURN_IF_ERROR(best);
  choice.store = *best;
  if (choice.store != nullptr) return choice;
  if (!place.records) return none();
  RETURN_IF_ERROR(NewFile(place, *address, choice.marks).map([&](const auto& store) { choice.store = store; }));
  for (const HistoryCandidate& found : *candidates) {
    if (found.is_at_address && found.marks.empty())
      Notice(fmt::format("nothing shows that {} is of this cluster, so it is left as it is", found.store->name()));
  }
  return choice;
}

}  // namespace

Result<HistoryChoice> ChooseHistory(const HistoryPlace& place, Cluster& cluster, const std::stop_token& stop) {
  return place.named != nullptr ? ChooseNamed(place, cluster, stop) : ChooseFile(place, cluster, stop);
}

Result<ClusterMatch> LikenessOfStore(Cluster& cluster, HistoryStore& store, const Marks& marks,
                                     const std::vector<System>& systems, const std::stop_token& stop) {
  Marks stored;
  RETURN_IF_ERROR(store.Inspect(
      [&](Database& database) { return LoadMarks(database).map([&](Marks found) { stored = std::move(found); }); }));
  ClusterMatch likeness = ClusterMatch::kUnknown;
  for (const System system : systems) {
    Result<ClusterMatch> of_system = CompareMarks(stored, marks, system);
    if (*of_system == ClusterMatch::kUnknown) of_system = LikenessOfRuns(cluster, store, system, stop);
    RETURN_IF_ERROR(of_system);
    likeness = Combined(likeness, *of_system);
  }
  return likeness;
}

std::vector<std::string> HistoryFilesIn(const std::string& folder, std::string_view address) {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("history-") && name.ends_with(".db") && (address.empty() || IsNamedAfter(name, address)))
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace runlens
