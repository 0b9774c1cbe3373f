#include "cluster/cluster.h"

#include <algorithm>
#include <utility>

#include "admission/kept_outlooks.h"
#include "base/allocator.h"
#include "base/parallel.h"
#include "cluster/read_progress.h"
#include "inventory/gaps.h"

namespace runlens {
namespace {

bool WasListed(const Coverage& coverage) {
  return coverage.state == Coverage::State::kComplete || coverage.state == Coverage::State::kStale;
}

}  // namespace

std::span<const Kind> RunKinds() {
  using enum Kind;
  static constexpr Kind kKinds[] = {kPod,          kWorkload,   kOwner,       kNode,           kEvent,
                                    kClusterQueue, kLocalQueue, kCohort,      kResourceFlavor, kAdmissionCheck,
                                    kTopology,     kNamespace,  kVolumeClaim, kDeviceSlice,    kDeviceClaim};
  return kKinds;
}

std::span<const Kind> AllKinds() {
  static const std::vector<Kind> kKinds = [] {
    std::vector<Kind> kinds(RunKinds().begin(), RunKinds().end());
    kinds.insert(kinds.end(), {Kind::kDisruptionBudget, Kind::kPriorityClass, Kind::kWorkloadPriorityClass, Kind::kGang,
                               Kind::kGangQueue});
    kinds.insert(kinds.end(), {Kind::kLimitRange, Kind::kResourceQuota, Kind::kRuntimeClass, Kind::kTrainingRuntime,
                               Kind::kKueueConfig, Kind::kMultiKueueConfig, Kind::kMultiKueueCluster});
    return kinds;
  }();
  return kKinds;
}

Cluster::Cluster(ClusterParts parts) : parts_(std::move(parts)), outlooks_(std::make_shared<KeptOutlooks>()) {
  if (std::ranges::count(sources(), false, &Source::is_overlay) == 1) recorded_at_ = sources().front()->RecordedAt();
}

Cluster::~Cluster() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

Snapshot Cluster::TakeSnapshot(const Visibility& visibility) const {
  Snapshot snapshot = TakeSnapshot();
  snapshot.NarrowTo(visibility);
  return snapshot;
}

Duration Cluster::ClockOffset() const {
  for (const std::unique_ptr<Source>& source : sources()) {
    if (const std::optional<Duration> offset = source->ClockOffset()) return *offset;
  }
  return Duration::zero();
}

// An overlay's default namespace can differ from its host's, and its runs need their workers there.
std::vector<std::string> Cluster::NamespacesOfWorkers(System host, const Scope& scope) const {
  std::vector<std::string> namespaces;
  for (const std::unique_ptr<Source>& source : sources()) {
    const std::string& ns = scope.NamespaceIn(source->system());
    if (source->host() == host && !scope.Contains(host, ns)) namespaces.push_back(ns);
  }
  return namespaces;
}

SourceRequest Cluster::RequestFor(const Source& source, std::span<const Kind> kinds, const Scope& scope) const {
  SourceRequest request;
  std::vector<std::string> namespaces = NamespacesOfWorkers(source.system(), scope);
  namespaces.insert(namespaces.begin(), source.is_overlay() ? "" : scope.NamespaceIn(source.system()));
  for (const Kind kind : kinds) {
    for (const std::string& ns : namespaces) request.needs.push_back({kind, ns});
  }
  request.fallback_ns = parts_.home.NamespaceIn(source.system());
  if (request.fallback_ns.empty()) request.fallback_ns = source.DefaultNamespace();
  return request;
}

std::vector<Need> Cluster::TakeUnfetched(const Source& source, std::vector<Need> needs) {
  std::erase_if(needs, [&](const Need& need) {
    return std::ranges::any_of(fetched_, [&](const auto& done) {
      const bool has_it = done.second.kind == need.kind && (done.second.ns.empty() || done.second.ns == need.ns);
      return done.first == &source && (has_it || source.RecordedAt());
    });
  });
  for (const Need& need : needs) fetched_.emplace_back(&source, need);
  return needs;
}

void Cluster::Fetch(std::span<const Kind> kinds, const Scope& scope, const std::stop_token& stop, bool consistent) {
  const auto request_for = [&](const Source& source) {
    SourceRequest request = RequestFor(source, kinds, scope);
    request.consistent = consistent;
    return request;
  };
  FetchFromEach(request_for, stop);
}

void Cluster::FetchFirst(std::span<const Kind> kinds, const Scope& scope, std::span<const Kind> likely_next,
                         const std::stop_token& stop) {
  const auto request_for = [&](const Source& source) {
    SourceRequest request = RequestFor(source, kinds, scope);
    request.likely_next.assign(likely_next.begin(), likely_next.end());
    return request;
  };
  FetchFromEach(request_for, stop);
}

void Cluster::Fetch(const std::vector<Need>& needs, const std::stop_token& stop) {
  const auto request_for = [&](const Source& source) {
    SourceRequest request = RequestFor(source, {}, parts_.home);
    if (source.system() == System::kKubernetes) request.needs = needs;
    return request;
  };
  FetchFromEach(request_for, stop);
}

void Cluster::FetchFromEach(const std::function<SourceRequest(const Source&)>& request_for,
                            const std::stop_token& stop) {
  if (watching_) return;
  const std::scoped_lock fetching(fetch_mutex_);
  std::vector<std::pair<Source*, SourceRequest>> reads;
  for (const std::unique_ptr<Source>& source : sources()) {
    SourceRequest request = request_for(*source);
    request.needs = TakeUnfetched(*source, std::move(request.needs));
    if (!request.needs.empty()) reads.emplace_back(source.get(), std::move(request));
  }
  if (reads.empty()) return;

  // Joined once, when all is here, instead of again for each kind.
  std::mutex mutex;
  std::vector<Batch> batches;
  ReadProgress progress(reads.front().first->Describe());
  ForEachInParallel(reads.size(), reads.size(), [&](std::size_t index) {
    auto& [source, request] = reads[index];
    request.stop = stop;
    request.on_progress = [&](std::size_t objects) { progress.Add(objects); };
    request.on_batch = [&](Batch batch) {
      const std::scoped_lock lock(mutex);
      batches.push_back(std::move(batch));
    };
    source->Read(request);
  });
  if (parts_.after_lists) parts_.after_lists();
  constexpr std::size_t kManyObjects = 5000;
  const bool is_large = std::ranges::any_of(batches, [](const Batch& b) { return b.upserts.size() >= kManyObjects; });
  Apply(std::move(batches));
  // What the readers freed lies in their threads' heaps, where the answer could not reuse it.
  if (is_large) ReleaseFreeMemory();
}

void Cluster::StartWatching(std::string_view ns, std::span<const Kind> kinds, bool consistent) {
  {
    const std::scoped_lock lock(sync_mutex_);
    sources_unread_ = sources().size();
  }
  watching_ = true;
  for (const std::unique_ptr<Source>& source : sources()) {
    SourceRequest request = RequestFor(*source, kinds, ScopeOf(ns));
    request.consistent = consistent;
    threads_.emplace_back([this, &source, request](const std::stop_token& stop) mutable {
      request.stop = stop;
      WatchSource(*source, std::move(request));
    });
  }
  threads_.emplace_back([this](const std::stop_token& stop) {
    while (SleepFor(1s, stop)) Apply({});
  });
}

void Cluster::WatchSource(Source& source, SourceRequest request) {
  // The first lists go in together: pods without their Jobs would look like other runs than they are.
  std::mutex mutex;
  std::optional<std::vector<Batch>> first_lists(std::in_place);
  request.on_batch = [&](Batch batch) {
    const std::scoped_lock lock(mutex);
    std::vector<Batch> alone;
    (first_lists ? *first_lists : alone).push_back(std::move(batch));
    if (!alone.empty()) Apply(std::move(alone));
  };
  request.on_synced = [&] {
    const std::scoped_lock lock(mutex);
    Apply(std::exchange(first_lists, std::nullopt).value_or(std::vector<Batch>()));
    inventory_.MakeRoomForChurn();
    {
      const std::scoped_lock sync_lock(sync_mutex_);
      --sources_unread_;
    }
    first_read_.notify_all();
    TellListeners();  // Those that Apply woke may have found it not yet synced.
  };
  source.Watch(request);
}

void Cluster::Apply(std::vector<Batch> batches) {
  const bool has_list = std::ranges::any_of(batches, WasListed, &Batch::coverage);
  for (Batch& batch : batches) {
    if (IsSet(batch.coverage.since)) batch.coverage.since += ClockOffset();
  }
  inventory_.Apply(std::move(batches), Now());
  if (has_list) any_read_ = true;
  TellListeners();
}

void Cluster::TellListeners() {
  const std::scoped_lock lock(listeners_mutex_);
  for (const auto& listener : listeners_) listener();
}

bool Cluster::IsSynced() const {
  const std::scoped_lock lock(sync_mutex_);
  return watching_ && sources_unread_ == 0 && (any_read_ || IsRecorded());
}

bool Cluster::AwaitFirstRead(const std::stop_token& stop) const {
  std::unique_lock lock(sync_mutex_);
  return first_read_.wait(lock, stop, [&] { return sources_unread_ == 0; });
}

Cluster::Subscription Cluster::Subscribe(std::function<void()> listener) {
  const std::scoped_lock lock(listeners_mutex_);
  const auto place = listeners_.insert(listeners_.end(), std::move(listener));
  return {&*place, [this, place](void* /*listener*/) {
            const std::scoped_lock erasing(listeners_mutex_);
            listeners_.erase(place);
          }};
}

Result<void> Cluster::CheckAnswerable(const Snapshot& snapshot, std::span<const Kind> kinds, const Scope& scope) const {
  if (IsRecorded() && !snapshot.coverage().empty() && Gaps(snapshot, kinds, scope).empty()) return {};
  const Coverage* failed = nullptr;
  bool has_other_namespace = false;
  for (const Coverage& coverage : snapshot.coverage()) {
    const Collection& collection = coverage.collection;
    if (std::ranges::count(kinds, collection.kind) == 0) continue;
    if (!collection.ns.empty() && !scope.Contains(collection.system, collection.ns)) {
      has_other_namespace = true;
    } else if (WasListed(coverage)) {
      return {};
    } else if (failed == nullptr && !coverage.error.message.empty()) {
      failed = &coverage;
    }
  }
  if (failed == nullptr && has_other_namespace) return Fail(Code::kUnavailable, "that namespace is not being read");
  if (failed == nullptr && snapshot.coverage().empty())
    return Fail(Code::kUnavailable, "the first read is not done yet");
  if (failed == nullptr) return {};  // None of these kinds is installed.

  const Collection& collection = failed->collection;
  const auto source = std::ranges::find(sources(), collection.system, &Source::system);
  const std::string& ns = scope.NamespaceIn(collection.system);
  const std::string what =
      failed->error.code != Code::kForbidden
          ? ""
          : fmt::format("list {}{}: ", collection.resource, ns.empty() ? "" : " in namespace " + ns);
  // Whatever the source's reason, to our own caller it is simply not available.
  return Fail(Code::kUnavailable, "{}: {}{}", source == sources().end() ? "source" : (*source)->Describe(), what,
              failed->error.message);
}

// Even beside a recording, what goes stale does so in real time.
Time Cluster::NowForGaps(const Snapshot& snapshot) const {
  return IsRecorded() && sources().size() > 1 ? parts_.clock() : snapshot.now();
}

std::vector<std::string> Cluster::Gaps(const Snapshot& snapshot, std::span<const Kind> kinds,
                                       const Scope& scope) const {
  constexpr Kind kOfWorkers[] = {Kind::kPod, Kind::kOwner};
  const Time now = NowForGaps(snapshot);
  std::vector<std::string> gaps = DescribeGaps(snapshot.coverage(), kinds, scope, now);
  const bool is_about_runs = std::ranges::count(kinds, Kind::kOwner) > 0;
  for (const std::unique_ptr<Source>& source : sources()) {
    if (source->is_overlay() && !is_about_runs) continue;
    for (const std::string& ns :
         is_about_runs ? NamespacesOfWorkers(source->system(), scope) : std::vector<std::string>()) {
      for (std::string& gap : DescribeGaps(snapshot.coverage(), kOfWorkers, Scope(ns), now)) {
        if (std::ranges::count(gaps, gap) == 0) gaps.push_back(std::move(gap));
      }
    }
    const auto is_its = [&](const Coverage& coverage) { return coverage.collection.system == source->system(); };
    if (std::ranges::none_of(snapshot.coverage(), is_its))
      gaps.push_back(source->Describe() + " has not been read yet");
  }
  return gaps;
}

std::vector<std::string> Cluster::GapsOfOverlays(const Visibility& visibility) const {
  const Snapshot snapshot = TakeSnapshot(visibility);
  std::vector<Coverage> of_records;
  for (const Coverage& coverage : snapshot.coverage()) {
    const auto source = std::ranges::find(sources(), coverage.collection.system, &Source::system);
    if (source != sources().end() && (*source)->is_overlay()) of_records.push_back(coverage);
  }
  return DescribeGaps(of_records, RunKinds(), Scope(), NowForGaps(snapshot));
}

}  // namespace runlens
