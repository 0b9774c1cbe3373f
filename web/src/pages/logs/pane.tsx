import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { tokenWanted } from "../../api/client";
import { connection, isTabHidden, liveSummary } from "../../api/live";
import type { Pod } from "../../api/types";
import { change, type Query, useRoute } from "../../lib/route";
import { useStore } from "../../lib/store";
import { Picker, TextFilter } from "../../parts/controls";
import { Icon } from "../../parts/icon";
import { DownloadButton } from "./download_button";
import { LogView } from "./log_view";
import "./logs.css";
import { KeptLines } from "./model/kept";
import { matcherOf } from "./model/line";
import { LogSession } from "./session";

/** A run or a sweep, as it is now. */
export interface Subject {
  /** Stays the same for as long as it is the same run or sweep. */
  key: string;
  /** What names it to the logs route. */
  query: Query;
  /** For a saved file. */
  name: string;
  /** Of a run, for links to a line. */
  uid?: string;
  /** Those that exist. Nothing while that is not known. */
  pods?: Pod[];
  podOptions: [value: string, text: string][];
  /** Changes when it starts, ends or restarts. */
  standing: string;
  mayGrow: boolean;
}

const SEVERITIES: [string, string][] = [
  ["", "Any severity"],
  ["info+", "Info and above"],
  ["warning+", "Warnings and errors"],
  ["error+", "Errors"],
];

/** Lines outlive a visit to another page, for the last few logs. */
const MOST_KEPT_LOGS = 3;
const keptLogs = new Map<string, KeptLines>();
tokenWanted.subscribe(() => keptLogs.clear());

function keptLinesOf(key: string): KeptLines {
  const kept = keptLogs.get(key) ?? new KeptLines();
  keptLogs.delete(key);
  keptLogs.set(key, kept);
  for (const old of [...keptLogs.keys()].slice(0, -MOST_KEPT_LOGS)) keptLogs.delete(old);
  return kept;
}

/** With the pods that have left, but whose lines this page has. */
function podOptionsOf({ podOptions }: Subject, kept: KeptLines): [string, string][] {
  const listed = new Set(podOptions.map(([name]) => name));
  const others = new Set(kept.samples().flatMap(({ pod, role }) => (pod && role !== "client" ? [pod] : [])));
  const gone = [...others].filter((pod) => !listed.has(pod));
  return [["", "All pods"], ...podOptions, ...gone.map((pod): [string, string] => [pod, `${pod} (deleted)`])];
}

function useFollowing(session: LogSession, follows: boolean): void {
  const isHidden = useStore(isTabHidden);
  useEffect(() => {
    if (!follows || isHidden) return;
    const stop = new AbortController();
    void session.follow(stop.signal);
    return () => {
      stop.abort();
      session.stopFollowing();
    };
  }, [session, follows, isHidden]);
}

/** What a run printed as it failed or ended must not be missing beside its verdict. */
function useChanges(session: LogSession, { standing }: Subject, follows: boolean): void {
  const health = `${useStore(connection)} ${useStore(liveSummary)?.stale ?? false}`;
  const last = useRef({ session, standing, health });
  useEffect(() => {
    const before = last.current;
    last.current = { session, standing, health };
    if (before.session !== session) return;
    if (before.standing !== standing && !follows) void session.catchUp();
    if (before.standing !== standing || before.health !== health) session.reconsider();
  }, [session, standing, health, follows]);
}

/** `children` are more buttons for its toolbar. */
export function Pane({ subject, children }: { subject: Subject; children?: ComponentChildren }) {
  const { pod, q, severity, at, line, follow } = useRoute().query;
  const kept = useMemo(() => keptLinesOf(subject.key), [subject.key]);
  if (subject.pods) kept.notePresentPods(subject.pods.map(({ name }) => name));
  const filter = useMemo(() => ({ pod, q, severity }), [pod, q, severity]);
  const [jumps, setJumps] = useState(0);
  // The name of a run gives way to its UID in a link to a line, and both mean the same.
  const query = useRef(subject.query);
  query.current = subject.query;
  const view = useMemo(
    () => ({
      key: JSON.stringify([filter, at, line, jumps]),
      session: new LogSession(query.current, filter, kept, { at, line }),
    }),
    [filter, kept, at, line, jumps],
  );
  const { session } = view;
  useEffect(() => {
    void session.open();
    return () => session.close();
  }, [session]);
  useFollowing(session, !!follow);
  useChanges(session, subject, !!follow);
  const jumpToEnd = () => {
    change({ at: null, line: null });
    setJumps(jumps + 1);
  };
  return (
    <section class="card logs" id="logs" tabIndex={-1}>
      <div class="card-head">
        <h2>Logs</h2>
        <small>Times are in UTC</small>
      </div>
      <div class="toolbar">
        <TextFilter name="q" label="Search the logs" isSearch />
        <Picker name="pod" label="Pod" options={podOptionsOf(subject, kept)} />
        <Picker name="severity" label="Severity" options={SEVERITIES} />
        <button aria-pressed={!!follow} onClick={() => change({ follow: !follow, at: null, line: null })}>
          <Icon name={follow ? "check" : "active"} />
          Follow
        </button>
        {children}
        <DownloadButton subject={subject} filter={filter} kept={kept} />
      </div>
      <LogView
        key={view.key}
        session={session}
        filter={filter}
        samples={() => kept.samples().filter(matcherOf({ pod }))}
        chosen={line}
        uid={subject.uid}
        follows={!!follow}
        mayGrow={subject.mayGrow}
        onJumpToEnd={jumpToEnd}
      />
    </section>
  );
}
