import { Fragment } from "preact";
import { useCallback, useRef, useState } from "preact/hooks";
import { liveSummary } from "../../api/live";
import { capitalized, dayOf, secondsOf } from "../../lib/format";
import { useStore } from "../../lib/store";
import { Icon } from "../../parts/icon";
import { Empty, Lacks, Loading, Notice, Refused } from "../../parts/states";
import { LineRow } from "./line_row";
import { FOLDED_LENGTH } from "./model/excerpt";
import type { Filter, LogRecord } from "./model/line";
import { type Mark, marksBetween } from "./model/marks";
import { labellerOf } from "./model/origins";
import type { LogSession, LogState } from "./session";
import { VirtualList } from "./virtual_list";

const FOLLOWING: Record<LogState["following"], string> = {
  off: "",
  on: "Following: new lines come here.",
  reconnecting: "Reconnecting…",
  full: "Following waits until you go to the end, so that the lines you are reading stay.",
  ended: "No more lines will come.",
};

const WIDEST_ORIGIN = 32;
const CHARACTER_PX = 7;

const linesOf = ({ message }: LogRecord) =>
  Math.ceil((Math.min(message.length + 1, FOLDED_LENGTH) * CHARACTER_PX) / innerWidth);

const Marks = ({ marks }: { marks: Mark[] }) => (
  <>
    {marks.map(({ message, isFaint }) => (
      <p key={message} class={isFaint ? "gap faint" : "gap"} role="note">
        <Icon name={isFaint ? "info" : "warning"} />
        {capitalized(message)}.
      </p>
    ))}
  </>
);

interface Props {
  session: LogSession;
  filter: Filter;
  /** One line of each container that the filter lets through. */
  samples: () => LogRecord[];
  chosen?: string;
  uid?: string;
  follows: boolean;
  mayGrow: boolean;
  /** Opens the log anew at its end. */
  onJumpToEnd: () => void;
}

export function LogView({ session, filter, samples, chosen, uid, follows, mayGrow, onJumpToEnd }: Props) {
  const { lines, gaps, errors, isLoading, refusal, hasOlder, hasNewer, following } = useStore(session);
  const source = useStore(liveSummary);
  const list = useRef<VirtualList<LogRecord>>(null);
  const [isAtEnd, setAtEnd] = useState(true);
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const onFold = useCallback((id: string) => {
    setUnfolded((ids) => (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]));
  }, []);
  const status = FOLLOWING[source?.stale && following === "on" ? "reconnecting" : following];
  const loadNewer = !follows && (hasNewer || (mayGrow && !source?.recorded)) && (
    <button disabled={isLoading} onClick={() => void session.loadNewer()}>
      Load newer lines
    </button>
  );

  if (lines.length === 0 && refusal) return <Refused refusal={refusal} onRetry={() => void session.loadNewer()} />;
  if (lines.length === 0 && isLoading && following === "off") return <Loading />;
  if (lines.length === 0 && !hasOlder) {
    const reasons = [...errors, ...marksBetween(gaps).map(({ message }) => message)];
    return (
      <Empty title={(filter.q ?? filter.severity) ? "No line matches" : "No lines"} icon="search">
        {[...reasons.map((reason) => `${reason}.`), status].join(" ").trim()} {loadNewer}
      </Empty>
    );
  }

  const containers = samples();
  const labelOf = labellerOf(containers);
  const originWidth = Math.min(WIDEST_ORIGIN, Math.max(0, ...containers.map((sample) => labelOf(sample).length)));
  const draw = (record: LogRecord, index: number) => {
    const earlier = lines[index - 1];
    const { id, timestamp } = record;
    // What lies before the first line shows when the older lines are loaded.
    const here = !earlier && hasOlder ? [] : gaps;
    return (
      <Fragment key={id}>
        <Marks marks={marksBetween(here, earlier, record)} />
        {earlier?.timestamp.slice(0, 10) !== timestamp.slice(0, 10) && <p class="day">{dayOf(secondsOf(timestamp))}</p>}
        <LineRow
          record={record}
          uid={uid}
          origin={labelOf(record)}
          search={filter.q ?? ""}
          isChosen={id === chosen}
          isUnfolded={unfolded.includes(id)}
          onFold={onFold}
        />
      </Fragment>
    );
  };
  const startsAtGap = marksBetween(gaps, undefined, lines[0]).length > 0;
  const before = hasOlder ? (
    <p class="edge">
      <button disabled={isLoading} onClick={() => void session.loadOlder()}>
        Load older lines
      </button>
    </p>
  ) : (
    !startsAtGap && <p class="edge">No earlier lines.</p>
  );
  const after = (
    <>
      {!hasNewer && <Marks marks={marksBetween(gaps, lines.at(-1))} />}
      {loadNewer && <p class="edge">{loadNewer}</p>}
    </>
  );
  const onMove = (id: string | null) => {
    session.noteReaderAt(id);
    setAtEnd(id === null);
  };
  return (
    <>
      {refusal && <Notice title="More lines could not be read.">{refusal.message}</Notice>}
      {chosen && !isLoading && !refusal && !lines.some(({ id }) => id === chosen) && (
        <Notice title="The line of this link is not in this log." icon="info" />
      )}
      <Lacks errors={errors} />
      <div class="log-frame" style={{ "--origin": `${originWidth}ch` }}>
        <VirtualList
          ref={list}
          rows={lines}
          draw={draw}
          linesOf={linesOf}
          chosen={chosen}
          isLoading={isLoading}
          onMove={onMove}
          before={before}
          after={after}
        />
        {(hasNewer || !isAtEnd) && (
          <button class="to-end" onClick={() => (hasNewer ? onJumpToEnd() : list.current?.goToEnd())}>
            <Icon name="down" />
            Go to the end
          </button>
        )}
      </div>
      <small role="status">{status}</small>
    </>
  );
}
