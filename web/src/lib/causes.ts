import { capitalized } from "./format";

// Only those whose code does not read well as it is.
const TITLES: Record<string, string> = {
  exceeds_max_quota: "Larger than its quota",
  blocked_by_queue_head: "Blocked by an earlier run",
  local_queue_missing: "No such queue",
  cluster_queue_inactive: "Queue inactive",
  flavor_mismatch: "No matching flavor",
  topology_unsatisfied: "No room in one rack or block",
  admission_check_pending: "Waiting for an admission check",
  suspended_by_user: "Suspended",
  insufficient_resources: "No node has room",
  untolerated_taint: "Nodes are tainted",
  node_selector_unmatched: "No node matches",
  config_missing: "ConfigMap missing",
  init_crash_loop: "Init container crashing",
  memory_limit: "Out of memory",
  storage_limit: "Out of storage",
  node_rejected: "Rejected by its node",
  gpus_idle: "GPUs idle",
  straggler: "A slow or faulty GPU",
  worker_unavailable: "Worker cluster unavailable",
  unknown: "Cause unknown",
};

export const causeTitle = (code: string): string =>
  TITLES[code] ?? capitalized(code.replaceAll("_", " ").replace("gpu", "GPU"));
