#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "cli/output.h"
#include "rollout/conclusion.h"
#include "rollout/narrator.h"

namespace runlens {

// Prints a rollout as lines, or as one JSON object a line. On a terminal, a status line ticks below them.
class RolloutPrinter {
 public:
  RolloutPrinter(Output& out, bool as_json);
  RolloutPrinter(const RolloutPrinter&) = delete;
  RolloutPrinter& operator=(const RolloutPrinter&) = delete;
  ~RolloutPrinter();

  Result<void> Print(const Rollout& rollout, const RolloutEvent& event, Time at);
  Result<void> Print(const Rollout& rollout, const Conclusion& conclusion, Time at);
  // The end of one run of a sweep.
  Result<void> PrintMember(const Rollout& rollout, const Conclusion& conclusion, Time at);
  void SetStatus(std::string status);
  // The events from now on are of this one of several clusters. Empty for none.
  void SetCluster(std::string_view name) { cluster_ = name; }

 private:
  Result<void> Emit(const std::string& lines, bool is_last);
  void ShowStatus();

  Output* out_;
  bool as_json_;
  std::string cluster_;
  Time began_at_ = SystemNow();
  std::mutex mutex_;
  std::string status_;
  std::jthread ticker_;  // Last, so that it ends before what it uses.
};

}  // namespace runlens
