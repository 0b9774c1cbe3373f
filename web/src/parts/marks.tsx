import type { Lifecycle, RunRow } from "../api/types";
import { capitalized, dateAndTime, duration } from "../lib/format";
import { link } from "../lib/route";
import { Icon } from "./icon";

type Standing = Pick<RunRow, "lifecycle" | "stale"> & { cause?: string | null };

/** The lifecycle whose colour it gets. An active run with a cause is in trouble. */
export const toneOf = ({ lifecycle, cause }: Standing): Lifecycle =>
  cause && lifecycle === "active" ? "waiting" : lifecycle;

export function StateOfRun({ run }: { run: Standing }) {
  const { lifecycle, stale } = run;
  return (
    <span class={stale ? "badge" : `badge ${toneOf(run)}`}>
      <Icon name={stale || toneOf(run) !== lifecycle ? "warning" : lifecycle} />
      {stale ? `Last seen ${lifecycle}` : capitalized(lifecycle)}
    </span>
  );
}

export function WarningBadge({ text }: { text: string }) {
  return (
    <span class="badge waiting">
      <Icon name="warning" />
      {text}
    </span>
  );
}

export function Age({ at, now, suffix = "" }: { at: number | null; now: number; suffix?: string }) {
  if (at === null) return <>–</>;
  return (
    <time dateTime={new Date(at * 1000).toISOString()} title={dateAndTime(at)}>
      {duration(now - at)}
      {suffix}
    </time>
  );
}

/** What tells a run from others of its name. One that exists and has no UID of its own has only its id. */
export const pinOf = ({ uid, deleted_at }: Pick<RunRow, "uid" | "deleted_at">): string | undefined =>
  deleted_at || !/[/@]/.test(uid) ? uid : undefined;

/** "ns/job/train" is "train". */
export const nameInId = (id: string): string => id.split("/").slice(2).join("/");

type RunAddress = Pick<RunRow, "run_id" | "cluster" | "deleted_at"> & { uid?: string };

export const runLink = ({ run_id, uid, deleted_at, cluster }: RunAddress): string =>
  link("run", { id: run_id, uid: uid && pinOf({ uid, deleted_at }), cluster });
export const nodeLink = (name: string, cluster: string | undefined): string => link("node", { name, cluster });
export const clusterQueueLink = (name: string, cluster: string | undefined): string =>
  link("queue", { name: `clusterqueue/${name}`, cluster });
export const localQueueLink = (namespace: string, name: string, cluster: string | undefined): string =>
  link("queue", { name: `${namespace}/${name}`, cluster });

/** A run's name over its namespace and kind. */
export function RunName({ run }: { run: RunAddress & { name: string; namespace: string; kind?: string } }) {
  return (
    <div class="run-name">
      <a href={runLink(run)}>{run.name}</a>
      <small>{[run.namespace, run.kind].filter(Boolean).join(" · ")}</small>
    </div>
  );
}

export type Fill = "used" | "borrowed" | "lent" | "free" | "unusable" | "failing" | "unknown";

/** A picture of numbers that stand in words beside it. Each fill has a pattern of its own, not only a colour. */
export function Bar({ parts }: { parts: Partial<Record<Fill, number>> }) {
  const total = Math.max(...Object.values(parts));
  return (
    <div class="bar" aria-hidden="true">
      {Object.entries(parts).map(
        ([fill, size]) =>
          size > 0 && <i key={fill} class={`fill-${fill}`} style={{ flexGrow: (100 * size) / total }} />,
      )}
    </div>
  );
}

export function Legend({ items }: { items: Partial<Record<Fill, string>> }) {
  return (
    <ul class="legend">
      {Object.entries(items).map(([fill, text]) => (
        <li key={fill}>
          <i class={`swatch fill-${fill}`} />
          {text}
        </li>
      ))}
    </ul>
  );
}
