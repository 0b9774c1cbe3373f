import type { LogRecord } from "./line";

/** Merges the page's lines into the server's whole log as that streams by, each line once. */
export class WholeLog {
  private next = 0;
  private readonly keptIds: Set<string>;
  private readonly written = new Set<string>();
  private readonly served = new Set<string>();

  /** `kept` is oldest first. */
  constructor(private readonly kept: LogRecord[]) {
    this.keptIds = new Set(kept.map(({ id }) => id));
  }

  /** The lines to write for these of the server's. */
  merge(records: LogRecord[]): LogRecord[] {
    return records.flatMap((record) => {
      const earlier = this.takeKept(record.timestamp);
      if (!this.keptIds.has(record.id)) return [...earlier, record];
      this.served.add(record.id);
      return this.isUnwritten(record) ? [...earlier, record] : earlier;
    });
  }

  /** The lines to write when the server has no more. */
  finish(): LogRecord[] {
    return this.takeKept();
  }

  /** Those that the server has not given. */
  onlyKept(): LogRecord[] {
    return this.kept.filter(({ id }) => !this.served.has(id));
  }

  private takeKept(before?: string): LogRecord[] {
    const start = this.next;
    while (this.next < this.kept.length && (!before || (this.kept[this.next]?.timestamp ?? "") < before)) this.next++;
    return this.kept.slice(start, this.next).filter((record) => this.isUnwritten(record));
  }

  /** True once for each line. */
  private isUnwritten({ id }: LogRecord): boolean {
    return !this.written.has(id) && !!this.written.add(id);
  }
}
