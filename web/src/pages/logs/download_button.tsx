import { useEffect, useState } from "preact/hooks";
import { asRefusal } from "../../api/client";
import type { LogRecord } from "../../api/types";
import { download } from "../../lib/download";
import { count } from "../../lib/format";
import type { Query } from "../../lib/route";
import { Icon } from "../../parts/icon";
import { readStream } from "./reading";

const asText = ({ timestamp, pod, container, message, message_truncated }: LogRecord) =>
  `${timestamp} ${pod ?? ""}/${container ?? ""} ${message}${message_truncated ? " [truncated]" : ""}\n`;

/** The lines that the server gives, and why there are no more. */
async function readAll(filter: Query, signal: AbortSignal): Promise<{ parts: Blob[]; errors: string[] }> {
  const parts: Blob[] = [];
  const errors: string[] = [];
  try {
    for await (const batch of readStream(filter, signal)) {
      if (batch.records.length > 0) parts.push(new Blob(batch.records.map(asText)));
      errors.push(...batch.errors);
    }
  } catch (error) {
    errors.push(asRefusal(error).message);
  }
  return { parts, errors };
}

interface Props {
  filter: Query;
  name: string;
  loadedLines: () => LogRecord[];
}

/** Saves all lines that match, not only those in sight. */
export function DownloadButton({ filter, name, loadedLines }: Props) {
  const [note, setNote] = useState("");
  const [saving, setSaving] = useState<AbortController | null>(null);
  useEffect(() => () => saving?.abort(), [saving]);
  const save = async (controller: AbortController) => {
    setSaving(controller);
    setNote("");
    const loaded = loadedLines();
    const { parts, errors } = await readAll(filter, controller.signal);
    setSaving(null);
    if (controller.signal.aborted) return;
    const cause = errors.join("; ") || "the server has no such lines";
    if (parts.length > 0) {
      download(`${name}.log`, "text/plain", parts);
      if (errors.length > 0) setNote(`The file is incomplete: ${cause}`);
    } else if (loaded.length > 0) {
      // Once the pods are gone, this page may hold the only copy.
      download(`${name}.log`, "text/plain", loaded.map(asText));
      setNote(`The file has only the ${count(loaded.length, "line")} on this page: ${cause}`);
    } else {
      setNote(`Nothing was saved: ${cause}`);
    }
  };
  return (
    <>
      <button onClick={() => (saving ? saving.abort() : void save(new AbortController()))}>
        <Icon name={saving ? "close" : "download"} />
        {saving ? "Stop downloading" : "Download"}
      </button>
      {note && <small role="alert">{note}</small>}
    </>
  );
}
