#include "operations/runs/named_run.h"

namespace runlens {

std::vector<Parameter> OneRunParameters() {
  return {
      {.name = "run_id",
       .help = "The run: its name, kind/name, id or UID, or the name of one of its pods or Workloads.",
       .required = true,
       .usage = "RUN"},
      {.name = "namespace", .help = "The namespace in which to look for the run."},
  };
}

Result<FoundRun> ReadRun(Cluster& cluster, const Request& request, std::span<const Kind> kinds) {
  const Arguments& arguments = request.arguments;
  return ReadRun(cluster, arguments.Get("run_id"), arguments.Get("namespace"), request.visibility, kinds, request.stop);
}

}  // namespace runlens
