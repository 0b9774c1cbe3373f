import type { Progress as Steps } from "../../api/types";
import { dateAndTime, duration, number } from "../../lib/format";
import { Card, Facts } from "../../parts/layout";
import { Age, Bar } from "../../parts/marks";

function pace(perSecond: number, noun: string): string {
  if (perSecond >= 1) return `${number(perSecond)} ${noun}s a second`;
  return `${perSecond > 0.1 ? `${number(1 / perSecond)}s` : duration(1 / perSecond)} for each ${noun}`;
}

export function Progress({ progress, now }: { progress: Steps; now: number }) {
  const { step, total, unit, steps_per_second, last_step_at, expected_end } = progress;
  const noun = unit === "epochs" ? "epoch" : "step";
  const facts = {
    Pace: steps_per_second && pace(steps_per_second, noun),
    [`Last ${noun}`]: last_step_at && <Age at={last_step_at} now={now} suffix=" ago" />,
    "Expected end": expected_end && `in ${duration(expected_end - now)}, on ${dateAndTime(expected_end)}`,
  };
  return (
    <Card title="Progress" aside={<small>From its logs</small>}>
      <p class="figure">
        {number(step)}{" "}
        <span>
          {total !== null && `of ${number(total)} `}
          {noun}s{unit === "steps_in_epoch" && " in this epoch"}
        </span>
      </p>
      {total !== null && <Bar parts={{ used: step, free: total - step }} />}
      <Facts facts={facts} />
    </Card>
  );
}
