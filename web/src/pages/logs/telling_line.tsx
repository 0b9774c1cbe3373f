import { useEffect, useMemo, useState } from "preact/hooks";
import { asRefusal } from "../../api/client";
import type { LogRecord, Run, Why } from "../../api/types";
import { asSentence } from "../../lib/format";
import { change, type Query } from "../../lib/route";
import { Icon } from "../../parts/icon";
import { pinOf } from "../../parts/marks";
import { readPage } from "./reading";

const NEEDLE_LENGTH = 160;
const MOST_PAGES = 10;

export function scrollToLogs(): void {
  const logs = document.getElementById("logs");
  logs?.scrollIntoView();
  logs?.focus({ preventScroll: true });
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

/** The pod that the evidence introduces, which is where a quote most likely is. */
function likelyPod(run: Run, why: Why): string | undefined {
  const introduced = new Set(
    why.evidence.filter(({ source }) => source === "pod").map(({ text }) => text.split(/[ ,]/)[0]),
  );
  return run.pods.find((pod) => introduced.has(pod.name))?.name;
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
  why: Why;
  quote: string;
  label: string;
}

export function TellingLineButton({ id, run, why, quote, label }: Props) {
  const [note, setNote] = useState("");
  const leaving = useMemo(() => new AbortController(), []);
  useEffect(() => () => leaving.abort(), [leaving]);
  const jump = async () => {
    setNote("Looking…");
    const query = { run_id: id, q: needleOf(quote) };
    const pod = likelyPod(run, why);
    const inPod = pod ? await findLast({ ...query, pod }, leaving.signal) : undefined;
    const record = inPod ?? (await findLast(query, leaving.signal));
    setNote(record ? "" : "The log store no longer has this line.");
    if (!record) return;
    change({ ...around(record, pinOf(run)), pod: record.pod });
    scrollToLogs();
  };
  return (
    <span class="row">
      <button onClick={() => void jump().catch((error: unknown) => setNote(asSentence(asRefusal(error).message)))}>
        <Icon name="down" />
        {label}
      </button>
      {note && <small role="status">{note}</small>}
    </span>
  );
}
