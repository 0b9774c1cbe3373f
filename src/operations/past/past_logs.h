#pragma once

#include <optional>

#include "operations/logs/log_question.h"
#include "operations/past/past_run.h"

// The logs of pods that only history knows of.
namespace runlens {

// For a log store that outlives pods, if there is one; or else for the lines that history kept.
Result<LogQuestion> QuestionOfPastRun(Services& services, const Request& request, const PastRun& past,
                                      LogFilter filter);

// For a run that still exists: the lines that history kept, if they are asked for and their pod is gone.
std::optional<Result<LogQuestion>> QuestionOfKeptLog(Services& services, const Request& request, const Run& run,
                                                     const LogFilter& filter);

}  // namespace runlens
