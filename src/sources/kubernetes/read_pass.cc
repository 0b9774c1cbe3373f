#include "sources/kubernetes/read_pass.h"

#include <mutex>
#include <optional>
#include <utility>

#include "base/parallel.h"
#include "clients/kubernetes/api_errors.h"
#include "sources/kubernetes/targets.h"

namespace runlens {
namespace {

// Reads that follow each other closely share one discovery. A process that lives long still sees a new CRD.
constexpr Duration kDiscoveryLife = 1min;

class ReadPass {
 public:
  ReadPass(const SourceRequest& request, Discovery& discovery, const Lister& list,
           const std::function<void()>& on_discovered)
      : request_(&request), discovery_(&discovery), list_(&list), on_discovered_(&on_discovered) {}

  void Read(const Target& target) {
    Batch batch{.coverage = {.collection = target.collection()}};
    Result<std::optional<Listing>> listing = Fetch(target);
    batch.replaces = listing.has_value();
    if (!listing) {
      batch.coverage.state = Coverage::State::kUnread;
      batch.coverage.error = CoverageError(listing.error());
    } else if (!listing->has_value()) {
      batch.coverage.state = Coverage::State::kNotInstalled;
    } else {
      batch.upserts = std::move((*listing)->list.objects);
      batch.coverage.skipped = std::move((*listing)->list.skipped);
    }
    request_->on_batch(std::move(batch));
    if (listing || listing.error().code != Code::kForbidden) return;
    for (const std::string& ns : target.fallbacks) Read({.type = target.type, .ns = ns});
  }

 private:
  Result<std::optional<Listing>> Fetch(const Target& target) {
    std::unique_lock lock(mutex_);
    if (outage_) return Failure(*outage_);
    const std::size_t answers_before = answers_;
    lock.unlock();
    const Duration pass_age = std::chrono::steady_clock::now() - started_;
    const Result<std::vector<std::string_view>> versions =
        discovery_->VersionsOf(*target.type, pass_age + kDiscoveryLife, pass_age, request_->stop);
    if (versions && !target.type->always_served && *on_discovered_) std::call_once(discovered_, *on_discovered_);
    Result<std::optional<Listing>> listing =
        versions.and_then([&](const auto& served) { return ListAnyVersion(*target.type, served, target.ns, *list_); });
    lock.lock();
    if (listing) {
      answers_ += listing->has_value() ? 1 : 0;
    } else if (IsOutage(listing.error(), answers_ != answers_before)) {
      if (!outage_) outage_ = listing.error();
      return Failure(*outage_);
    }
    return listing;
  }

  // One list that times out while others arrive is only slow.
  bool IsOutage(const Error& error, bool others_answered) const {
    if (error.code == Code::kUnauthenticated || error.code == Code::kCancelled) return true;
    return (IsUnreachable(error) && !others_answered) || (error.code == Code::kRateLimited && answers_ == 0);
  }

  const SourceRequest* request_;
  Discovery* discovery_;
  const Lister* list_;
  const std::function<void()>* on_discovered_;
  std::once_flag discovered_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::size_t answers_ = 0;
  std::optional<Error> outage_;
};

}  // namespace

void ReadEachOnce(const SourceRequest& request, Discovery& discovery, std::size_t workers, const Lister& list,
                  const std::function<void()>& on_discovered) {
  const std::vector<Target> targets = TargetsOf(request);
  ReadPass pass(request, discovery, list, on_discovered);
  ForEachInParallel(targets.size(), workers, [&](std::size_t index) { pass.Read(targets[index]); });
}

}  // namespace runlens
