import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { liveSummary } from "../../api/live";
import type { Run, Why } from "../../api/types";
import { change, useRoute } from "../../lib/route";
import { useStore } from "../../lib/store";
import { Picker, TextFilter } from "../../parts/controls";
import { Icon } from "../../parts/icon";
import { pinOf } from "../../parts/marks";
import { Empty, Lacks, Loading, Notice, Refused } from "../../parts/states";
import { DownloadButton } from "./download_button";
import { Lines } from "./lines";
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

function podOptions(run: Run): [string, string][] {
  const pods = run.pods.map(({ name, rank }): [string, string] => [
    name,
    rank === null ? name : `Rank ${rank}: ${name}`,
  ]);
  return [["", "All pods"], ...pods, ["client", "The run's client"]];
}

interface ViewProps {
  run: Run;
  filter: string;
  at?: string;
  line?: string;
  follows: boolean;
  onGoToEnd: () => void;
  onOpen: (log: LogWindow) => void;
}

function LogView({ run, filter, at, line, follows, onGoToEnd, onOpen }: ViewProps) {
  const query = useMemo(() => JSON.parse(filter) as Record<string, string | undefined>, [filter]);
  const log = useMemo(() => new LogWindow(query, at, line), [query, at, line]);
  useEffect(() => {
    onOpen(log);
    return () => log.close();
  }, [log, onOpen]);
  // Following starts anew when the cluster is back, and so drops the errors of the outage.
  const source = useStore(liveSummary);
  const isSourceStale = !!source?.stale;
  useEffect(() => {
    const stop = new AbortController();
    if (follows) void log.follow(stop.signal);
    return () => stop.abort();
  }, [log, follows, isSourceStale]);
  // What a run printed as it failed or ended must not be missing beside its verdict.
  const standing = `${run.lifecycle} ${run.final} ${run.pod_counts.restarts}`;
  const readAt = useRef(standing);
  useEffect(() => {
    if (readAt.current !== standing && !follows && !run.deleted_at) void log.catchUp();
    readAt.current = standing;
  }, [log, standing, follows, run.deleted_at]);
  const { records, errors, isLoading, refusal, older, hasNewer, following } = useStore(log);
  const status = FOLLOWING[isSourceStale && following === "on" ? "reconnecting" : following];
  const mayGrow = !run.final && !run.deleted_at && !source?.recorded;
  const loadNewer = !follows && (hasNewer || mayGrow) && (
    <button disabled={isLoading} onClick={() => void log.loadNewer()}>
      Load newer lines
    </button>
  );

  if (records.length === 0 && refusal) return <Refused refusal={refusal} onRetry={() => void log.loadOlder()} />;
  if (records.length === 0 && isLoading) return <Loading />;
  if (records.length === 0 && !older) {
    return (
      <Empty title={(query.q ?? query.severity) ? "No line matches" : "No lines"} icon="search">
        {[...errors.map((error) => `${error}.`), status].join(" ").trim()} {loadNewer}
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
      {loadNewer}
      {hasNewer && !follows && <button onClick={onGoToEnd}>Go to the end</button>}
      {follows && status}
    </p>
  );
  return (
    <>
      {refusal && <Notice title="More lines could not be read.">{refusal.message}</Notice>}
      {line && !isLoading && !refusal && !records.some(({ id }) => id === line) && (
        <Notice title="The line of this link is not in this log." icon="info" />
      )}
      <Lacks errors={errors} />
      <Lines records={records} search={query.q ?? ""} chosen={line} uid={pinOf(run)} before={before} after={after} />
    </>
  );
}

export function Logs({ id, run, why }: { id: string; run: Run; why?: Why }) {
  const { pod, q, severity, at, line, follow } = useRoute().query;
  const filter = { run_id: id, pod, q, severity };
  const quote = why?.evidence.find(({ source }) => source === "log");
  // A link to a line is opened for that line. The verdict above it has its height only once it has come.
  const [opensOnLine] = useState(!!line);
  const hasVerdict = !!why;
  useEffect(() => {
    if (opensOnLine) scrollToLogs();
  }, [opensOnLine, hasVerdict]);
  const [openLog, setOpenLog] = useState<LogWindow>();
  const [jumps, setJumps] = useState(0);
  const goToEnd = () => {
    change({ at: null, line: null });
    setJumps(jumps + 1);
  };
  // A run that has started since is read again.
  const key = JSON.stringify([filter, at, line, jumps, run.nodes.length === 0 || run.lifecycle === "placed"]);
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
        {quote && <TellingLineButton id={id} run={run} pod={quote.pod} quote={quote.text} label="Telling line" />}
        <DownloadButton filter={filter} name={pod ?? run.name} loadedLines={() => openLog?.get().records ?? []} />
      </div>
      <LogView
        key={key}
        run={run}
        onGoToEnd={goToEnd}
        onOpen={setOpenLog}
        filter={JSON.stringify(filter)}
        at={at}
        line={line}
        follows={!!follow}
      />
    </section>
  );
}
