// The period that Usage covers. It is always in the address, so a link shows its receiver the same one.
import { useEffect, useState } from "preact/hooks";
import { useAnswer } from "../../api/answer";
import type { Usage } from "../../api/types";
import { secondsOf, timestampOf } from "../../lib/format";
import { change, useRoute } from "../../lib/route";
import { Select } from "../../parts/controls";
import { Loading, Refused } from "../../parts/states";

interface Period {
  title: string;
  since: string;
  until?: string;
}

const USUAL_SINCE = "7d";
const RECENT = [
  { title: "Last 15 minutes", since: "15m", seconds: 900 },
  { title: "Last 3 hours", since: "3h", seconds: 10_800 },
  { title: "Last 24 hours", since: "24h", seconds: 86_400 },
  { title: "Last 7 days", since: "7d", seconds: 604_800 },
  { title: "Last 30 days", since: "30d", seconds: 2_592_000 },
  { title: "Last 90 days", since: "90d", seconds: 7_776_000 },
];
const TYPING_PAUSE_MS = 600;

function periodsAt(now: number): Period[] {
  const today = new Date(now * 1000);
  const startOfMonth = (back: number) =>
    timestampOf(Date.UTC(today.getUTCFullYear(), today.getUTCMonth() - back) / 1000);
  return [
    ...RECENT,
    { title: "This month", since: startOfMonth(0) },
    { title: "Last month", since: startOfMonth(1), until: startOfMonth(0) },
  ];
}

/** A new server or a recording has less than a week to show. */
function shortestPeriodWithAllUse({ total, until }: Usage): string {
  const first = total.series.find((point) => point.gpu_hours + point.waiting_hours > 0);
  const period = first && RECENT.find(({ since, seconds }) => seconds >= until - first.at || since === USUAL_SINCE);
  return period?.since ?? USUAL_SINCE;
}

/** Gives an address that has no period one. The filters have no say in it. */
export function FirstPeriod() {
  const { cluster } = useRoute().query;
  const { reply, refusal } = useAnswer("usage", { cluster, since: USUAL_SINCE, step: "1h", limit: 1 });
  useEffect(() => {
    if (reply) change({ since: shortestPeriodWithAllUse(reply) }, "replace");
  }, [reply]);
  return refusal ? <Refused refusal={refusal} /> : <Loading />;
}

interface TimeProps {
  label: string;
  seconds?: number;
  onSet: (timestamp: string) => void;
}

/** Keeps what is being typed until the field is left, since a half-typed date is often a valid one. */
function TimeField({ label, seconds, onSet }: TimeProps) {
  const [typed, setTyped] = useState<{ text: string; timer: number }>();
  const type = ({ value, valueAsNumber, validity }: HTMLInputElement) => {
    clearTimeout(typed?.timer);
    const set = () => onSet(timestampOf(valueAsNumber / 1000));
    setTyped({ text: value, timer: value && validity.valid ? setTimeout(set, TYPING_PAUSE_MS) : 0 });
  };
  return (
    <label class="time">
      {label}
      <input
        type="datetime-local"
        step={1}
        min="2000-01-01T00:00"
        max="2199-12-31T00:00"
        value={typed?.text ?? (seconds === undefined ? "" : timestampOf(seconds).slice(0, 19))}
        onInput={(event) => type(event.currentTarget)}
        onBlur={() => setTyped(undefined)}
      />
    </label>
  );
}

/** `usage` has the times that the server took the address to mean. */
export function PeriodControls({ usage }: { usage?: Usage }) {
  const { since, until } = useRoute().query;
  const periods = periodsAt(usage ? secondsOf(usage.observed_at) : Date.now() / 1000);
  const chosen = periods.find((period) => period.since === since && period.until === until);
  const choose = (title: string) => {
    const period = periods.find((each) => each.title === title);
    if (period) change({ since: period.since, until: period.until });
  };
  const timeIn = (text = "") => (text.endsWith("Z") && secondsOf(text)) || undefined;
  const start = timeIn(since) ?? usage?.since;
  return (
    <>
      <Select
        label="Period"
        options={periods.map(({ title }) => [title, title])}
        value={chosen?.title ?? "Custom"}
        onChoose={choose}
      />
      <TimeField label="From (UTC)" seconds={start} onSet={(timestamp) => change({ since: timestamp })} />
      <TimeField
        label="To"
        seconds={timeIn(until) ?? usage?.until}
        // A start such as "7d" counts back from the end, and would move with it.
        onSet={(timestamp) => change({ since: start ? timestampOf(start) : since, until: timestamp })}
      />
    </>
  );
}
