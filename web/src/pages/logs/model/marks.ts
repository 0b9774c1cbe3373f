import type { Gap, LogRecord } from "./line";

const MOST_MARKS = 3;

export type Mark = Pick<Gap, "message" | "isFaint">;

/** What to say between two lines. No line stands for the start or the end of the log. */
export function marksBetween(gaps: Gap[], earlier?: LogRecord, later?: LogRecord): Mark[] {
  const isHere = ({ before, after }: Gap) =>
    after
      ? after.id === earlier?.id
      : (!earlier || before > earlier.timestamp) && (!later || before <= later.timestamp);
  const marks = [...new Map(gaps.filter(isHere).map((gap) => [gap.message, gap])).values()];
  if (marks.length <= MOST_MARKS + 1) return marks;
  const rest = marks.splice(MOST_MARKS);
  const isFaint = rest.every((mark) => mark.isFaint);
  return [...marks, { message: `${rest.length} more logs may lack lines here`, isFaint }];
}
