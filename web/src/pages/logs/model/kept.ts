import { byTime, type Gap, type LogRecord, originOf, shiftTime, sizeOf } from "./line";

const MOST_BYTES = 48_000_000;

/**
 * The lines of one run or sweep that this tab has read, under any filter. A deleted pod takes its log with it, so
 * these can be the only copy.
 */
export class KeptLines {
  /** Whether the server's store has the lines of deleted pods too. */
  outlivesPods = false;
  private readonly records = new Map<string, LogRecord>();
  private readonly lastOfOrigin = new Map<string, LogRecord>();
  private readonly seenPods = new Set<string>();
  private presentPods = new Set<string>();
  private bytes = 0;

  constructor(private readonly mostBytes = MOST_BYTES) {}

  add(records: LogRecord[]): void {
    for (const record of records) {
      if (this.records.has(record.id)) continue;
      this.records.set(record.id, record);
      this.bytes += sizeOf(record);
      const origin = originOf(record);
      if (record.timestamp >= (this.lastOfOrigin.get(origin)?.timestamp ?? "")) this.lastOfOrigin.set(origin, record);
    }
    if (this.bytes <= this.mostBytes) return;
    this.forget((record) => !this.isOnlyCopy(record));
    if (this.bytes > this.mostBytes) this.forget(() => true);
  }

  /** Oldest first. */
  where(isWanted: (record: LogRecord) => boolean): LogRecord[] {
    return [...this.records.values()].filter(isWanted).sort(byTime);
  }

  /** One line of each container. */
  samples(): LogRecord[] {
    return [...this.lastOfOrigin.values()];
  }

  notePresentPods(names: string[]): void {
    this.presentPods = new Set(names);
    for (const name of names) this.seenPods.add(name);
  }

  /** After the last line of each container that can have printed more before it was deleted. */
  gapsOfDeletedPods(onlyPod?: string): Gap[] {
    return this.samples()
      .filter((record) => this.isOnlyCopy(record) && (!onlyPod || record.pod === onlyPod))
      .map((last) => ({
        namespace: last.namespace,
        pod: last.pod,
        container: last.container,
        before: shiftTime(last.timestamp, 1n),
        after: last,
        message: `pod ${last.pod ?? ""} was deleted with its log. Only the lines that this page had read are left`,
      }));
  }

  private isOnlyCopy({ pod }: LogRecord): boolean {
    return !this.outlivesPods && this.seenPods.has(pod ?? "") && !this.presentPods.has(pod ?? "");
  }

  /** Those that were read first go first. A tenth more than it must, so that it is seldom needed. */
  private forget(mayGo: (record: LogRecord) => boolean): void {
    for (const record of this.records.values()) {
      if (this.bytes <= this.mostBytes * 0.9) return;
      if (!mayGo(record)) continue;
      this.records.delete(record.id);
      this.bytes -= sizeOf(record);
    }
  }
}
