// What all parts of the pane know of a line. Nothing in this folder touches the page or the network.
import type { LogRecord } from "../../../api/types";

export type { LogRecord };

type Origin = Pick<LogRecord, "namespace" | "pod" | "container">;

/** A place at which lines are missing: just before the first line with this time or a later one. */
export interface Gap extends Origin {
  before: string;
  message: string;
  /** The line that it follows, where that is known. Lines are not quite in the order of their times. */
  after?: LogRecord;
  /** For a mere doubt, as when a log begins a little late. */
  isFaint?: boolean;
}

export interface Filter {
  pod?: string;
  q?: string;
  severity?: string;
}

export const originOf = ({ namespace, pod, container }: Origin): string =>
  `${namespace ?? ""}/${pod ?? ""}/${container ?? ""}`;

export const SECOND = 1_000_000_000n;

/** In the server's own form, in which times compare as text. What is no time stays, for the server to refuse. */
export function shiftTime(timestamp: string, nanoseconds: bigint): string {
  const [, whole = "", fraction = "", zone = "Z"] = /^(.*?)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)?$/.exec(timestamp) ?? [];
  const milliseconds = Date.parse(whole + zone);
  if (Number.isNaN(milliseconds)) return timestamp;
  const time = BigInt(milliseconds) * 1_000_000n + BigInt(fraction.padEnd(9, "0")) + nanoseconds;
  const second = new Date(Number(time / SECOND) * 1000).toISOString().slice(0, 19);
  return `${second}.${String(time % SECOND).padStart(9, "0")}+00:00`;
}

/** An id ends in the line's number among those of its container with the same time. */
const serialOf = ({ id }: LogRecord) => Number.parseInt(id.slice(id.indexOf("-") + 1), 16);

export function byTime(a: LogRecord, b: LogRecord): number {
  if (a.timestamp !== b.timestamp) return a.timestamp < b.timestamp ? -1 : 1;
  return a.pod === b.pod ? serialOf(a) - serialOf(b) : (a.pod ?? "") < (b.pod ?? "") ? -1 : 1;
}

export const patternOf = (search: string, flags = "i"): RegExp =>
  new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);

const SEVERITIES = ["UNKNOWN", "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"];

/** The server's filter, for lines that only this page still has. */
export function matcherOf({ pod, q, severity }: Filter): (record: LogRecord) => boolean {
  const pattern = q ? patternOf(q) : null;
  const levels = severity?.split(",").flatMap((word) => {
    const level = word.replace(/[+ ]$/, "").toUpperCase();
    return /[+ ]$/.test(word) ? SEVERITIES.slice(SEVERITIES.indexOf(level)) : [level];
  });
  const isOfPod = (record: LogRecord) => (record.role === "client" ? pod === "client" : !pod || record.pod === pod);
  return (record) =>
    isOfPod(record) &&
    (!severity || !!levels?.includes(record.severity)) &&
    (!pattern || pattern.test(record.message) || pattern.test(record.match ?? ""));
}

/** Roughly the memory that a line takes, in bytes. */
export const sizeOf = (record: LogRecord): number => 400 + record.message.length;
