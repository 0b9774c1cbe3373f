import type { KeptLines } from "./kept";
import { type Filter, type Gap, type LogRecord, matcherOf, originOf, SECOND, shiftTime } from "./line";
import { Sequel } from "./sequel";
import { Stretch } from "./stretch";

export interface Batch {
  /** Oldest first. */
  records: LogRecord[];
  /** Those that no gap tells of. */
  errors: string[];
  gaps: Gap[];
}

export interface Page extends Batch {
  cursor: string | null;
  store: string;
  until: string;
}

interface PageStart {
  until?: string;
  cursor?: string;
}

/** The logs route, under one filter. A failure is thrown. */
export interface LogSource {
  page(query: PageStart & { limit: number }): Promise<Page>;
  stream(query: { since?: string; follow: boolean }, signal?: AbortSignal): AsyncIterable<Batch>;
}

export const PAGE_LINES = 200;
const LARGEST_PAGE = 1000;
/** A store that is searched can answer with many empty pages, each from its quota. */
const MOST_EMPTY_PAGES = 3;
const MOST_BYTES = 24_000_000;

/**
 * What the pane shows under one filter: a stretch of the server's log that grows at both ends, with the kept lines
 * that lie within it and that the server no longer has. Wherever lines are missing inside it, there is a gap.
 */
export class LogWindow {
  errors: string[] = [];
  hasNewer = false;
  /** The first line in the reader's sight, which must stay. Null while the reader is at the end. */
  readerAt: string | null = null;
  private stretch = new Stretch();
  private older: PageStart | null = {};
  private spare: LogRecord[] = [];
  private readonly gapsByPlace = new Map<string, Gap>();
  private store = "";
  /** Where to go on while the stretch is empty. Nothing for the start of the log. */
  private start?: string;

  constructor(
    private readonly source: LogSource,
    private readonly kept: KeptLines,
    private readonly filter: Filter,
    private readonly mostBytes = MOST_BYTES,
  ) {}

  get hasOlder(): boolean {
    return this.older !== null;
  }

  /** Whether it has no line from the server. */
  get isEmpty(): boolean {
    return this.stretch.records.length === 0;
  }

  /** Whether more lines would push out those that the reader looks at. */
  get isFull(): boolean {
    return this.stretch.bytes > this.mostBytes;
  }

  get gaps(): Gap[] {
    const ofDeletedPods = this.kept
      .gapsOfDeletedPods(this.filter.pod)
      .map((gap) => (this.stretch.placeOf(gap.after) ? gap : { ...gap, after: undefined }));
    return [...this.gapsByPlace.values(), ...ofDeletedPods];
  }

  get lines(): LogRecord[] {
    const spare = this.spare.filter((record) => this.lacks(record));
    if (spare.length === 0) return [...this.stretch.records];
    const lines: LogRecord[] = [];
    let next = 0;
    for (const record of this.stretch.records) {
      const place = this.stretch.placeOf(record) ?? "";
      for (let kept = spare[next]; kept && kept.timestamp < place; kept = spare[++next]) lines.push(kept);
      lines.push(record);
    }
    return lines.concat(spare.slice(next));
  }

  /** Starts anew with the last lines. */
  async openAtEnd(): Promise<void> {
    await this.thenAddKept(async () => {
      const page = await this.source.page({ limit: PAGE_LINES });
      this.stretch = new Stretch();
      this.errors = [];
      this.hasNewer = false;
      this.addOlder(page, {});
      this.start = page.cursor ? shiftTime(page.until, -this.slack) : undefined;
    });
  }

  /** Starts around a line. All lines of its time that come before it are read, since only they lead to it. */
  async openAt(time: string, id?: string): Promise<void> {
    await this.thenAddKept(async () => {
      const start = (this.start = shiftTime(time, 0n));
      const from = { until: shiftTime(time, -1n) };
      const page = await this.source.page({ ...from, limit: PAGE_LINES });
      this.stretch = new Stretch();
      // Nomad ignores times, so its stream brings all. What else is wrong, the stream tells too.
      const usable = page.store === "nomad" ? { records: [], cursor: null } : {};
      this.addOlder({ ...page, ...usable, errors: [] }, from);
      this.hasNewer = true;
      let isFound = !id;
      let after = 0;
      await this.readNewer((record) => {
        if (isFound || record.timestamp > start) after++;
        isFound ||= record.id === id;
        return after < PAGE_LINES;
      });
    });
  }

