#include "diagnose/diagnoser.h"

#include "diagnose/progress.h"

namespace runlens {

Verdict Diagnoser::Brief(const Run& run) { return {.reason = DescribeProgress(run, *snapshot_)}; }

}  // namespace runlens
