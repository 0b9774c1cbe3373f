#include "forecast/arrivals.h"
#include <algorithm>
#include <map>
#include <utility>

namespace runlens {

namespace {

constexpr Duration kLongestPast = 72h;
// One burst of submissions is not a rate.
constexpr Duration kShortestPast = 24h;

// Whether a new Workload like `model` could be admitted before one that waits.
bool MayGoFirst(const Workload& model, const std::vector<const Workload*>& pending, Timings& timings) {
  const Timing& own = timings.Of(model);
  return std::ranges::any_of(pending, [&](const Workload* workload) {
    const RunTraits& theirs = timings.Of(*workload).traits;
    return theirs.cluster_queue != own.traits.cluster_queue || workload->priority < model.priority ||
           (!own.keeps_order && (theirs.gpus > own.traits.gpus || theirs.ns != own.traits.ns));
  });
}

}  // namespace

Arrivals::Arrivals(const Simulator& simulator, Timings& timings) : timings_(&timings), now_(simulator.now()) {
  std::vector<const Workload*> present = simulator.Holders();
  const std::vector<const Workload*> pending = simulator.Pending();
  present.insert(present.end(), pending.begin(), pending.end());
  std::map<std::pair<Text, Amount>, const Workload*> models;
  for (const Workload* workload : present) {
    const Timing& timing = timings.Of(*workload);
    if (timing.is_service) continue;
    // The lowest priority, as history does not say which they had.
    const Workload*& model = models[{timing.traits.cluster_queue, timing.traits.gpus}];
    if (model == nullptr || workload->priority < model->priority) model = workload;
  }
  std::erase_if(models, [&](const auto& model) { return !MayGoFirst(*model.second, pending, timings); });
  const Time from = now_ - kLongestPast;
  Time first = now_ - kShortestPast;
  for (const TimedRun& run : timings.history().runs()) {
    if (run.traits.submitted_at < from || run.traits.submitted_at >= now_) continue;
    first = std::min(first, run.traits.submitted_at);
    const auto model = models.find({run.traits.cluster_queue, run.traits.gpus});
    if (model != models.end()) past_.push_back({run.traits.submitted_at - first, model->second, &run.traits});
  }
  span_ = now_ - first;
}

const Workload* Arrivals::CopyOf(Submission& submission, std::size_t round) {
  while (submission.copies.size() <= round) {
    const Workload& model = *submission.model;
    Workload& copy = copies_.emplace_back();
    copy.ns = model.ns;
    copy.name = model.name;
    copy.uid = fmt::format("arrival-{}-{}", &submission - past_.data(), submission.copies.size());
    copy.local_queue = model.local_queue;
    copy.priority = model.priority;
    copy.pod_sets = model.pod_sets;
    copy.requests = model.requests;
    timings_->Set(copy, {.traits = *submission.traits});
    submission.copies.push_back(&copy);
  }
  return submission.copies[round];
}

std::function<Future::Arrival()> Arrivals::From(double phase) {
  if (past_.empty()) return {};
  const auto begin = std::chrono::floor<std::chrono::seconds>(span_ * phase);
  auto next = static_cast<std::size_t>(std::ranges::lower_bound(past_, begin, {}, &Submission::at) - past_.begin());
  return [this, begin, next]() mutable {
    const std::size_t round = next / past_.size();
    Submission& submission = past_[next++ % past_.size()];
    return Future::Arrival{now_ + submission.at - begin + (span_ * static_cast<std::int64_t>(round)),
                           CopyOf(submission, round)};
  };
}

}  // namespace runlens
