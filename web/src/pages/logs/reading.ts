// The logs route, with a store's failure turned into a refusal so that it cannot pass for an empty log.
import { ask, askForLines, Refusal } from "../../api/client";
import type { LogPage, LogRecord } from "../../api/types";
import type { Query } from "../../lib/route";

export interface LogBatch {
  /** Oldest first. */
  records: LogRecord[];
  errors: string[];
}

const storeFailure = (error?: string) => new Refusal("unavailable", error ?? "the log store failed");

export async function readPage(
  query: Query,
  signal: AbortSignal,
): Promise<LogBatch & { cursor: string | null; source: string }> {
  const page = await ask("logs", query, signal);
  if (!page.available) throw storeFailure(page.error);
  return { records: page.records.reverse(), errors: page.errors, cursor: page.next_cursor, source: page.source };
}

export async function* readStream(query: Query, signal: AbortSignal): AsyncGenerator<LogBatch> {
  for await (const lines of askForLines("logs", { stream: !query.follow, ...query }, signal)) {
    const values = lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as LogRecord | Partial<LogPage>);
    const notes = values.filter((value): value is Partial<LogPage> => !("id" in value));
    yield { records: values.filter((value) => "id" in value), errors: notes.flatMap((note) => note.errors ?? []) };
    const failure = notes.find((note) => note.available === false);
    if (failure) throw storeFailure(failure.error);
  }
}
