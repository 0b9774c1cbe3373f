import { type LogRecord, originOf, sizeOf } from "./line";

/**
 * An unbroken piece of what the server has under one filter, each line once. Times do not order it alone: many lines
 * can share one, and Nomad's are made up. So each line has a place, which is its time or that of the line it follows.
 */
export class Stretch {
  private list: LogRecord[] = [];
  private readonly places = new Map<string, string>();
  private readonly newestOfOrigin = new Map<string, string>();
  private size = 0;

  get records(): readonly LogRecord[] {
    return this.list;
  }

  get bytes(): number {
    return this.size;
  }

  /** Nothing for a line that it does not have. */
  placeOf(record: LogRecord | undefined): string | undefined {
    return record && this.places.get(record.id);
  }

  /** The time of the latest line that it has had of a container. */
  newestOf(origin: string): string | undefined {
    return this.newestOfOrigin.get(origin);
  }

  /** Adds a new line behind all that are no later than it, or than `floor`. Returns its place. */
  insert(record: LogRecord, floor: string): string {
    const place = record.timestamp > floor ? record.timestamp : floor;
    this.list.splice(this.countUpTo(place), 0, record);
    this.enter(record, place);
    return place;
  }

  /** Adds those of an older page that are new and not later than its first line. Returns how many. */
  prepend(page: LogRecord[]): number {
    const top = this.placeOf(this.list[0]);
    const fresh = page.filter((record) => !this.placeOf(record) && (!top || record.timestamp <= top));
    for (const record of fresh) this.enter(record, record.timestamp);
    this.list = [...fresh, ...this.list];
    return fresh.length;
  }

  /** Drops its first lines until it has at most `bytes`, or starts at `keptId`. Returns how many. */
  shrinkTo(bytes: number, keptId: string | null): number {
    let count = 0;
    for (const record of this.list) {
      if (this.size <= bytes || record.id === keptId) break;
      this.places.delete(record.id);
      this.size -= sizeOf(record);
      count++;
    }
    this.list.splice(0, count);
    return count;
  }

  private countUpTo(place: string): number {
    const isLater = (index: number) => (this.placeOf(this.list[index]) ?? "") > place;
    let [low, high] = [0, this.list.length];
    if (!isLater(high - 1)) return high;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isLater(middle)) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  private enter(record: LogRecord, place: string): void {
    this.places.set(record.id, place);
    this.size += sizeOf(record);
    const origin = originOf(record);
    if (record.timestamp > (this.newestOf(origin) ?? "")) this.newestOfOrigin.set(origin, record.timestamp);
  }
}
