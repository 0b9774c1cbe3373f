#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "cluster/explain.h"
#include "history/records/record.h"
#include "operations/multikueue/consult.h"
#include "operations/operation.h"
#include "operations/runs/expected_start.h"
#include "rights/redaction.h"

namespace runlens {

// All that `why` says of one run, for one caller.
struct WhyAnswer {
  RunPtr run;
  RedactedVerdict verdict;
  Time at;
  Time deleted_at;
  std::vector<std::string> errors;
  std::optional<GpuUse> gpu_use;
  std::optional<ShownStart> start;
  std::vector<CopyVerdict> copies;
};

// Without advice, an answer has no expected start, and nobody has checked that the caller may run its commands.
enum class WhyDepth : std::uint8_t { kCauseOnly, kWithAdvice };

// Reads what explains `run`, and turns to its history if that knows more. Blocks on the network.
WhyAnswer AnswerWhy(Services& services, const RunPtr& run, const Request& request,
                    WhyDepth depth = WhyDepth::kWithAdvice);
WhyAnswer AnswerFromRecord(const RunRecord& record, std::vector<std::string> errors, Time now,
                           const Visibility& visibility);

// The members of a reply, but for `observed_at`.
void WriteWhyFields(JsonWriter& json, const WhyAnswer& answer);

}  // namespace runlens
