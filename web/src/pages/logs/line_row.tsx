import { Component } from "preact";
import { linkWith } from "../../lib/route";
import { folded, FOLDED_LENGTH, splitAtMatches } from "./model/excerpt";
import type { LogRecord } from "./model/line";
import { around } from "./telling_line";

const LEVELS: Record<string, string> = { WARNING: "WRN", ERROR: "ERR", CRITICAL: "CRT" };

const marked = (text: string, search: string) =>
  splitAtMatches(text, search).map((piece, i) => (i % 2 === 1 ? <mark key={i}>{piece}</mark> : piece));

interface Props {
  record: LogRecord;
  /** Of the run, for links to a line. */
  uid?: string;
  origin: string;
  search: string;
  isChosen: boolean;
  isUnfolded: boolean;
  onFold: (id: string) => void;
}

export class LineRow extends Component<Props> {
  override shouldComponentUpdate(next: Props): boolean {
    return (Object.keys(next) as (keyof Props)[]).some((name) => next[name] !== this.props[name]);
  }

  render({ record, uid, origin, search, isChosen, isUnfolded, onFold }: Props) {
    const { id, message, match, timestamp } = record;
    return (
      <div class="line" data-id={id} data-severity={record.severity} aria-current={isChosen || undefined}>
        <a href={linkWith(around(record, uid))} tabIndex={search ? 0 : -1} title={`${timestamp}: show in context`}>
          {timestamp.slice(11, 19)}
        </a>
        {origin && <span title={[record.run_id, record.pod, record.container].join(" ").trim()}>{origin}</span>}
        <b>{LEVELS[record.severity]}</b>
        <samp>
          {marked(isUnfolded ? message : folded(message, search), search)}
          {record.message_truncated && <em> [truncated]</em>}
          {match && search && <> …{marked(match, search)}…</>}
          {message.length > FOLDED_LENGTH && (
            <button aria-expanded={isUnfolded} onClick={() => onFold(id)}>
              {isUnfolded ? "Show less" : "Show more"}
            </button>
          )}
        </samp>
      </div>
    );
  }
}
