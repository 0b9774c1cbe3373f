import { asRefusal, pause, type Refusal } from "../../api/client";
import type { LogRecord } from "../../api/types";
import type { Query } from "../../lib/route";
import { Store } from "../../lib/store";
import { type LogBatch, readPage, readStream } from "./reading";

const PAGE_LINES = 200;
const MOST_FOLLOWED_LINES = 3000;
const MOST_PAGES_TO_A_LINE = 15;
const RECONNECT_MS = 2000;

interface Older {
  until?: string;
  cursor?: string;
  /** The first line of the window, for as long as the pages have not got back to it. */
  overlap?: LogRecord;
}

export interface LogState extends LogBatch {
  isLoading: boolean;
  refusal: Refusal | null;
  /** Where the lines before `records` are, if there can be any. */
  older: Older | null;
  hasNewer: boolean;
  following: "off" | "on" | "reconnecting" | "ended";
}

const before = (first: LogRecord): Older => ({ until: first.timestamp, overlap: first });

/**
 * An unbroken stretch of a run's log under one filter, which grows at either end. A time only narrows a request:
 * many lines can share one, and Nomad has none. So stretches are joined at a line's id.
 */
export class LogWindow extends Store<LogState> {
  private readonly closing = new AbortController();
  private readonly opened: Promise<void>;

  /** Starts around the line with that time and id, or else at the end. */
  constructor(
    private readonly filter: Query,
    at?: string,
    line?: string,
  ) {
    super({
      records: [],
      errors: [],
      isLoading: true,
      refusal: null,
      older: { until: at },
      hasNewer: !!at,
      following: "off",
    });
    this.opened = this.load(async () => {
      await this.readOlder();
      if (!at) return;
      for (let i = 1; i < MOST_PAGES_TO_A_LINE && this.mayBeOlder(at, line); i++) await this.readOlder();
      await this.readNewer(at);
    });
  }

  close(): void {
    this.closing.abort();
  }

  loadOlder(): Promise<void> {
    return this.load(async () => {
      do await this.readOlder();
      while (this.get().older?.overlap);
    });
  }

  loadNewer(): Promise<void> {
    return this.load(() => this.readNewer(this.get().records.at(-1)?.timestamp));
  }

  /** Adds what was printed since, unless the window is somewhere before the end. */
  async catchUp(): Promise<void> {
    await this.opened;
    if (!this.get().hasNewer && !this.get().isLoading) await this.loadNewer();
  }

  /** Adds new lines until `stop` fires or the run ends, and connects again when it must. */
  async follow(stop: AbortSignal): Promise<void> {
    await this.opened;
    const signal = AbortSignal.any([stop, this.closing.signal]);
    while (!signal.aborted) {
      try {
        await this.readFollowing(signal);
        this.update({ following: "ended" });
        return;
      } catch (error) {
        if (stop.aborted) break;
        const refusal = asRefusal(error);
        this.update({ refusal, following: refusal.isRetryable ? "reconnecting" : "off" });
        if (!refusal.isRetryable) return;
        await pause(RECONNECT_MS, signal);
      }
    }
    this.update({ following: "off" });
  }

  private update(changes: Partial<LogState>, newErrors: string[] = []): void {
    this.set({ ...this.get(), errors: [...new Set([...this.get().errors, ...newErrors])], ...changes });
  }

  private async load(read: () => Promise<void>): Promise<void> {
    this.update({ isLoading: true, refusal: null });
    const refusal = await read().then(() => null, asRefusal);
    this.update({ isLoading: false, refusal });
  }

  private mayBeOlder(at: string, line?: string): boolean {
    const { records, older } = this.get();
    return !!line && !!older && (records[0]?.timestamp ?? at) >= at && !records.some(({ id }) => id === line);
  }

  private async readOlder(): Promise<void> {
    const { older } = this.get();
    if (!older) return;
    const { until, cursor, overlap } = older;
    const page = await readPage({ ...this.filter, until, cursor, limit: PAGE_LINES }, this.closing.signal);
    if (this.get().older !== older) return; // Following has moved the window on meanwhile.
    const end = overlap ? page.records.findIndex(({ id }) => id === overlap.id) : page.records.length;
    const fresh = page.records.filter((record, i) => i < end || record.timestamp < (overlap?.timestamp ?? ""));
    const next = {
      until,
      cursor: page.cursor ?? undefined,
      overlap: end < 0 && fresh.length === 0 ? overlap : undefined,
    };
    // Nomad's followed lines carry the time at which they were read, so no page has their ids. Paging starts anew.
    const kept = page.source === "nomad" && end < 0 && fresh.length > 0 ? [] : this.get().records;
    this.update({ records: [...fresh, ...kept], older: page.cursor ? next : null }, page.errors);
  }

  private async readNewer(since?: string): Promise<void> {
    const last = this.get().records.at(-1);
    let isPastLast = !last;
    let room = PAGE_LINES;
    for await (const { records, errors } of readStream({ ...this.filter, since }, this.closing.signal)) {
      const fresh: LogRecord[] = [];
      for (const record of records) {
        if (isPastLast || record.timestamp > (last?.timestamp ?? "")) fresh.push(record);
        isPastLast ||= record.id === last?.id;
      }
      this.update({ records: [...this.get().records, ...fresh.slice(0, room)] }, errors);
      room -= fresh.length;
      if (room < 0) break;
    }
    this.update({ hasNewer: room < 0 });
  }

  /** The stream starts with the last page. Where that does not overlap the window, it replaces it. */
  private async readFollowing(signal: AbortSignal): Promise<void> {
    let isJoined = false;
    let isFirst = true;
    for await (const batch of readStream({ ...this.filter, follow: true, tail: PAGE_LINES }, signal)) {
      let { records, older } = this.get();
      const [first] = batch.records;
      if (first && !isJoined) {
        const place = records.findIndex(({ id }) => id === first.id);
        records = records.slice(0, Math.max(0, place));
        if (place < 0) older = before(first);
        isJoined = true;
      }
      const all = [...records, ...batch.records];
      records = all.slice(-MOST_FOLLOWED_LINES);
      if (records[0] && records.length < all.length) older = before(records[0]);
      // A new stream repeats the errors that still hold.
      if (isFirst) this.update({ errors: [] });
      isFirst = false;
      this.update({ records, older, following: "on", refusal: null, hasNewer: false }, batch.errors);
    }
  }
}
