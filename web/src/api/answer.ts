import { useLayoutEffect, useState } from "preact/hooks";
import type { Query } from "../lib/route";
import { ask, asRefusal, pause, type Refusal } from "./client";
import { connection, followChanges, liveSummary } from "./live";
import type { Replies } from "./types";

export interface Answer<T> {
  /** The last good reply. It stays while the next one loads, and through a refusal that may pass. */
  reply?: T;
  refusal?: Refusal;
  /** Whether `reply` answers an earlier question than the present one. */
  isOutdated?: boolean;
}

interface Options {
  /** The least time between two requests. */
  paceMs?: number;
  /** Asks again at once when this changes. */
  version?: string;
  /** Keeps the last reply when its subject is deleted. */
  outlivesSubject?: boolean;
}

// Not all that a page shows moves a run: a quota can change, and ages grow.
const QUIET_REFRESH_MS = 30_000;
const RETRY_MS = 3000;

async function keepAsking(askOnce: () => Promise<boolean>, paceMs: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const changed = new AbortController();
    const unsubscribe = liveSummary.subscribe(() => changed.abort());
    // So that the page says at once how old its answer is.
    const unsubscribeFromLoss = connection.subscribe(() => connection.get() === "lost" && changed.abort());
    const start = performance.now();
    const shouldRetry = await askOnce();
    // Only now, so that the first answer has the server to itself.
    followChanges();
    // However costly the question, an open page keeps the server busy for a tenth of the time at most.
    const restMs = Math.min(QUIET_REFRESH_MS, 10 * (performance.now() - start));
    await pause(Math.max(shouldRetry ? 1000 : paceMs, restMs), signal);
    const woken = AbortSignal.any([signal, changed.signal]);
    do await pause(shouldRetry ? RETRY_MS : QUIET_REFRESH_MS, woken);
    while (document.hidden && !woken.aborted);
    unsubscribe();
    unsubscribeFromLoss();
  }
}

/** Asks a route, and again whenever the cluster changes. */
export function useAnswer<R extends keyof Replies>(route: R, query: Query, options: Options = {}): Answer<Replies[R]> {
  const { paceMs = 1000, version, outlivesSubject } = options;
  const question = JSON.stringify(query);
  const [last, setLast] = useState<Answer<Replies[R]> & { question?: string }>({});
  useLayoutEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const askOnce = async () => {
      try {
        const reply = await ask(route, JSON.parse(question) as Query, signal);
        if (!signal.aborted) setLast({ question, reply });
        return false;
      } catch (error) {
        if (signal.aborted) return false;
        const refusal = asRefusal(error);
        const isGone = outlivesSubject && refusal.code === "not_found";
        const kept = (old: typeof last) =>
          isGone || (refusal.isRetryable && old.question === question) ? old.reply : undefined;
        setLast((old) => ({ question, refusal, reply: kept(old) }));
        return refusal.isRetryable;
      }
    };
    void keepAsking(askOnce, paceMs, signal);
    return () => leaving.abort();
  }, [route, question, paceMs, version, outlivesSubject]);
  return last.question === question ? last : { reply: last.reply, isOutdated: true };
}
