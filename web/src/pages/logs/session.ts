import { asRefusal, pause, type Refusal } from "../../api/client";
import type { Query } from "../../lib/route";
import { Store } from "../../lib/store";
import type { KeptLines } from "./model/kept";
import type { Filter, Gap, LogRecord } from "./model/line";
import { LogWindow } from "./model/window";
import { readPage, readStream } from "./reading";

const RECONNECT_MS = 1000;
const REDRAW_MS = 100;
/** Further behind than this, a reader at the end is taken to the new end. */
const MOST_LINES_TO_CATCH_UP = 5000;

export interface LogState {
  lines: LogRecord[];
  gaps: Gap[];
  errors: string[];
  hasOlder: boolean;
  hasNewer: boolean;
  isLoading: boolean;
  refusal: Refusal | null;
  following: "off" | "on" | "reconnecting" | "full" | "ended";
}

export interface LinePlace {
  at?: string;
  line?: string;
}

/** Runs one window for the view: one load at a time, following with its retries, and few redraws. */
export class LogSession extends Store<LogState> {
  private readonly closing = new AbortController();
  private readonly window: LogWindow;
  private loads = Promise.resolve();
  private isOpen = false;
  private redraw?: number;
  /** Ends the wait of a follower that has stopped. */
  private waking = new AbortController();

  constructor(
    subject: Query,
    filter: Filter,
    kept: KeptLines,
    private readonly place: LinePlace,
  ) {
    const nothing = { lines: [], gaps: [], errors: [], hasOlder: false, hasNewer: false };
    super({ ...nothing, isLoading: true, refusal: null, following: "off" });
    const { signal } = this.closing;
    this.window = new LogWindow(
      {
        page: (query) => readPage({ ...subject, ...filter, ...query }, signal),
        stream: (query, stop) => readStream({ ...subject, ...filter, ...query }, stop ?? signal),
      },
      kept,
      filter,
    );
  }

  open(): Promise<void> {
    const { at, line } = this.place;
    return this.load(async () => {
      if (!this.isOpen) await (at ? this.window.openAt(at, line) : this.window.openAtEnd());
      this.isOpen = true;
    });
  }

  close(): void {
    this.closing.abort();
    clearTimeout(this.redraw);
  }

  loadOlder(): Promise<void> {
    return this.isOpen ? this.load(() => this.window.loadOlder()) : this.open();
  }

  loadNewer(): Promise<void> {
    return this.isOpen ? this.load(() => this.window.loadNewer()) : this.open();
  }

  /** Adds what was printed since, unless the window is somewhere before the end. */
  catchUp(): Promise<void> {
    if (!this.isOpen) void this.open();
    return this.load(async () => {
      const { window } = this;
      if (window.hasNewer) return;
      if (window.isEmpty) return window.openAtEnd();
      await window.loadNewer(MOST_LINES_TO_CATCH_UP);
      if (this.isBehindReader()) await window.openAtEnd();
    });
  }

  /** The run or the connection has changed: errors may have passed, and a log that had ended may go on. */
  reconsider(): void {
    this.waking.abort();
    this.publish();
    if (this.window.errors.length === 0) return;
    this.window.recheckErrors().then(
      () => this.publish(),
      () => undefined, // The errors stand.
    );
  }

  /** The first line in sight, or null at the end. */
  noteReaderAt(id: string | null): void {
    this.window.readerAt = id;
    if (id === null && this.get().following === "full") this.waking.abort();
  }

  /** Adds new lines until `stop` fires, each time going on from the last one. */
  async follow(stop: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([stop, this.closing.signal]);
    const isStopped = () => signal.aborted;
    await this.loads;
    while (!isStopped()) {
      this.waking = new AbortController();
      const refusal = await this.readFollowing(signal).then(() => null, asRefusal);
      if (isStopped()) return;
      const willRetry = !!refusal?.isRetryable;
      const ending = refusal ? "off" : this.window.isFull ? "full" : "ended";
      this.publish({ refusal, following: willRetry ? "reconnecting" : ending });
      const woken = AbortSignal.any([signal, this.waking.signal]);
      await pause(RECONNECT_MS, signal);
      while (!willRetry && !woken.aborted) await pause(60_000, woken);
    }
  }

  stopFollowing(): void {
    this.publish({ following: "off" });
  }

  private isBehindReader(): boolean {
    return this.window.hasNewer && this.window.readerAt === null;
  }

  private async readFollowing(signal: AbortSignal): Promise<void> {
    if (!this.isOpen) await this.open();
    const { refusal } = this.get();
    if (!this.isOpen && refusal) throw refusal;
    let wasEmpty = this.window.isEmpty;
    await this.window.follow(signal, () => {
      if (this.get().following !== "on") this.publish({ following: "on", refusal: null });
      this.redraw ??= setTimeout(() => this.publish(), REDRAW_MS);
      // "No container has started" has passed.
      if (wasEmpty && !this.window.isEmpty) this.reconsider();
      wasEmpty = this.window.isEmpty;
    });
  }

  private load(read: () => Promise<void>): Promise<void> {
    this.set({ ...this.get(), isLoading: true });
    const done: Promise<void> = this.loads.then(async () => {
      const refusal = await read().then(() => null, asRefusal);
      this.publish({ refusal, isLoading: this.loads !== done });
    });
    return (this.loads = done);
  }

  private publish(changes: Partial<LogState> = {}): void {
    clearTimeout(this.redraw);
    this.redraw = undefined;
    const { lines, gaps, errors, hasOlder, hasNewer } = this.window;
    this.set({ ...this.get(), lines, gaps, errors, hasOlder, hasNewer, ...changes });
  }
}
