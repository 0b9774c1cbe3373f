// The logs route, with a store's failure turned into a refusal so that it cannot pass for an empty log.
import { ask, askForLines, pause, Refusal } from "../../api/client";
import type { LogPage, LogRecord, Run } from "../../api/types";
import type { Query } from "../../lib/route";
import type { Batch, Page } from "./model/window";

/** Pieces that have arrived already are read without a break, so a fast stream has to leave the page some time. */
const LONGEST_WORK_MS = 20;

const storeFailure = (error?: string) => new Refusal("unavailable", error ?? "the log store failed");

/** The server repeats a gap among its errors, unless it is a mere doubt. */
function lacksOf(notes: Partial<LogPage>[]): Omit<Batch, "records"> {
  const errors = notes.flatMap((note) => note.errors ?? []);
  const gaps = notes.flatMap((note) => note.gaps ?? []);
  return {
    errors: errors.filter((error) => !gaps.some(({ message }) => message === error)),
    gaps: gaps.map((gap) => ({ ...gap, isFaint: !gap.certain && !errors.includes(gap.message) })),
  };
}

/** What names a run to the route. */
export const runQuery = (id: string, { cluster }: Run & { cluster?: string }): Query => ({ run_id: id, cluster });

export async function readPage(query: Query, signal: AbortSignal): Promise<Page> {
  const page = await ask("logs", query, signal);
  const { available, error, records, next_cursor, source, until } = page;
  if (!available) throw storeFailure(error);
  return { records: records.reverse(), ...lacksOf([page]), cursor: next_cursor, store: source, until };
}

export async function* readStream(query: Query, signal: AbortSignal): AsyncGenerator<Batch> {
  let workMs = 0;
  for await (const lines of askForLines("logs", { stream: !query.follow, ...query }, signal)) {
    const start = performance.now();
    const values = lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as LogRecord | Partial<LogPage>);
    const notes = values.filter((value): value is Partial<LogPage> => !("id" in value));
    yield { records: values.filter((value) => "id" in value), ...lacksOf(notes) };
    const failure = notes.find((note) => note.available === false);
    if (failure) throw storeFailure(failure.error);
    workMs += performance.now() - start;
    if (workMs < LONGEST_WORK_MS) continue;
    workMs = 0;
    await pause(0, signal);
  }
}
