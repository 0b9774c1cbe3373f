#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "operations/operation.h"

namespace runlens {

struct ChangeEvent {
  // "reset": forget all runs; the current ones follow. "run": the row of a new or changed run.
  // "removed": {"run_id"}. "summary": the reply of `summary`, which ends each round of changes.
  std::string_view type;
  std::string data;  // JSON on one line.
};

// Follows the runs that match some filters. It keeps a position and no queue, so a reader that falls behind
// gets each run's newest state once. Not thread-safe, and must not outlive its Services.
class ChangeStream {
 public:
  static const std::vector<Parameter>& Parameters();
  // `on_change` is called, from any thread, when Poll may have something new. It must not block.
  static Result<std::unique_ptr<ChangeStream>> Open(Services& services, const Request& request,
                                                    std::function<void()> on_change);
  virtual ~ChangeStream() = default;

  // A bounded number of events, waiting for nothing but the check of the caller's rights. Call it again until it gives
  // none. Fails once the caller has lost a right, and starts over with "reset" when they gain one.
  virtual Result<std::vector<ChangeEvent>> Poll() = 0;
  // From the next Poll on, these runs are neither sent nor counted, in the place of those given before. Can be null.
  virtual void LeaveOut(const std::shared_ptr<const RunsElsewhere>& /*runs*/) {}
};

}  // namespace runlens
