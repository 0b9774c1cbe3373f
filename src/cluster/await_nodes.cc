#include "cluster/await_nodes.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/doorbell.h"
#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

using Outcome = CheckReport::Outcome;
using SteadyClock = std::chrono::steady_clock;

// Labels that arrive in a burst are judged together: looking takes at most this share of the time.
constexpr int kRestPerLook = 100;
constexpr Duration kLongestRest = 200ms;
// A server that is starting refuses everybody until it has loaded its roles.
constexpr Duration kRefusalPatience = 5s;

std::string DescribeFailing(const NodeCheck& check) {
  const auto first = std::ranges::min_element(
      check.nodes(), {}, [](const CheckedNode& node) { return std::pair(node.passed(), node.final_result.empty()); });
  const std::int64_t failing = std::ssize(check.nodes()) - check.CountPassing();
  return fmt::format("{} of {} did not pass: {} ({}){}", failing, Count(std::ssize(check.nodes()), "node"), first->name,
                     check.DescribeFailure(*first), failing > 1 ? fmt::format(" and {} more", failing - 1) : "");
}

// Why there is no point in waiting, if the choice of nodes already says so.
std::string DescribeBadChoice(const NodeCheck& check) {
  const std::int64_t chosen = std::ssize(check.nodes());
  if (check.candidates() == 0) return "there are no nodes";
  if (chosen == 0) return fmt::format("no node passes the filters, of {}", check.candidates());
  if (chosen >= check.criteria().min_nodes) return "";
  return fmt::format("only {} selected, and at least {} must be", Count(chosen, "node"), check.criteria().min_nodes);
}

class Wait {
 public:
  Wait(Cluster& cluster, const CheckCriteria& criteria, const CheckObserver& observer)
      : cluster_(cluster), criteria_(criteria), observer_(observer) {
    if (criteria.min_gpus > 0) kinds_.push_back(Kind::kDeviceSlice);
  }

  Result<CheckReport> LookOnce(const std::stop_token& stop) {
    cluster_.Fetch(kinds_, Scope(), stop, /*consistent=*/true);
    Look();
    return Report(stop.stop_requested() ? Outcome::kInterrupted : Outcome::kFailed);
  }

  Result<CheckReport> Follow(Duration timeout, const std::stop_token& stop) {
    const Cluster::Subscription subscription = cluster_.Subscribe([this] { doorbell_.Ring(); });
    cluster_.StartWatching({}, kinds_, /*consistent=*/true);
    const SteadyClock::time_point deadline = started_ + timeout;
    while (true) {
      const SteadyClock::time_point before = SteadyClock::now();
      const bool is_last = before >= deadline || stop.stop_requested();
      Look();
      const Duration rest = std::min<Duration>(kRestPerLook * (SteadyClock::now() - before), kLongestRest);
      if (is_last || Verdict() || is_refused_) break;
      Tell();
      SleepFor(rest, stop);
      doorbell_.Await(deadline - SteadyClock::now(), stop);
    }
    return Report(stop.stop_requested() ? Outcome::kInterrupted : Outcome::kTimedOut);
  }

 private:
  void Look() {
    const Snapshot snapshot = cluster_.TakeSnapshot();
    errors_ = cluster_.Gaps(snapshot, kinds_, Scope());
    is_current_ = IsCurrent(snapshot);
    has_answer_ = !snapshot.coverage().empty();
    // Waiting does not earn a right, so a refusal that lasts is final, unless the nodes were read before.
    const bool is_refused_now = !check_ && std::ranges::any_of(snapshot.coverage(), [](const Coverage& coverage) {
      return coverage.collection.kind == Kind::kNode && IsDenial(coverage.error.code);
    });
    if (!is_refused_now) last_unrefused_at_ = SteadyClock::now();
    is_refused_ = SteadyClock::now() - last_unrefused_at_ > kRefusalPatience;
    has_unreadable_node_ = std::ranges::any_of(snapshot.coverage(), [](const Coverage& coverage) {
      return coverage.collection.kind == Kind::kNode && !coverage.skipped.empty();
    });
    changed_.clear();
    const std::uint64_t version = std::max(snapshot.VersionOf(Kind::kNode), snapshot.VersionOf(Kind::kDeviceSlice));
    if (!check_ && is_current_) {
      check_.emplace(criteria_, snapshot);
    } else if (check_ && version != version_) {
      changed_ = check_->Update(snapshot);
    }
    version_ = version;
  }

