import { useEffect, useState } from "preact/hooks";
import { asRefusal } from "../../api/client";
import { download } from "../../lib/download";
import { count } from "../../lib/format";
import type { Query } from "../../lib/route";
import { Icon } from "../../parts/icon";
import type { KeptLines } from "./model/kept";
import { type Filter, type LogRecord, matcherOf } from "./model/line";
import { WholeLog } from "./model/whole_log";
import type { Subject } from "./pane";
import { readStream } from "./reading";

const MOST_NAMED = 3;

function asText({ timestamp, run_id, pod, container, message, message_truncated }: LogRecord): string {
  const origin = `${run_id ? `${run_id} ` : ""}${pod ?? ""}/${container ?? ""}`;
  return `${timestamp} ${origin} ${message}${message_truncated ? " [truncated]" : ""}\n`;
}

/** The server's lines merged with those of `log`, and what the server says it lacks. */
async function readAll(query: Query, log: WholeLog, signal: AbortSignal): Promise<{ parts: Blob[]; lacks: string[] }> {
  const parts: Blob[] = [];
  const lacks = new Set<string>();
  const write = (records: LogRecord[]) => records.length > 0 && parts.push(new Blob([records.map(asText).join("")]));
  try {
    for await (const { records, errors, gaps } of readStream(query, signal)) {
      write(log.merge(records));
      for (const error of errors) lacks.add(error);
      for (const { message, isFaint } of gaps) if (!isFaint) lacks.add(message);
    }
  } catch (error) {
    lacks.add(asRefusal(error).message);
  }
  write(log.finish());
  return { parts, lacks: [...lacks] };
}

function firstOf(items: string[], separator: string): string {
  const distinct = [...new Set(items)];
  const more = distinct.length > MOST_NAMED ? [`and ${distinct.length - MOST_NAMED} more`] : [];
  return [...distinct.slice(0, MOST_NAMED), ...more].join(separator);
}

function noteOf(isSaved: boolean, onlyKept: LogRecord[], lacks: string[]): string {
  if (!isSaved) return `Nothing was saved: ${lacks.join("; ") || "the server has no such lines"}.`;
  const fromPage =
    `The file has ${count(onlyKept.length, "line")} of ${firstOf(
      onlyKept.map(({ pod }) => pod ?? ""),
      ", ",
    )} that only ` + "this page still had. Any that it had not read are missing.";
  return [onlyKept.length > 0 && fromPage, lacks.length > 0 && `The file is incomplete: ${firstOf(lacks, "; ")}.`]
    .filter(Boolean)
    .join(" ");
}

/** Saves all lines that match: the server's, and those that only this page still has. */
export function DownloadButton({ subject, filter, kept }: { subject: Subject; filter: Filter; kept: KeptLines }) {
  // A note is about one download, and holds only while another would give the same.
  const occasion = JSON.stringify([filter, subject.standing]);
  const [note, setNote] = useState({ occasion, text: "" });
  const [saving, setSaving] = useState<AbortController | null>(null);
  useEffect(() => () => saving?.abort(), [saving]);
  const save = async (controller: AbortController) => {
    setSaving(controller);
    setNote({ occasion, text: "" });
    const log = new WholeLog(kept.where(matcherOf(filter)));
    const { parts, lacks } = await readAll({ ...subject.query, ...filter }, log, controller.signal);
    setSaving(null);
    if (controller.signal.aborted) return;
    if (parts.length > 0) download(`${filter.pod ?? subject.name}.log`, "text/plain", parts);
    setNote({ occasion, text: noteOf(parts.length > 0, log.onlyKept(), lacks) });
  };
  return (
    <>
      <button onClick={() => (saving ? saving.abort() : void save(new AbortController()))}>
        <Icon name={saving ? "close" : "download"} />
        {saving ? "Stop downloading" : "Download"}
      </button>
      {note.text && note.occasion === occasion && (
        <small class="download-note" role="alert">
          {note.text}
        </small>
      )}
    </>
  );
}
