import { useEffect, useMemo, useState } from "preact/hooks";
import { asRefusal } from "../../api/client";
import type { LogRecord, Run, Why } from "../../api/types";
import { download } from "../../lib/download";
import { asSentence } from "../../lib/format";
import { change, linkWith, type Query, useRoute } from "../../lib/route";
import { useStore } from "../../lib/store";
import { Picker, TextFilter } from "../../parts/controls";
import { Icon } from "../../parts/icon";
import { Empty, Lacks, Loading, Notice, Refused } from "../../parts/states";
import { Lines } from "./lines";
import { readStream } from "./reading";
import { scrollToLogs, TellingLineButton } from "./telling_line";
import { type LogState, LogWindow } from "./window";

const SEVERITIES: [string, string][] = [
  ["", "Any severity"],
  ["info+", "Info and above"],
  ["warning+", "Warnings and errors"],
  ["error+", "Errors"],
];

const FOLLOWING: Record<LogState["following"], string> = {
  off: "",
  on: "Following: new lines come here.",
  reconnecting: "Reconnecting…",
  ended: "No more lines will come.",
};

const asText = ({ timestamp, pod, container, message, message_truncated }: LogRecord) =>
  `${timestamp} ${pod ?? ""}/${container ?? ""} ${message}${message_truncated ? " [truncated]" : ""}\n`;

/** Saves all lines that match, not only those in sight. */
function DownloadButton({ filter, name }: { filter: Query; name: string }) {
  const [note, setNote] = useState("");
  const [saving, setSaving] = useState<AbortController | null>(null);
  useEffect(() => () => saving?.abort(), [saving]);
  const save = async (controller: AbortController) => {
    setSaving(controller);
    setNote("");
    const parts: Blob[] = [];
    const errors: string[] = [];
    try {
      for await (const batch of readStream(filter, controller.signal)) {
        parts.push(new Blob(batch.records.map(asText)));
        errors.push(...batch.errors);
      }
      download(`${name}.log`, "text/plain", parts);
      if (errors.length > 0) setNote(`The file is incomplete: ${errors.join("; ")}`);
    } catch (error) {
      if (!controller.signal.aborted) setNote(`Nothing was saved: ${asRefusal(error).message}`);
    }
    setSaving(null);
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

function podOptions(run: Run): [string, string][] {
  const pods = run.pods.map(({ name, rank }): [string, string] => [
    name,
    rank === null ? name : `Rank ${rank}: ${name}`,
  ]);
  return [["", "All pods"], ...pods, ["client", "The run's client"]];
}

function LogView({ filter, at, line, follows }: { filter: string; at?: string; line?: string; follows: boolean }) {
  const query = useMemo(() => JSON.parse(filter) as Record<string, string | undefined>, [filter]);
  const log = useMemo(() => new LogWindow(query, at, line), [query, at, line]);
  useEffect(() => () => log.close(), [log]);
  useEffect(() => {
    const stop = new AbortController();
    if (follows) void log.follow(stop.signal);
    return () => stop.abort();
  }, [log, follows]);
  const { records, errors, isLoading, refusal, older, hasNewer, following } = useStore(log);

  if (records.length === 0 && refusal) return <Refused refusal={refusal} onRetry={() => void log.loadOlder()} />;
  if (records.length === 0 && isLoading) return <Loading />;
  if (records.length === 0 && !older) {
    return (
      <Empty title={(query.q ?? query.severity) ? "No line matches" : "No lines"} icon="search">
        {[...errors.map(asSentence), FOLLOWING[following]].join(" ").trim()}
      </Empty>
    );
  }
  const before = (
    <p class="edge">
      {older ? (
        <button disabled={isLoading} onClick={() => void log.loadOlder()}>
          Load older lines
        </button>
      ) : (
        "No earlier lines."
      )}
    </p>
  );
  const after = (
    <p class="edge" role="status">
      {hasNewer && !follows && (
        <>
          <button disabled={isLoading} onClick={() => void log.loadNewer()}>
            Load newer lines
          </button>
          <a href={linkWith({ at: null, line: null })}>Go to the end</a>
        </>
      )}
      {follows && FOLLOWING[following]}
    </p>
  );
  return (
    <>
      {refusal && <Notice title="More lines could not be read.">{asSentence(refusal.message)}</Notice>}
      <Lacks errors={errors} />
      <Lines records={records} search={query.q ?? ""} chosen={line} before={before} after={after} />
    </>
  );
}

export function Logs({ id, run, why }: { id: string; run: Run; why?: Why }) {
  const { pod, q, severity, at, line, follow } = useRoute().query;
  const filter = { run_id: id, pod, q, severity };
  const quote = why?.evidence.find(({ source }) => source === "log")?.text;
  // A link to a line is opened for that line. The verdict above it has its height only once it has come.
  const [opensOnLine] = useState(!!line);
  const hasVerdict = !!why;
  useEffect(() => {
    if (opensOnLine) scrollToLogs();
  }, [opensOnLine, hasVerdict]);
  // A run that has started since is read again.
  const key = JSON.stringify([filter, at, line, run.nodes.length === 0 || run.lifecycle === "placed"]);
  return (
    <section class="card logs" id="logs" tabIndex={-1}>
      <div class="card-head">
        <h2>Logs</h2>
        <small>Times are in UTC</small>
      </div>
      <div class="toolbar">
        <TextFilter name="q" label="Search the logs" isSearch />
        <Picker name="pod" label="Pod" options={podOptions(run)} />
        <Picker name="severity" label="Severity" options={SEVERITIES} />
        <button aria-pressed={!!follow} onClick={() => change({ follow: !follow, at: null, line: null })}>
          <Icon name={follow ? "check" : "active"} />
          Follow
        </button>
        {why && quote && <TellingLineButton id={id} run={run} why={why} quote={quote} label="Telling line" />}
        <DownloadButton filter={filter} name={pod ?? run.name} />
      </div>
      <LogView key={key} filter={JSON.stringify(filter)} at={at} line={line} follows={!!follow} />
    </section>
  );
}