  bool IsCurrent(const Snapshot& snapshot) const {
    if (cluster_.IsRecorded()) return snapshot.WasRead(Kind::kNode);
    const auto is_stale = [](const Coverage& coverage) { return coverage.state == Coverage::State::kStale; };
    return std::ranges::none_of(snapshot.coverage(), is_stale) &&
           std::ranges::all_of(cluster_.sources(), [&](const std::unique_ptr<Source>& source) {
             return source->is_overlay() || snapshot.IsComplete(Kind::kNode, {}, source->system());
           });
  }

  std::string DescribeHopeless() const {
    return has_unreadable_node_ ? "a node could not be read, and may be a failing one" : DescribeBadChoice(*check_);
  }

  std::optional<Outcome> Verdict() const {
    if (!check_ || !is_current_) return std::nullopt;
    const auto is_final = [](const CheckedNode& node) { return !node.final_result.empty(); };
    if (!DescribeHopeless().empty() || std::ranges::any_of(check_->nodes(), is_final)) return Outcome::kFailed;
    return std::ranges::all_of(check_->nodes(), &CheckedNode::passed) ? std::optional(Outcome::kPassed) : std::nullopt;
  }

  void Tell() {
    if (check_ && !std::exchange(told_start_, true)) observer_.on_start(*check_);
    if (!changed_.empty()) observer_.on_change(*check_, changed_);
    const bool is_out = !is_current_ && has_answer_;
    if (std::exchange(told_outage_, is_out) != is_out) observer_.on_outage(is_out ? DescribeOutage() : "");
  }

  std::string DescribeOutage() const {
    return errors_.empty() ? cluster_.IsRecorded() ? "the input holds no nodes" : "the nodes were not read"
                           : Join(errors_, "; ");
  }

  Result<CheckReport> Report(Outcome otherwise) const {
    if (!check_) return Fail(Code::kUnavailable, "{}", DescribeOutage());
    const Outcome outcome = Verdict().value_or(otherwise);
    const std::int64_t nodes = std::ssize(check_->nodes());
    std::string summary = DescribeHopeless();
    if (outcome == Outcome::kPassed) {
      summary = fmt::format("{} of {} passed", nodes, Count(nodes, "node"));
    } else if (summary.empty()) {
      summary = check_->CountPassing() < nodes ? DescribeFailing(*check_) : "every node passed when last seen";
      if (!is_current_) summary += ", but the view is " + DescribeOutage();
    }
    return CheckReport{*check_, outcome, std::move(summary), SteadyClock::now() - started_, !is_current_, errors_};
  }

  Cluster& cluster_;
  const CheckCriteria& criteria_;
  const CheckObserver& observer_;
  std::vector<Kind> kinds_ = {Kind::kNode};
  SteadyClock::time_point started_ = SteadyClock::now();
  SteadyClock::time_point last_unrefused_at_ = started_;

  std::optional<NodeCheck> check_;  // From the first current view on.
  std::vector<const CheckedNode*> changed_;
  std::vector<std::string> errors_;
  std::uint64_t version_ = 0;
  bool has_answer_ = false;
  bool is_current_ = false;
  bool is_refused_ = false;
  bool has_unreadable_node_ = false;
  bool told_start_ = false;
  bool told_outage_ = false;

  Doorbell doorbell_;
};

}  // namespace

Result<CheckReport> AwaitNodes(Cluster& cluster, const CheckCriteria& criteria, Duration timeout,
                               const CheckObserver& observer, const std::stop_token& stop) {
  Wait wait(cluster, criteria, observer);
  return timeout == 0s || cluster.IsRecorded() ? wait.LookOnce(stop) : wait.Follow(timeout, stop);
}

}  // namespace runlens
