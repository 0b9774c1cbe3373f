import { type Gap, type LogRecord, originOf, shiftTime } from "./line";
import type { Stretch } from "./stretch";

/** Lines of several pods come a little out of order, so a stream starts this many lines before the last. */
const OVERLAP_LINES = 200;

/** Joins one stream to the end of a stretch, and notices where the two do not meet. */
export class Sequel {
  /** The time from which the stream has to repeat lines. Nothing for an empty stretch. */
  readonly since?: string;
  /** Containers that the stream should repeat a line of, before it brings a later one. */
  private readonly unmet: Set<string>;
  private place = "";
  /** While it is set, lines up to this time lie before the stretch. */
  private top?: string;

  constructor(
    private readonly stretch: Stretch,
    hasOlder: boolean,
    slack: bigint,
  ) {
    const last = stretch.records.slice(-OVERLAP_LINES);
    const [oldest] = last.map(({ timestamp }) => timestamp).sort();
    this.since = oldest && shiftTime(oldest, -slack);
    this.unmet = new Set(last.map(originOf));
    if (hasOlder) this.top = stretch.placeOf(stretch.records[0]);
  }

  /** Returns whether the line is new. A gap before it is added to `gaps`. */
  add(record: LogRecord, gaps: Gap[]): boolean {
    const origin = originOf(record);
    const known = this.stretch.placeOf(record);
    if (!known && this.top && record.timestamp <= this.top) return false;
    this.top = undefined;
    if (known) {
      this.unmet.delete(origin);
      this.place = known;
      return false;
    }
    if (record.timestamp > (this.stretch.newestOf(origin) ?? "") && this.unmet.delete(origin)) {
      const { namespace, pod, container } = record;
      const message = `lines of ${pod ?? ""}/${container ?? ""} may be missing: the server has lost the last line read here`;
      gaps.push({ namespace, pod, container, before: record.timestamp, message });
    }
    this.place = this.stretch.insert(record, this.place);
    return true;
  }
}
