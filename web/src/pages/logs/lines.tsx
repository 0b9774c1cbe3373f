import { Component, type ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { LogRecord } from "../../api/types";
import { dayOf, secondsOf } from "../../lib/format";
import { linkWith } from "../../lib/route";
import { around } from "./telling_line";

const LEVELS: Record<string, string> = { WARNING: "WRN", ERROR: "ERR", CRITICAL: "CRT" };

function withMatchesMarked(text: string, search: string): ComponentChildren {
  if (!search) return text;
  const pattern = new RegExp(`(${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  return text.split(pattern).map((piece, i) => (i % 2 === 1 ? <mark key={i}>{piece}</mark> : piece));
}

interface LineProps {
  record: LogRecord;
  uid?: string;
  origin: string;
  search: string;
  isChosen: boolean;
}

class Line extends Component<LineProps> {
  override shouldComponentUpdate(next: LineProps): boolean {
    return (Object.keys(next) as (keyof LineProps)[]).some((name) => next[name] !== this.props[name]);
  }

  render({ record, uid, origin, search, isChosen }: LineProps) {
    return (
      <div class="line" data-id={record.id} data-severity={record.severity} aria-current={isChosen || undefined}>
        <a
          href={linkWith(around(record, uid))}
          tabIndex={search ? 0 : -1}
          title={`${record.timestamp}: show in context`}
        >
          {record.timestamp.slice(11, 19)}
        </a>
        {origin && <span title={`${record.pod ?? ""} ${record.container ?? ""}`}>{origin}</span>}
        <b>{LEVELS[record.severity]}</b>
        <samp>
          {withMatchesMarked(record.message, search)}
          {record.message_truncated && <em> [truncated]</em>}
        </samp>
      </div>
    );
  }
}

/** Names only what differs between the lines. */
function originsOf(records: LogRecord[]): (record: LogRecord) => string {
  const kinds = (of: (record: LogRecord) => unknown) => new Set(records.map(of)).size;
  const pods = kinds((record) => record.pod);
  const ranksTell = kinds((record) => record.rank) === pods;
  const hasContainers = kinds((record) => record.container) > 1;
  return ({ pod, rank, container }) => {
    const short = ranksTell && rank !== null ? `rank ${rank}` : (pod ?? "").split("-").slice(-2).join("-");
    return [pods > 1 && short, hasContainers && container].filter(Boolean).join(" ");
  };
}

interface Props {
  records: LogRecord[];
  search: string;
  chosen?: string;
  /** Of the run, for links to a line. */
  uid?: string;
  before: ComponentChildren;
  after: ComponentChildren;
}

const NEAR_END_PX = 40;

function firstInSight(box: HTMLElement): { anchor: string; anchorTop: number } {
  const line = [...box.querySelectorAll<HTMLElement>(".line")].find(({ offsetTop }) => offsetTop >= box.scrollTop);
  return { anchor: line?.dataset.id ?? "", anchorTop: line?.offsetTop ?? 0 };
}

const dateIn = (record?: LogRecord) => record?.timestamp.slice(0, 10);

/** Opens on the chosen line, or else stays at the end until the reader scrolls away. */
export function Lines({ records, search, chosen, uid, before, after }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const view = useRef({ isAtEnd: !chosen, isMoved: false, anchor: "", anchorTop: 0 });
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const topOf = (selector: string) => element.querySelector<HTMLElement>(selector)?.offsetTop;
    const { isAtEnd, isMoved, anchor, anchorTop } = view.current;
    const chosenTop = isMoved ? undefined : topOf("[aria-current]");
    if (chosenTop !== undefined) element.scrollTop = chosenTop - element.clientHeight / 2;
    else if (isAtEnd) element.scrollTop = element.scrollHeight;
    // Lines have come or gone above: what was in sight stays where it is.
    else element.scrollTop += (topOf(`[data-id="${CSS.escape(anchor)}"]`) ?? anchorTop) - anchorTop;
    Object.assign(view.current, firstInSight(element));
  }, [records]);
  const onScroll = ({ currentTarget }: { currentTarget: HTMLElement }) => {
    const { scrollHeight, scrollTop, clientHeight } = currentTarget;
    Object.assign(view.current, firstInSight(currentTarget));
    view.current.isAtEnd = !chosen && scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  };
  const onClick = () => (view.current.isMoved = true);
  const originOf = originsOf(records);
  const originWidth = Math.min(24, Math.max(0, ...records.map((record) => originOf(record).length)));
  return (
    <div
      class="lines"
      role="group"
      aria-label="Log lines"
      tabIndex={0}
      ref={box}
      style={{ "--origin": `${originWidth}ch` }}
      onScroll={onScroll}
      onClick={onClick}
    >
      {before}
      {records.flatMap((record, i) => [
        dateIn(record) !== dateIn(records[i - 1]) && (
          <p key={`day ${record.id}`} class="day">
            {dayOf(secondsOf(record.timestamp))}
          </p>
        ),
        <Line
          key={record.id}
          record={record}
          uid={uid}
          origin={originOf(record)}
          search={search}
          isChosen={record.id === chosen}
        />,
      ])}
      {after}
    </div>
  );
}
