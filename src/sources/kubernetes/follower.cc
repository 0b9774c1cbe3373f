#include "sources/kubernetes/follower.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/backoff.h"
#include "clients/kubernetes/api_errors.h"
#include "sources/kubernetes/requests.h"

namespace runlens {
namespace {

using State = Coverage::State;

// The server sends a bookmark two seconds before it ends a watch, so a short one soon shows that we have caught up.
constexpr auto kCatchUpTimeout = 3s;
constexpr int kMostFutileWatches = 2;
// A server that is starting refuses everybody until it has loaded its roles.
constexpr int kRefusalsRetriedSoon = 4;
constexpr std::size_t kMostChangesInBatch = 1000;
constexpr std::size_t kMostSkippedLines = 100;

bool HasUpsertOf(const Batch& batch, const Object& object) {
  return std::ranges::any_of(
      batch.upserts, [&](const ObjectPtr& other) { return other->name == object.name && other->ns == object.ns; });
}

// Whether a watch that failed with `error` may go on from where it was.
bool CanResumeAfter(const Error& error) { return IsRetryable(error.code) || error.code == Code::kUnauthenticated; }

class Follower {
 public:
  Follower(const Following& shared, Target target, std::stop_token stop)
      : shared_(shared),
        target_(std::move(target)),
        stop_(std::move(stop)),
        backoff_(shared.options->first_backoff, shared.options->longest_backoff),
        coverage_{.collection = target_.collection(), .state = State::kUnread} {}

  void Run() {
    Duration pause = Relist();
    if (!shared_.request->stop.stop_requested()) shared_.first_reports->Arrive();
    while (SleepFor(pause, stop_) && !stop_.stop_requested()) pause = position_ ? WatchOnce() : Relist();
  }

 private:
  // Relist, WatchOnce and their helpers return how long to wait before the next step.
  Duration Relist() {
    const Time asked_at = SystemNow();
    Result<std::optional<Listing>> listing = FetchList();
    if (stop_.stop_requested()) return 0s;
    if (!listing) return ListFailed(listing.error());
    if (!listing->has_value()) refusals_ = 0;
    if (!listing->has_value() && coverage_.state == State::kNotInstalled) return shared_.options->recheck_interval;
    fallbacks_.clear();
    Batch batch{.replaces = true};
    coverage_ = {.collection = coverage_.collection, .state = State::kNotInstalled};
    endpoint_.reset();
    if (listing->has_value()) {
      auto& [endpoint, list] = **listing;
      endpoint_ = endpoint;
      position_ = list.resource_version;
      current_at_ = asked_at;
      coverage_.state = State::kComplete;
      coverage_.skipped = std::move(list.skipped);
      batch.upserts = std::move(list.objects);
    }
    Report(std::move(batch));
    return endpoint_ ? 0s : shared_.options->recheck_interval;
  }

  Result<std::optional<Listing>> FetchList() {
    // A cache can be behind what was already shown, so only the first list may come from one.
    const ListOptions options{.json_only = shared_.options->json_only,
                              .consistent = shared_.request->consistent || IsSet(current_at_),
                              .stop = stop_,
                              .on_progress = IsSet(current_at_) ? nullptr : shared_.request->on_progress};
    const Lister list = [&](const Endpoint& endpoint) { return List(*shared_.client, endpoint, options); };
    // A server that has just started can leave CRDs out of discovery, so first ask for what worked before.
    if (endpoint_) {
      Result<std::optional<Listing>> again = ListAnyVersion(*target_.type, {endpoint_->version}, target_.ns, list);
      if (again ? again->has_value() : !OtherVersionMayAnswer(again.error()) || target_.type->always_served) {
        return again;
      }
    }
    const Duration max_age = endpoint_ ? 0s : shared_.options->recheck_interval / 2;
    const Result<std::vector<std::string_view>> versions =
        shared_.discovery->VersionsOf(*target_.type, max_age, shared_.options->first_backoff, stop_);
    RETURN_IF_ERROR(versions);
    return ListAnyVersion(*target_.type, *versions, target_.ns, list);
  }

  Duration ListFailed(const Error& error) {
    const bool is_outage = IsUnreachable(error) || error.code == Code::kUnauthenticated;
    // The kinds that exist tell of an outage; there is no need to list those that do not.
    if (coverage_.state == State::kNotInstalled && is_outage) return shared_.options->recheck_interval;
    if (coverage_.state == State::kNotInstalled && error.code == Code::kForbidden && refusals_ < kRefusalsRetriedSoon) {
      return AfterRefusal();
    }
    ReportFailure(error);
    if (error.code != Code::kForbidden) {
      refusals_ = 0;
      return backoff_.Next();
    }
    if (fallbacks_.empty()) {
      for (const std::string& ns : target_.fallbacks) {
        fallbacks_.push_back(StartFollower(shared_, {.type = target_.type, .ns = ns}));
      }
    }
    return AfterRefusal();
  }

  Duration AfterRefusal() {
    if (refusals_ == 0) backoff_.Reset();
    if (refusals_ == kRefusalsRetriedSoon) return shared_.options->recheck_interval;
    ++refusals_;
    return backoff_.Next();
  }

