// Names for the parts of the API's replies. Times that are numbers are Unix seconds.
import type { components } from "./openapi";

type Schemas = components["schemas"];
type All = Schemas["Replies"];
type With<T, Keys extends keyof T> = T & { [Key in Keys]-?: NonNullable<T[Key]> };
type Merged<T> = Omit<T, "clusters"> & { clusters?: ClusterStatus[] };

/** The dashboard always asks with `sort` and with `step`. */
export type Replies = Omit<All, "queues" | "run" | "runs" | "summary" | "usage"> & {
  queues: Merged<All["queues"]>;
  summary: Merged<All["summary"]>;
  run: With<All["run"], "pods" | "nodes">;
  runs: With<All["runs"], "total">;
  usage: With<All["usage"], "step">;
};

export const LIFECYCLES = ["failed", "waiting", "placed", "active", "ended"] as const satisfies Lifecycle[];
export type Lifecycle = Schemas["Lifecycle"];
export type Observed = Pick<Summary, "observed_at" | "errors">;
export type Recorded = Observed & Pick<Usage, "gaps">;
export type Gpus = Schemas["Gpus"];
export type RunRow = Schemas["Run"];
export type Pod = Schemas["Pod"];
export type Run = Replies["run"];
export type Version = NonNullable<Run["versions"]>[number];
export type Moment = NonNullable<Run["timeline"]>[number];
export type Summary = Replies["summary"];
export type Sweep = Extract<Replies["why"], { groups: unknown }>;
export type SweepGroup = Sweep["groups"][number];
export type Why = Exclude<Replies["why"], Sweep>;
export type Verdict = SweepGroup["example"];
export type Parts = Schemas["Parts"];
export type Reference = Schemas["Reference"];
/** With its own part of a merged summary, or of the queues. */
export interface ClusterStatus extends Partial<
  Pick<All["summary"], "runs" | "gpus"> & Pick<All["queues"], "installed" | "summary">
> {
  name: string;
  state: Schemas["Clusters"][number]["state"];
}
export type FitResult = Replies["fit"]["results"][number];
export type ExpectedStart = NonNullable<Schemas["ExpectedStart"]>;
export type Progress = NonNullable<Why["progress"]>;
export type Trace = Schemas["Trace"];
export type Top = Replies["top"];
export type TopRun = Top["runs"][number];
export type Device = NonNullable<TopRun["devices"]>[number];
export type Rank = NonNullable<TopRun["ranks"]>[number];
export type LogPage = Replies["logs"];
export type LogRecord = LogPage["records"][number];
export type Queue = Schemas["Queue"];
export type Quota = Queue["quotas"][number];
export type Queues = Replies["queues"];
export type GangQueue = Queues["gang_queues"][number];
export type Workload = Queues["workloads"][number];
export type ClusterNode = Replies["nodes"]["nodes"][number];
export type Tenant = ClusterNode["runs"][number];
export type Usage = Replies["usage"];
export type Hours = Schemas["UsageFigures"];
export type Measure = keyof Hours;
export const MEASURES = ["gpu_hours", "failed_gpu_hours", "preempted_gpu_hours", "waiting_hours"] as const;
/** Every series of a reply has a point for every step. */
export type HoursOverTime = Schemas["Usage"];
