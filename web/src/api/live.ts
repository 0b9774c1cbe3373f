// One change stream for the whole tab. It carries no rows: each page asks again for just what it shows.
import { Store } from "../lib/store";
import { askForLines, asRefusal, pause, tokenWanted } from "./client";
import type { Summary } from "./types";

export const connection = new Store<"connecting" | "live" | "lost" | "refused" | "paused">("connecting");

/** A browser gives all tabs of a host six connections between them, so a hidden tab hands its streams back. */
export const isTabHidden = new Store(document.hidden);

/** Replaced at the end of each round of changes. */
export const liveSummary = new Store<Summary | null>(null);

let following: AbortController | null = null;

async function readRounds(signal: AbortSignal): Promise<void> {
  let event = "";
  for await (const lines of askForLines("changes", { quiet: true }, signal)) {
    if (signal.aborted) return;
    connection.set("live");
    for (const line of lines) {
      if (line.startsWith("event: ")) event = line.slice(7);
      if (line.startsWith("data: ") && event === "summary") liveSummary.set(JSON.parse(line.slice(6)) as Summary);
    }
  }
}

async function follow(signal: AbortSignal): Promise<void> {
  for (let failures = 0; ; failures++) {
    const refusal = await readRounds(signal).then(() => null, asRefusal);
    if (signal.aborted) return;
    if (connection.get() === "live") failures = 0;
    const isRefused = refusal !== null && !refusal.isRetryable;
    connection.set(isRefused ? "refused" : "lost");
    await pause(isRefused ? 60_000 : Math.min(10_000, 500 * 2 ** failures) * (1 + Math.random() / 2), signal);
  }
}

/** Does nothing if the stream is open already. */
export function followChanges(): void {
  if (following || document.hidden || tokenWanted.get() !== null) return;
  following = new AbortController();
  void follow(following.signal);
}

function stopFollowing(): void {
  following?.abort();
  following = null;
}

export function reconnectNow(): void {
  stopFollowing();
  followChanges();
}

document.addEventListener("visibilitychange", () => {
  connection.set(document.hidden ? "paused" : "connecting");
  isTabHidden.set(document.hidden);
  reconnectNow();
});

tokenWanted.subscribe(() => {
  stopFollowing();
  liveSummary.set(null);
  connection.set("connecting");
});
