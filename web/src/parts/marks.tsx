import type { Lifecycle } from "../api/types";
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

export const runLink = (id: string): string => link("run", { id });
export const nodeLink = (name: string): string => link("node", { name });
export const clusterQueueLink = (name: string): string => link("queue", { name: `clusterqueue/${name}` });
export const localQueueLink = (namespace: string, name: string): string =>
  link("queue", { name: `${namespace}/${name}` });

/** A run's name over its namespace. */
export function RunName({ id, name, below }: { id: string; name: string; below: string }) {
  return (
    <div class="run-name">
      <a href={runLink(id)}>{name}</a>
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
