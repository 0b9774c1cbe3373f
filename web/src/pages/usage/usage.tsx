import { useEffect, useMemo, useState } from "preact/hooks";
import { useAnswer } from "../../api/answer";
import { type Measure, MEASURES, type Usage } from "../../api/types";
import { downloadCsv } from "../../lib/download";
import { capitalized, duration, number, sum } from "../../lib/format";
import { useRoute } from "../../lib/route";
import { SERIES_COLOURS } from "../../lib/theme";
import { Picker, Tabs, TextFilter } from "../../parts/controls";
import { Icon } from "../../parts/icon";
import { Card, PageHead, Table } from "../../parts/layout";
import { runLink } from "../../parts/marks";
import { Answered, Empty, Notice, RecordingGaps } from "../../parts/states";
import { Chart, type Series } from "./chart";

const MOST_ROWS = 200;
// The API gives hours to six places.
const ROUNDING = 1e-5;

const PERIODS = [
  { since: "15m", seconds: 900, step: "30s", title: "Last 15 minutes" },
  { since: "3h", seconds: 10_800, step: "5m", title: "Last 3 hours" },
  { since: "24h", seconds: 86_400, step: "1h", title: "Last 24 hours" },
  { since: "7d", seconds: 604_800, step: "6h", title: "Last 7 days" },
  { since: "30d", seconds: 2_592_000, step: "1d", title: "Last 30 days" },
  { since: "90d", seconds: 7_776_000, step: "1d", title: "Last 90 days" },
];

const GROUPINGS = ["queue", "namespace", "run", "accelerator"];

const TITLES: Record<Measure, string> = {
  gpu_hours: "GPU-hours",
  failed_gpu_hours: "In failed runs",
  preempted_gpu_hours: "Lost to preemption",
  waiting_hours: "Hours of waiting",
};

const nameOf = (row: Usage["rows"][number], by: string) => row.key || `(no ${by})`;

/** A link can name any period. */
function stepFor(since: string): string {
  const [, length, unit = ""] = /^(\d+)([smhd])$/.exec(since) ?? [];
  const seconds = Number(length) * ({ s: 1, m: 60, h: 3600, d: 86_400 }[unit] ?? NaN);
  return PERIODS.find((period) => period.seconds >= seconds)?.step ?? "1d";
}

/** A shorter period that holds all there is, as on a new server or in a recording. */
function closerPeriod({ total, since, until, step }: Usage): string | undefined {
  const first = total.series.find((point) => point.gpu_hours + point.waiting_hours > 0);
  return first && PERIODS.find(({ seconds }) => seconds >= until - first.at && seconds < until - since - step)?.since;
}

