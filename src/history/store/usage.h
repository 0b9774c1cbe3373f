#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "history/records/spans.h"

namespace runlens {

enum class UsageBy : std::uint8_t { kQueue, kNamespace, kRun, kAccelerator };
inline constexpr std::string_view kUsageByNames[] = {"queue", "namespace", "run", "accelerator"};

// In seconds.
struct UsageFigures {
  double gpu = 0;
  double failed_gpu = 0;
  double preempted_gpu = 0;
  double waiting = 0;
};

struct UsageRow {
  std::string key;  // Empty for runs without a queue, or on an unknown accelerator.
  std::string uid;  // By run.
  UsageFigures sum;
  std::map<Time, UsageFigures> series;  // By the start of each step that has any.
};

struct UsageQuestion {
  Period window;
  UsageBy by = UsageBy::kQueue;
  Duration step{};                  // Zero for no series. Steps are counted from the epoch.
  std::vector<std::string> queues;  // Empty for any.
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
