import type { Queue, Quota } from "../../api/types";
import { amount, capitalized, number } from "../../lib/format";
import { Age, Bar, Legend, WarningBadge } from "../../parts/marks";

const isAccelerator = ({ resource }: Quota) => !/^(cpu|memory|pods|ephemeral-storage|hugepages-.*)$/.test(resource);

/** Those of its accelerators, or all if it has none. */
export function mainQuotas({ quotas }: Queue): Quota[] {
  return quotas.some(isAccelerator) ? quotas.filter(isAccelerator) : quotas;
}

const resourceName = (resource: string) =>
  resource.endsWith("/gpu") ? "GPUs" : resource === "cpu" ? "CPUs" : resource;

export function QuotaBar({ quota: { flavor, resource, used, nominal, borrowed = 0, lent = 0 } }: { quota: Quota }) {
  const show = (value: number) => amount(resource, value);
  const notes = [borrowed > 0 && `${show(borrowed)} borrowed`, lent > 0 && `${show(lent)} lent`].filter(Boolean);
  return (
    <div class="quota">
      <div class="row">
        <small>
          {flavor} {resourceName(resource)}
        </small>
        <small class="end">
          <b>{show(used)}</b> {nominal === undefined ? "used" : `of ${show(nominal)}`}
          {notes.map((note) => `, ${String(note)}`)}
        </small>
      </div>
      {nominal !== undefined && <Bar parts={{ used: used - borrowed, borrowed, lent, free: nominal - used - lent }} />}
    </div>
  );
}

export function QuotaLegend() {
  return <Legend items={{ used: "used", borrowed: "borrowed", lent: "lent", free: "unused" }} />;
}

export function StateBadge({ queue: { state, stale } }: { queue: Queue }) {
  if (stale) return <WarningBadge text="Out of date" />;
  return state && state !== "active" ? <WarningBadge text={capitalized(state)} /> : null;
}

export function Load({ queue, now }: { queue: Queue; now: number }) {
  return (
    <small>
      {number(queue.running)} running
      {queue.reserved > 0 && `, ${number(queue.reserved)} reserved`}
      {queue.pending > 0 && (
        <>
          , <b>{number(queue.pending)} waiting</b>
          {queue.oldest_waiting_since !== null && (
            <>
              {" for up to "}
              <Age at={queue.oldest_waiting_since} now={now} />
            </>
          )}
        </>
      )}
    </small>
  );
}
