// What a view shows in place of its answer, or beside it when the answer is not whole.
import type { ComponentChildren } from "preact";
import type { Answer } from "../api/answer";
import type { Refusal } from "../api/client";
import { liveSummary } from "../api/live";
import type { Observed, Recorded } from "../api/types";
import { count, dateAndTime, duration, secondsOf, sum } from "../lib/format";
import { useStore } from "../lib/store";
import { Icon, type IconName } from "./icon";

interface Message {
  title: string;
  icon?: IconName;
  children?: ComponentChildren;
}

export function Notice({ title, icon = "warning", children }: Message) {
  return (
    <div class={`notice ${icon}`} role={icon === "warning" ? "alert" : "note"}>
      <Icon name={icon} />
      <div>
        <strong>{title}</strong> {children}
      </div>
    </div>
  );
}

export function Empty({ title, icon = "info", children }: Message) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading() {
  return (
    <div class="empty loading" role="status">
      Loading…
    </div>
  );
}

const REFUSALS: Record<string, [title: string, icon: IconName]> = {
  forbidden: ["You may not see this", "lock"],
  not_found: ["Not found", "search"],
  ambiguous: ["This name is ambiguous", "search"],
  invalid: ["This request is not valid", "warning"],
  unreachable: ["No connection", "warning"],
};

/** `onRetry` is for a view that does not ask again by itself. */
export function Refused({ refusal, onRetry }: { refusal: Refusal; onRetry?: () => void }) {
  const [title, icon] = REFUSALS[refusal.code] ?? ["The request failed", "warning"];
  return (
    <div role="alert">
      <Empty title={title} icon={icon}>
        {refusal.message}
        {onRetry && refusal.isRetryable && <button onClick={onRetry}>Try again</button>}
      </Empty>
    </div>
  );
}

export function Lacks({ errors }: { errors: string[] }) {
  const isStale = useStore(liveSummary)?.stale;
  if (errors.length === 0) return null;
  return (
    <Notice title={`This view is ${isStale ? "out of date" : "incomplete"}.`}>
      <ul>
        {errors.map((error) => (
          <li key={error}>{error}</li>
        ))}
      </ul>
    </Notice>
  );
}

export function RecordingGaps({ gaps }: Pick<Recorded, "gaps">) {
  const last = gaps.at(-1);
  if (!last) return null;
  const length = duration(sum(gaps.map((gap) => gap.to - gap.from)));
  return (
    <Notice title={`Nothing was recorded for ${length} of this period.`} icon="info">
      No runlens server was running, so runs that were deleted in that time are missing.{" "}
      {gaps.length > 1 ? `The last of ${count(gaps.length, "gap")}` : "The gap"} is from {dateAndTime(last.from)} to{" "}
      {dateAndTime(last.to)}.
    </Notice>
  );
}

interface AnsweredProps<T> {
  answer: Answer<T>;
  /** Errors that the page shows already. */
  known?: string[];
  children: (reply: T, now: number) => ComponentChildren;
}

/** Shows a reply with all that it lacks, or else why there is none. `now` is the reply's own time. */
export function Answered<T extends Observed>({ answer, known = [], children }: AnsweredProps<T>) {
  const { reply, refusal } = answer;
  if (!reply) return refusal ? <Refused refusal={refusal} /> : <Loading />;
  const now = secondsOf(reply.observed_at);
  return (
    <div class="stack" aria-busy={answer.isOutdated}>
      {refusal && (
        <Notice title={`This is how it was on ${dateAndTime(now)}.`}>It cannot be refreshed: {refusal.message}</Notice>
      )}
      <Lacks errors={reply.errors.filter((error) => !known.includes(error))} />
      {children(reply, now)}
    </div>
  );
}
