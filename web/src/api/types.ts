// What the dashboard reads of the replies that /openapi.json describes. Times that are numbers are Unix seconds.

export const LIFECYCLES = ["failed", "waiting", "placed", "active", "ended"] as const;
export type Lifecycle = (typeof LIFECYCLES)[number];

export interface Observed {
  observed_at: string;
  errors: string[];
}

export type Gpus = Record<"capacity" | "used" | "free" | "unusable", number | null> & { slices?: number };

export interface RunRow {
  run_id: string;
  uid: string;
  namespace: string;
  kind: string;
  name: string;
  lifecycle: Lifecycle;
  final: boolean;
  cause: string | null;
  summary: string;
  created_at: number | null;
  completed_at: number | null;
  deleted_at?: number | null;
  gpus: { requested: number; held: number };
  pod_counts: { wanted: number; running: number; total: number; restarts: number };
  queue: { local: string | null; cluster: string | null; position: number | null } | null;
  workloads: string[];
}

export interface Pod {
  name: string;
  node: string | null;
  role: string | null;
  rank: number | null;
  phase: string;
  current: boolean;
  restarts: number;
  problem: string | null;
}

export interface Version {
  name: string;
  created_at: number | null;
  pods: number;
  ready: number;
  failing: number;
}

export interface Moment {
  at: number;
  event: string;
  detail: string | null;
}

export interface Run extends RunRow, Observed {
  pods: Pod[];
  nodes: string[];
  display_name: string | null;
  model: string | null;
  versions?: Version[];
  timeline?: Moment[];
}

export interface Summary extends Observed {
  available: boolean;
  stale: boolean;
  recorded: boolean;
  sources: string[];
  runs: Record<Lifecycle | "total", number>;
  causes: Record<string, number>;
  examples?: RunRow[];
  gpus: Gpus;
  nodes: { total: number; ready: number; cordoned: number } | null;
}

export interface Why extends Observed {
  lifecycle: Lifecycle;
  cause: string | null;
  summary: string;
  culprit: { kind: string; namespace: string | null; name: string } | null;
  victims: string[];
  evidence: { source: string; label: string | null; text: string }[];
  next_steps: string[];
}

export interface LogRecord {
  id: string;
  timestamp: string;
  pod: string | null;
  container: string | null;
  rank: number | null;
  severity: string;
  message: string;
  message_truncated: boolean;
}

export interface LogPage {
  source: string;
  available: boolean;
  error?: string;
  errors: string[];
  next_cursor: string | null;
  records: LogRecord[];
}

export interface Quota {
  flavor: string;
  resource: string;
  used: number;
  nominal?: number;
  borrowed?: number;
  lent?: number;
  available?: number;
}

export interface Queue {
  name: string;
  namespace?: string;
  cluster_queue?: string;
  cohort?: string | null;
  parent?: string | null;
  state?: string;
  message?: string | null;
  strategy?: string;
  running: number;
  reserved: number;
  pending: number;
  oldest_waiting_since: number | null;
  quotas: Quota[];
}

export interface Workload {
  state: "running" | "reserved" | "pending";
  position: number | null;
  namespace: string;
  name: string;
  priority: number;
  gpus: number | null;
  admitted_at: number | null;
  waiting_since: number | null;
  run_id: string | null;
  lifecycle: Lifecycle | null;
  summary: string | null;
}

export interface Queues extends Observed {
  installed: boolean;
  summary: string[];
  queue: {
    kind: string;
    namespace: string | null;
    name: string;
    cluster_queue: string;
    positions_estimated: boolean;
    why_estimated: string | null;
    truncated: boolean;
  } | null;
  cohorts: Queue[];
  cluster_queues: Queue[];
  local_queues: Queue[];
  workloads: Workload[];
}

export interface Tenant {
  run_id: string;
  uid: string;
  namespace: string;
  name: string;
  lifecycle: Lifecycle;
  pods: number;
  gpus: number;
  stopping: boolean;
}

export interface ClusterNode {
  name: string;
  system: string;
  ready: boolean;
  schedulable: boolean;
  problems: string[];
  accelerator: string | null;
  gpu_capacity: number;
  gpu_used: number | null;
  gpu_free: number | null;
  gpu_unusable: number | null;
  taints: string[];
  runs: Tenant[];
  // The rest comes only for a node that was named.
  labels?: Record<string, string>;
  conditions?: { type: string; status: string; problem: boolean; reason: string | null; message: string | null }[];
  resources?: { name: string; capacity: string; allocatable: string; requested: string | null }[];
  events?: { reason: string; message: string; count: number; last_at: number | null }[];
  drain?: {
    blocked: boolean | null;
    flags: string[];
    runs: (Tenant & { outcome: string; reason: string; blocked_by: string[]; slowed_by: string[] })[];
  };
}

export interface Recorded extends Observed {
  gaps: { from: number; to: number }[];
}

export const MEASURES = ["gpu_hours", "failed_gpu_hours", "preempted_gpu_hours", "waiting_hours"] as const;
export type Measure = (typeof MEASURES)[number];
export type Hours = Record<Measure, number>;

/** Every series of a reply has a point for every step. */
export type HoursOverTime = Hours & { series: (Hours & { at: number })[] };

export interface Usage extends Recorded {
  since: number;
  until: number;
  by: string;
  step: number;
  total: HoursOverTime;
  rows: (HoursOverTime & { key: string | null; uid?: string })[];
  rows_left_out: number;
}

export interface Replies {
  summary: Summary;
  runs: Observed & { runs: RunRow[]; total: number };
  run: Run;
  why: Why;
  logs: LogPage;
  queues: Queues;
  nodes: Observed & { gpus: Gpus; nodes: ClusterNode[]; next_cursor: string | null };
  history: Recorded & { recorded_since: number | null; runs: RunRow[]; next_cursor: string | null };
  usage: Usage;
}