  /** Pages go on until one brings a new line: the first can repeat many lines of one time. */
  async loadOlder(): Promise<void> {
    await this.thenAddKept(async () => {
      for (let limit = PAGE_LINES, empty = 0; this.older && empty < MOST_EMPTY_PAGES; limit = LARGEST_PAGE) {
        const from = this.older;
        const page = await this.source.page({ ...from, limit });
        // Following can have moved the start meanwhile.
        if (this.older === from && this.addOlder(page, from) > 0) return;
        if (page.records.length === 0) empty++;
      }
    });
  }

  async loadNewer(most = PAGE_LINES): Promise<void> {
    let count = 0;
    await this.thenAddKept(() => this.readNewer(() => ++count < most));
  }

  /** Goes on from its last line, and calls `onBatch` after each batch. Ends with the run, or when it is full. */
  async follow(signal: AbortSignal, onBatch: () => void): Promise<void> {
    this.shrink();
    if (this.isFull) return;
    const sequel = new Sequel(this.stretch, this.hasOlder, this.slack);
    let isFirst = true;
    for await (const batch of this.source.stream({ since: this.since(sequel.since), follow: true }, signal)) {
      // A new stream repeats the errors that still hold.
      if (isFirst) this.errors = [];
      isFirst = this.hasNewer = false;
      this.addNewer(batch, sequel, () => true);
      onBatch();
      if (this.stretch.bytes > this.mostBytes) return;
    }
  }

  /** Drops the errors that the server no longer reports. */
  async recheckErrors(): Promise<void> {
    const doubted = this.errors;
    const { errors } = await this.source.page({ limit: 1 });
    this.errors = this.errors.filter((error) => errors.includes(error) || !doubted.includes(error));
  }

  /** How much earlier than its neighbours a line can be stamped. A store gets some lines late. */
  private get slack(): bigint {
    return (this.kept.outlivesPods ? 60n : 2n) * SECOND;
  }

  private since(time?: string): string | undefined {
    return this.store === "nomad" ? undefined : (time ?? this.start);
  }

  /** Whether a kept line lies within the stretch and is not in it. */
  private lacks(record: LogRecord): boolean {
    const { records } = this.stretch;
    const first = this.hasOlder && this.stretch.placeOf(records[0]);
    const last = this.hasNewer && this.stretch.placeOf(records.at(-1));
    return (!first || record.timestamp > first) && (!last || record.timestamp < last) && !this.stretch.placeOf(record);
  }

  private async thenAddKept(read: () => Promise<void>): Promise<void> {
    try {
      await read();
    } finally {
      const matches = matcherOf(this.filter);
      this.spare = this.kept.where((record) => this.lacks(record) && matches(record));
    }
  }

  private note(errors: string[], gaps: Gap[]): void {
    for (const gap of gaps) {
      const place = `${originOf(gap)} ${gap.before}`;
      if (!this.gapsByPlace.has(place)) this.gapsByPlace.set(place, gap);
    }
    const others = errors.filter((error) => !this.errors.includes(error));
    if (others.length > 0) this.errors = [...this.errors, ...others];
  }

  private addOlder(page: Page, from: PageStart): number {
    this.store = page.store;
    this.kept.outlivesPods = /^(loki|cloud-logging)/.test(page.store);
    this.older = page.cursor ? { until: from.until, cursor: page.cursor } : null;
    this.note(page.errors, page.gaps);
    this.kept.add(page.records);
    return this.stretch.prepend(page.records);
  }

  /** Returns whether `wantsMore` still held after the last new line. */
  private addNewer(batch: Batch, sequel: Sequel, wantsMore: (added: LogRecord) => boolean): boolean {
    // What the server has lost since this page read it is no gap here.
    const gaps = batch.gaps.filter((gap) => gap.before > (this.stretch.newestOf(originOf(gap)) ?? ""));
    const fresh: LogRecord[] = [];
    const hasRoom = batch.records.every((record) => {
      if (!sequel.add(record, gaps)) return true;
      fresh.push(record);
      return wantsMore(record);
    });
    this.note(batch.errors, gaps);
    this.kept.add(fresh);
    this.shrink();
    return hasRoom;
  }

  private async readNewer(wantsMore: (added: LogRecord) => boolean): Promise<void> {
    const sequel = new Sequel(this.stretch, this.hasOlder, this.slack);
    for await (const batch of this.source.stream({ since: this.since(sequel.since), follow: false })) {
      if (this.addNewer(batch, sequel, wantsMore)) continue;
      this.hasNewer = true;
      return;
    }
    this.hasNewer = false;
  }

  private shrink(): void {
    if (!this.isFull || this.stretch.shrinkTo(this.mostBytes * 0.9, this.readerAt) === 0) return;
    this.older = { until: this.stretch.placeOf(this.stretch.records[0]) };
  }
}
