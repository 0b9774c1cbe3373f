#include "operations/cluster.h"

#include <algorithm>
#include <utility>

#include "base/allocator.h"
#include "base/parallel.h"
#include "inventory/gaps.h"
#include "operations/read_progress.h"

namespace runlens {
namespace {

bool WasListed(const Coverage& coverage) {
  return coverage.state == Coverage::State::kComplete || coverage.state == Coverage::State::kStale;
}

bool IsOpenRl(const std::unique_ptr<Source>& source) { return source->system() == System::kOpenRl; }

// Where OpenRL's workers must be looked for, if that is not within Kubernetes' part of `scope`.
std::optional<std::string> WorkersOutside(const Scope& scope, std::span<const std::unique_ptr<Source>> sources) {
  const std::string& ns = scope.NamespaceIn(System::kOpenRl);
  if (scope.Contains(System::kKubernetes, ns) || std::ranges::none_of(sources, IsOpenRl)) return std::nullopt;
  return ns;
}

}  // namespace

std::span<const Kind> AllKinds() {
  static constexpr Kind kKinds[] = {
      Kind::kPod,
      Kind::kWorkload,
      Kind::kOwner,
      Kind::kNode,
      Kind::kEvent,
      Kind::kClusterQueue,
      Kind::kLocalQueue,
      Kind::kCohort,
      Kind::kResourceFlavor,
      Kind::kAdmissionCheck,
      Kind::kTopology,
      Kind::kNamespace,
      Kind::kVolumeClaim,
      Kind::kDeviceSlice,
      Kind::kDeviceClaim,
      Kind::kDisruptionBudget,  // Last, for RunKinds.
  };
  return kKinds;
}

std::span<const Kind> RunKinds() { return AllKinds().first(AllKinds().size() - 1); }

Cluster::Cluster(std::vector<std::unique_ptr<Source>> sources, Scope home)
    : sources_(std::move(sources)), home_(std::move(home)) {
  // OpenRL's records can be laid over a recording.
  if (std::ranges::count(sources_, false, IsOpenRl) == 1) recorded_at_ = sources_.front()->RecordedAt();
}

Cluster::~Cluster() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

Snapshot Cluster::TakeSnapshot(const Sight& sight) const {
  Snapshot snapshot = TakeSnapshot();
  snapshot.NarrowTo(sight);
  return snapshot;
}

Duration Cluster::ClockOffset() const {
  for (const std::unique_ptr<Source>& source : sources_) {
    if (const std::optional<Duration> offset = source->ClockOffset()) return *offset;
  }
  return Duration::zero();
}

SourceRequest Cluster::RequestFor(const Source& source, std::span<const Kind> kinds, const Scope& scope) const {
  SourceRequest request;
  // OpenRL's records are in no namespace.
  const std::string ns = source.system() == System::kOpenRl ? "" : scope.NamespaceIn(source.system());
  const auto workers = source.system() == System::kKubernetes ? WorkersOutside(scope, sources_) : std::nullopt;
  for (const Kind kind : kinds) {
    request.needs.push_back({kind, ns});
    if (workers) request.needs.push_back({kind, *workers});
  }
  request.fallback_ns = home_.NamespaceIn(source.system());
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

void Cluster::Fetch(const std::vector<Need>& needs, const std::stop_token& stop) {
  const auto request_for = [&](const Source& source) {
    SourceRequest request = RequestFor(source, {}, home_);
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
  for (const std::unique_ptr<Source>& source : sources_) {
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
  ReleaseFreeMemory();
  Apply(std::move(batches));
}

void Cluster::StartWatching(std::string_view ns, std::span<const Kind> kinds, bool consistent) {
  sources_unread_ = sources_.size();
  watching_ = true;
  ShareFewHeaps();
  for (const std::unique_ptr<Source>& source : sources_) {
    SourceRequest request = RequestFor(*source, kinds, ScopeOf(ns));
    request.consistent = consistent;
    threads_.emplace_back([this, &source, request](const std::stop_token& stop) mutable {
      request.stop = stop;
      WatchSource(*source, std::move(request));
    });
  }
  threads_.emplace_back([this](const std::stop_token& stop) {
    AwaitFirstRead(stop);
    KeepHeapsTight();
    while (SleepFor(10s, stop)) ReleaseFreeMemory();  // Or a list or a large reply would leave its mark for good.
  });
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
    const std::scoped_lock sync_lock(sync_mutex_);
    --sources_unread_;
    first_read_.notify_all();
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
  const std::scoped_lock lock(listeners_mutex_);
  for (const auto& listener : listeners_) listener();
}

bool Cluster::IsSynced() const {
  const std::scoped_lock lock(sync_mutex_);
  return sources_unread_ == 0 && (any_read_ || IsRecorded());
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
  const auto source = std::ranges::find(sources_, collection.system, &Source::system);
  const std::string& ns = scope.NamespaceIn(collection.system);
  const std::string what =
      failed->error.code != Code::kForbidden
          ? ""
          : fmt::format("list {}{}: ", collection.resource, ns.empty() ? "" : " in namespace " + ns);
  // Whatever the source's reason, to our own caller it is simply not available.
  return Fail(Code::kUnavailable, "{}: {}{}", source == sources_.end() ? "source" : (*source)->Describe(), what,
              failed->error.message);
}

std::vector<std::string> Cluster::Gaps(const Snapshot& snapshot, std::span<const Kind> kinds,
                                       const Scope& scope) const {
  // Even beside a recording, what goes stale does so in real time.
  const Time now = IsRecorded() && sources_.size() > 1 ? SystemNow() : snapshot.now();
  std::vector<std::string> gaps = DescribeGaps(snapshot.coverage(), kinds, scope, now);
  const bool is_about_runs = std::ranges::count(kinds, Kind::kOwner) > 0;
  if (const auto workers = is_about_runs ? WorkersOutside(scope, sources_) : std::nullopt) {
    constexpr Kind kOfWorkers[] = {Kind::kPod, Kind::kOwner};
    for (std::string& gap : DescribeGaps(snapshot.coverage(), kOfWorkers, Scope(*workers), now)) {
      if (std::ranges::count(gaps, gap) == 0) gaps.push_back(std::move(gap));
    }
  }
  for (const std::unique_ptr<Source>& source : sources_) {
    if (IsOpenRl(source) && !is_about_runs) continue;
    const auto is_its = [&](const Coverage& coverage) { return coverage.collection.system == source->system(); };
    if (std::ranges::none_of(snapshot.coverage(), is_its))
      gaps.push_back(source->Describe() + " has not been read yet");
  }
  return gaps;
}

}  // namespace runlens