function seriesOf({ rows, total, by }: Usage, measure: Measure): Series[] {
  const largest = rows
    .filter((row) => row[measure] > 0)
    .sort((a, b) => b[measure] - a[measure])
    .slice(0, SERIES_COLOURS);
  // A row that is in both charts has the same colour in each.
  const owners = Array.from({ length: SERIES_COLOURS }, (_, i) => largest.find((row) => row === rows[i]));
  for (const row of largest) if (!owners.includes(row)) owners[owners.indexOf(undefined)] = row;
  const named = largest.map((row) => ({
    name: row.uid ? nameOf(row, by).replace(/^[^/]*\/[^/]*\//, "") : nameOf(row, by),
    colour: `series-${owners.indexOf(row)}`,
    values: row.series.map((point) => point[measure]),
  }));
  const rest = total.series.map((point, i) => point[measure] - sum(named.map(({ values }) => values[i] ?? 0)));
  const others = { name: "Others", colour: "outline", values: rest.map((hours) => (hours < ROUNDING ? 0 : hours)) };
  return [...named, others].filter(({ values }) => sum(values) > 0);
}

function ChartCard({ usage, measure }: { usage: Usage; measure: Measure }) {
  const data = useMemo(
    () => ({
      times: usage.total.series.map(({ at }) => at),
      step: usage.step,
      gaps: usage.gaps,
      series: seriesOf(usage, measure),
    }),
    [usage, measure],
  );
  const label = `${TITLES[measure]} in each ${usage.step === 3600 ? "hour" : usage.step === 86_400 ? "day" : duration(usage.step)}`;
  return (
    <Card title={label} aside={<small>UTC</small>}>
      {data.series.length > 0 ? <Chart label={label} data={data} /> : <Empty title="None" />}
    </Card>
  );
}

function exportCsv({ rows, by }: Usage): void {
  const lines = rows.flatMap(({ key, series }) =>
    series.map((point) => [new Date(point.at * 1000).toISOString(), key ?? "", ...MEASURES.map((name) => point[name])]),
  );
  downloadCsv(`usage-by-${by}.csv`, [["from", by, ...MEASURES], ...lines]);
}

function UsageView({ usage }: { usage: Usage }) {
  const { rows, total, by, gaps } = usage;
  if (rows.length === 0) {
    return (
      <>
        <RecordingGaps gaps={gaps} />
        <Empty title="No use was recorded in this period" />
      </>
    );
  }
  return (
    <>
      <RecordingGaps gaps={gaps} />
      {usage.rows_left_out > 0 && (
        <Notice title={`The table and the CSV file leave out the ${number(usage.rows_left_out)} smallest.`} icon="info">
          The totals and the charts cover all, and so does <code>runlens usage -o csv</code>.
        </Notice>
      )}
      <div class="tiles totals">
        {MEASURES.map((measure) => (
          <Card key={measure} title={TITLES[measure]}>
            <p class="figure">
              {number(total[measure])} {measure.endsWith("_gpu_hours") && <span>GPU-hours</span>}
            </p>
          </Card>
        ))}
      </div>
      <div class="split even">
        <ChartCard usage={usage} measure="gpu_hours" />
        <ChartCard usage={usage} measure="waiting_hours" />
      </div>
      <Card title={`By ${by}`}>
        <Table label={`By ${by}`} columns={[capitalized(by), ...MEASURES.map((measure) => `#${TITLES[measure]}`)]}>
          {rows.map((row) => (
            <tr key={row.uid ?? row.key}>
              <td>{row.uid ? <a href={runLink(row.uid)}>{row.key}</a> : nameOf(row, by)}</td>
              {MEASURES.map((measure) => (
                <td key={measure} class="number">
                  {number(row[measure])}
                </td>
              ))}
            </tr>
          ))}
        </Table>
      </Card>
    </>
  );
}

export function UsagePage() {
  const { query } = useRoute();
  const { by = "queue", namespace, queue } = query;
  const [fitted, setFitted] = useState("7d");
  const since = query.since ?? fitted;
  const step = stepFor(since);
  const answer = useAnswer("usage", { by, since, step, namespace, queue, limit: MOST_ROWS }, { paceMs: 30_000 });
  const usage = answer.isOutdated ? undefined : answer.reply;
  const closer = usage && !query.since ? closerPeriod(usage) : undefined;
  useEffect(() => {
    if (closer) setFitted(closer);
  }, [closer]);
  return (
    <>
      <PageHead title="Usage" />
      <div class="toolbar">
        <Tabs name="by" label="Group by" fallback="queue" options={GROUPINGS.map((name) => [name, `By ${name}`])} />
        <Picker
          name="since"
          label="Period"
          fallback={fitted}
          options={PERIODS.map((period) => [period.since, period.title])}
        />
        <TextFilter name="namespace" label="Namespace" />
        <TextFilter name="queue" label="Queue" />
        <button class="end" disabled={!usage?.rows.length} onClick={() => usage && exportCsv(usage)}>
          <Icon name="download" />
          Export CSV
        </button>
      </div>
      <Answered answer={closer || (answer.isOutdated && !query.since) ? {} : answer}>
        {(reply) => <UsageView usage={reply} />}
      </Answered>
    </>
  );
}
