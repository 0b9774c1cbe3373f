import type { Lifecycle, RunRow } from "../api/types";
import { capitalized, dateAndTime, duration } from "../lib/format";
import { link } from "../lib/route";
import { Icon } from "./icon";

export function LifecycleBadge({ lifecycle }: { lifecycle: Lifecycle }) {
  return (
    <span class={`badge ${lifecycle}`}>
      <Icon name={lifecycle} />
      {capitalized(lifecycle)}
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

export const runLink = (id: string, uid?: string): string => link("run", { id, uid });
export const nodeLink = (name: string): string => link("node", { name });
export const clusterQueueLink = (name: string): string => link("queue", { name: `clusterqueue/${name}` });
export const localQueueLink = (namespace: string, name: string): string =>
  link("queue", { name: `${namespace}/${name}` });

/** A run's name over its namespace. */
export function RunName({ id, uid, name, below }: { id: string; uid?: string; name: string; below: string }) {
  return (
    <div class="run-name">
      <a href={runLink(id, uid)}>{name}</a>
      <small>{below}</small>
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
