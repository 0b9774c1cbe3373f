#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "history/records/spans.h"

namespace runlens {

enum class UsageBy : std::uint8_t { kQueue, kNamespace, kRun, kAccelerator, kSubmitter, kCluster, kLabel };
inline constexpr std::string_view kUsageByNames[] = {"queue",     "namespace", "run",  "accelerator",
                                                     "submitter", "cluster",   "label"};

// In seconds.
struct UsageFigures {
  double gpu = 0;
  double failed_gpu = 0;
  double preempted_gpu = 0;
  double waiting = 0;
  double measured_gpu = 0;
  double idle_gpu = 0;
};

struct UsageRow {
  std::string key;  // Empty for runs that have no such thing, or none that is known.
  std::string uid;  // By run.
  UsageFigures sum;
  std::map<Time, UsageFigures> series;  // By the start of each step that has any.
};

struct UsageQuestion {
  Period window;
  UsageBy by = UsageBy::kQueue;
  std::string cluster;                            // Its name, for kCluster.
  std::string label;                              // The key, for kLabel.
  Duration step{};                                // Zero for no series. Steps are counted from the epoch.
  std::vector<std::string> queues;                // Empty for any.
  std::function<bool(const RunLabels&)> accepts;  // If set, only runs whose labels are known and pass it.

  bool needs_labels() const { return accepts || by == UsageBy::kSubmitter || by == UsageBy::kLabel; }
};

struct UsageReport {
  UsageRow total;
  std::vector<UsageRow> rows;  // Most GPU time first.
};

// Sums spans over a window. A GPU that several spans hold at once is divided among them.
class UsageMeter {
 public:
  explicit UsageMeter(UsageQuestion question) : question_(std::move(question)) {}

  // `span` must have an end.
  void Add(UsageSpan span);
  UsageReport Finish();

 private:
  void Charge(const UsageSpan& span, Period period, double share);
  void Divide(const std::vector<UsageSpan>& holders);

  UsageQuestion question_;
  UsageRow total_;
  std::map<std::string, UsageRow> rows_;
  std::map<std::string, std::vector<UsageSpan>> shared_;
};

// The start of the step that holds `time`.
inline Time StepStart(Time time, Duration step) { return time - (time.time_since_epoch() % step); }

}  // namespace runlens
