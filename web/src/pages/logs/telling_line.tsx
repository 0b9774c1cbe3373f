import { useEffect, useMemo, useState } from "preact/hooks";
import { asRefusal } from "../../api/client";
import type { LogRecord, Run } from "../../api/types";
import { change, type Query } from "../../lib/route";
import { keepPlacing } from "../../lib/scroll";
import { Icon } from "../../parts/icon";
import { pinOf } from "../../parts/marks";
import { readPage, runQuery } from "./reading";

const NEEDLE_LENGTH = 160;
const MOST_PAGES = 10;

/** Keeps the pane in sight while the page fills, until the reader takes over. Returns how to stop. */
export function scrollToLogs(): () => void {
  const logs = document.getElementById("logs");
  logs?.focus({ preventScroll: true });
  return keepPlacing(() => {
    logs?.scrollIntoView();
    return false;
  });
}

/** The view of one line among its neighbours. */
export const around = (record: LogRecord, uid?: string): Query => ({
  uid,
  at: record.timestamp,
  line: record.id,
  q: null,
  severity: null,
  follow: null,
});

/** A quote has its secrets masked and may lack its middle, so only a piece of it is sure to be in the log. */
function needleOf(quote: string): string {
  const pieces = quote.split(/\*\*\*|\.\.\.|…$|\n/).map((piece) => piece.trim());
  const longest = pieces.reduce((a, b) => (b.length > a.length ? b : a));
  return Array.from(longest).slice(0, NEEDLE_LENGTH).join("");
}

async function findLast(query: Query, signal: AbortSignal): Promise<LogRecord | undefined> {
  let cursor: string | null = null;
  for (let i = 0; i < MOST_PAGES; i++) {
    const page = await readPage({ ...query, cursor, limit: 1 }, signal);
    if (page.records.length > 0 || !page.cursor) return page.records[0];
    cursor = page.cursor;
  }
  return undefined;
}

interface Props {
  id: string;
  run: Run;
  pod: string | null;
  quote: string;
  label: string;
}

export function TellingLineButton({ id, run, pod, quote, label }: Props) {
  const [note, setNote] = useState("");
  const leaving = useMemo(() => new AbortController(), []);
  useEffect(() => () => leaving.abort(), [leaving]);
  const jump = async () => {
    setNote("Looking…");
    const query = { ...runQuery(id, run), q: needleOf(quote) };
    const inPod = pod ? await findLast({ ...query, pod }, leaving.signal) : undefined;
    const record = inPod ?? (await findLast(query, leaving.signal));
    setNote(record ? "" : "The log store no longer has this line.");
    if (!record) return;
    change({ ...around(record, pinOf(run)), pod: record.pod });
    scrollToLogs();
  };
  return (
    <span class="row">
      <button onClick={() => void jump().catch((error: unknown) => setNote(asRefusal(error).message))}>
        <Icon name="down" />
        {label}
      </button>
      {note && <small role="status">{note}</small>}
    </span>
  );
}
