import { asRefusal, pause, type Refusal } from "../../api/client";
import type { LogRecord } from "../../api/types";
import type { Query } from "../../lib/route";
import { Store } from "../../lib/store";
import { type LogBatch, readPage, readStream } from "./reading";

const PAGE_LINES = 200;
const MOST_FOLLOWED_LINES = 3000;
const RECONNECT_MS = 2000;

export interface LogState extends LogBatch {
  isLoading: boolean;
  refusal: Refusal | null;
  /** What asks for the page before `records`, if there is one. */
  older: Query | null;
  hasNewer: boolean;
  following: "off" | "on" | "reconnecting" | "ended";
}

/** An unbroken stretch of a run's log under one filter, which grows at either end. */
export class LogWindow extends Store<LogState> {
  private readonly closing = new AbortController();
  private readonly opened: Promise<void>;

  /** Starts around the time `at`, or else at the end. */
  constructor(
    private readonly filter: Query,
    at?: string,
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
      if (at) await this.readNewer(at);
    });
  }

  close(): void {
    this.closing.abort();
  }

  loadOlder(): Promise<void> {
    return this.load(() => this.readOlder());
  }

  loadNewer(): Promise<void> {
    return this.load(() => this.readNewer(this.get().records.at(-1)?.timestamp));
  }

  /** Adds new lines until `stop` fires or the run ends, and resumes a broken connection. */
  async follow(stop: AbortSignal): Promise<void> {
    await this.opened;
    const signal = AbortSignal.any([stop, this.closing.signal]);
    while (!signal.aborted) {
      try {
        const since = this.get().records.at(-1)?.timestamp;
        for await (const batch of readStream(
          { ...this.filter, follow: true, since, tail: since ? null : PAGE_LINES },
          signal,
        )) {
          this.add(batch, "newer", { following: "on", refusal: null, hasNewer: false });
          this.dropOldest();
        }
        this.update({ following: "ended" });
        return;
      } catch (error) {
        if (stop.aborted) break;
        const refusal = asRefusal(error);
        this.update({ refusal, following: refusal.isPassing ? "reconnecting" : "off" });
        if (!refusal.isPassing) return;
        await pause(RECONNECT_MS, signal);
      }
    }
    this.update({ following: "off" });
  }

  private update(changes: Partial<LogState>): void {
    this.set({ ...this.get(), ...changes });
  }

  private async load(read: () => Promise<void>): Promise<void> {
    this.update({ isLoading: true, refusal: null });
    const refusal = await read().then(() => null, asRefusal);
    this.update({ isLoading: false, refusal });
  }

  /** Windows of time include both their ends, so they overlap. Returns how many lines were new. */
  private add(batch: LogBatch, end: "older" | "newer", changes: Partial<LogState> = {}): number {
    const { records, errors } = this.get();
    const known = new Set(records.map((record) => record.id));
    const fresh: LogRecord[] = batch.records.filter((record) => !known.has(record.id));
    this.update({
      records: end === "older" ? [...fresh, ...records] : [...records, ...fresh],
      errors: [...new Set([...errors, ...batch.errors])],
      ...changes,
    });
    return fresh.length;
  }

  private dropOldest(): void {
    if (this.get().records.length <= MOST_FOLLOWED_LINES) return;
    const records = this.get().records.slice(-MOST_FOLLOWED_LINES);
    this.update({ records, older: { until: records[0]?.timestamp } });
  }

  private async readOlder(): Promise<void> {
    const { older } = this.get();
    const page = await readPage({ ...this.filter, ...older, limit: PAGE_LINES }, this.closing.signal);
    this.add(page, "older", { older: page.cursor ? { ...older, cursor: page.cursor } : null });
  }

  private async readNewer(since?: string): Promise<void> {
    let added = 0;
    for await (const { records, errors } of readStream({ ...this.filter, since }, this.closing.signal)) {
      for (let i = 0; i === 0 || i < records.length; i += PAGE_LINES) {
        if (added >= PAGE_LINES) return;
        added += this.add({ records: records.slice(i, i + PAGE_LINES), errors }, "newer");
      }
    }
    this.update({ hasNewer: false });
  }
}
