import type { Moment, Run } from "../../api/types";
import { capitalized, dateAndTime, duration } from "../../lib/format";
import { Card } from "../../parts/layout";

/** All that a run itself tells, where no history is kept. */
function ownMoments({ created_at, completed_at, lifecycle }: Run): Moment[] {
  const moments = [
    { at: created_at, event: "created", detail: null },
    { at: completed_at, event: lifecycle, detail: null },
  ];
  return moments.flatMap(({ at, ...rest }) => (at === null ? [] : [{ at, ...rest }]));
}

export function Timeline({ run }: { run: Run }) {
  const moments = run.timeline.length ? run.timeline : ownMoments(run);
  const start = moments[0]?.at ?? 0;
  return (
    <Card title="Timeline">
      {moments.length === 0 && <p class="muted">No times are known.</p>}
      <ol class="timeline" tabIndex={0} aria-label="Timeline">
        {moments.map(({ at, event, detail }, i) => (
          <li key={i} data-event={event}>
            <div class="row">
              <strong>{capitalized(event.replaceAll("_", " "))}</strong>
              <small class="end" title={dateAndTime(at)}>
                {i === 0 ? dateAndTime(at) : `+${duration(at - start)}`}
              </small>
            </div>
            {detail && <small>{detail}</small>}
          </li>
        ))}
      </ol>
    </Card>
  );
}
