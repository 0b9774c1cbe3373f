import type { ExpectedStart } from "../api/types";
import { dateAndTime, duration } from "../lib/format";
import { nameInId, runLink } from "./marks";

type Props = { start: ExpectedStart; now: number };

const BASES = {
  limits: "time limits, unless a new run is admitted first",
  history: "the history of similar runs",
  progress: "the progress that logs show",
};

/** In the unit that `duration` cuts it to. */
function rounded(seconds: number, round: (value: number) => number): string {
  const unit = seconds < 120 ? 1 : seconds < 7200 ? 60 : seconds < 172_800 ? 3600 : 86_400;
  return duration(round(seconds / unit) * unit);
}

/** "in about 40m (25m to 2h)", or "within 3h". The range is only ever rounded outwards. */
export function StartInBrief({ start: { earliest, likely, latest }, now }: Props) {
  const most = rounded(latest - now, Math.ceil);
  if (earliest === null || likely === null) return <span title={`By ${dateAndTime(latest)}`}>within {most}</span>;
  return (
    <span title={`${dateAndTime(earliest)} to ${dateAndTime(latest)}`}>
      in about {rounded(likely - now, Math.round)} ({duration(earliest - now)} to {most})
    </span>
  );
}

export function StartInWords({ start, cluster, now }: Props & { cluster?: string }) {
  return (
    <>
      <StartInBrief start={start} now={now} />
      {start.after && (
        <>
          , once <a href={runLink({ run_id: start.after, cluster })}>{nameInId(start.after)}</a> ends
        </>
      )}
      ; from {BASES[start.basis]}
    </>
  );
}