  Duration WatchOnce() {
    const auto started = std::chrono::steady_clock::now();
    const bool catching_up = coverage_.state != State::kComplete;
    const std::optional<std::string> from = position_;
    const Result<void> ended = Stream(catching_up);
    if (stop_.stop_requested()) return 0s;
    const bool was_useful = (position_ && position_ != from) ||
                            std::chrono::steady_clock::now() - started >= shared_.options->watch_timeout / 2;
    if (was_useful) {
      backoff_.Reset();
      futile_watches_ = 0;
      refusals_ = 0;
    } else {
      ++futile_watches_;
    }
    if (!ended) {
      const Duration pause = WatchFailed(ended.error());
      // A 410 is no reason to wait, unless even the version of a fresh list gets one.
      return ended.error().code == Code::kExpired && (catching_up || futile_watches_ <= 1) ? 0s : pause;
    }
    if (coverage_.state != State::kComplete) {
      position_.reset();  // No bookmark came, so only a list can tell.
      return 0s;
    }
    if (futile_watches_ > kMostFutileWatches)
      return WatchFailed({Code::kUnavailable, "the server ends each watch at once"});
    if (!was_useful) return backoff_.Next();
    current_at_ = SystemNow();
    return 0s;
  }

  Duration WatchFailed(const Error& error) {
    ReportFailure(error);
    // Behind a proxy that lets no watch through, lists still keep the data fresh.
    if (!CanResumeAfter(error) || futile_watches_ > kMostFutileWatches) position_.reset();
    return error.code == Code::kForbidden ? AfterRefusal() : backoff_.Next();
  }

  Result<void> Stream(bool catching_up) {
    using std::chrono::ceil;
    using std::chrono::seconds;
    const Duration usual = shared_.options->watch_timeout;
    const seconds timeout = catching_up ? kCatchUpTimeout : ceil<seconds>(Backoff(usual, usual).Next());
    // The local deadline has no jitter, so that one outage gives every kind the same message.
    const seconds longest = catching_up ? kCatchUpTimeout : ceil<seconds>(usual * 3 / 2);
    const Result<Body> body = OpenCollection(*shared_.client, *endpoint_, shared_.options->json_only,
                                             {.query = {{"watch", "1"},
                                                        {"resourceVersion", *position_},
                                                        {"allowWatchBookmarks", "true"},
                                                        {"timeoutSeconds", std::to_string(timeout.count())}},
                                              .open_ended = true,
                                              .idle_timeout = longest + shared_.options->watch_grace,
                                              .stop = stop_});
    RETURN_IF_ERROR(body);
    const std::unique_ptr<WatchDecoder> decoder = WatchDecoder::Create(*target_.type, body->encoding, *body->bytes);
    Result<void> ended = ApplyEvents(*decoder);
    Flush();
    return ended;
  }

  Result<void> ApplyEvents(WatchDecoder& decoder) {
    while (true) {
      Result<std::optional<WatchEvent>> next = decoder.Next();
      RETURN_IF_ERROR(next);
      if (!next->has_value()) return {};
      WatchEvent& event = **next;
      if (event.type == WatchEvent::Type::kError) {
        const Code code = CodeOfStatus(event.error_status);
        if (code == Code::kExpired) return Fail(code, "the watch fell too far behind, and is starting over");
        position_.reset();  // The same request would fail in the same way.
        return Failure(Error{code, event.problem});
      }
      Apply(std::move(event));
      const std::size_t changes = pending_.upserts.size() + pending_.removals.size();
      if (!decoder.HasBufferedEvent() || changes >= kMostChangesInBatch) Flush();
    }
  }

  void Apply(WatchEvent event) {
    if (!event.resource_version.empty()) position_ = std::move(event.resource_version);
    if (event.type == WatchEvent::Type::kBookmark && coverage_.state != State::kComplete) {
      coverage_ = {.collection = coverage_.collection, .skipped = std::move(coverage_.skipped)};
      Report(std::exchange(pending_, {}));
    }
    if (coverage_.state == State::kComplete) current_at_ = SystemNow();
    if (!event.object) return NoteSkipped(event.problem);
    if (event.type == WatchEvent::Type::kChanged) return pending_.upserts.push_back(std::move(event.object));
    if (HasUpsertOf(pending_, *event.object)) Flush();  // A batch's removals are applied first.
    pending_.removals.push_back(std::move(event.object));
  }

  void NoteSkipped(const std::string& line) {
    std::vector<std::string>& lines = coverage_.skipped;
    if (line.empty() || lines.size() >= kMostSkippedLines || std::ranges::find(lines, line) != lines.end()) return;
    lines.push_back(line);
    Report(std::exchange(pending_, {}));
  }

  void Flush() {
    if (!pending_.upserts.empty() || !pending_.removals.empty()) Report(std::exchange(pending_, {}));
  }

  void ReportFailure(const Error& error) {
    const Error cause = CoverageError(error);
    const State state = endpoint_ ? State::kStale : State::kUnread;
    if (state == coverage_.state && cause.message == coverage_.error.message && !cause.message.empty()) return;
    coverage_.state = state;
    coverage_.since = endpoint_ ? current_at_ : Time{};
    coverage_.error = cause;
    Report({});
  }

  void Report(Batch batch) const {
    batch.coverage = coverage_;
    shared_.request->on_batch(std::move(batch));
  }

  Following shared_;
  Target target_;
  std::stop_token stop_;
  Backoff backoff_;
  Coverage coverage_;
  std::optional<Endpoint> endpoint_;     // Set while the objects of a list are shown.
  std::optional<std::string> position_;  // The resource version to watch from. Without one, a list comes next.
  Time current_at_;                      // The last moment at which the collection was known to be current.
  Batch pending_;
  int futile_watches_ = 0;  // In a row: those that ended early and brought nothing.
  int refusals_ = 0;        // In a row.
  std::vector<std::jthread> fallbacks_;
};

}  // namespace

std::jthread StartFollower(const Following& shared, Target target) {
  shared.first_reports->Expect();
  return std::jthread(
      [shared, target = std::move(target)](const std::stop_token& stop) { Follower(shared, target, stop).Run(); });
}

}  // namespace runlens
