import { useMemo } from "preact/hooks";
import { useAnswer } from "../../api/answer";
import { type Measure, MEASURES, type Usage } from "../../api/types";
import { downloadCsv } from "../../lib/download";
import { capitalized, duration, number, sum, timestampOf } from "../../lib/format";
import { link, linkWith, type Query, useRoute } from "../../lib/route";
import { SERIES_COLOURS } from "../../lib/theme";
import { useClusters } from "../../parts/clusters";
import { type Options, Tabs, TextFilter } from "../../parts/controls";
import { Filters, filtersIn } from "../../parts/filters";
import { Icon } from "../../parts/icon";
import { Card, PageHead, Table, Tile } from "../../parts/layout";
import { nameInId } from "../../parts/marks";
import { Answered, Empty, Notice, RecordingGaps } from "../../parts/states";
import { Chart, type Series } from "./chart";
import { FirstPeriod, PeriodControls } from "./period";

const MOST_ROWS = 200;
// The API gives hours to six places.
const ROUNDING = 1e-5;

const GROUPINGS = ["queue", "namespace", "submitter", "run", "accelerator"];
const BY_LABEL = "label:";

const TITLES: Record<Measure, string> = {
  gpu_hours: "GPU-hours",
  failed_gpu_hours: "In failed runs",
  preempted_gpu_hours: "Lost to preemption",
  waiting_hours: "Hours of waiting",
  idle_gpu_hours: "Idle",
  measured_gpu_hours: "With GPU metrics",
};

/** Without GPU metrics, idle time is not known. */
const measuresOf = ({ total }: Usage): Measure[] =>
  total.measured_gpu_hours > 0 ? [...MEASURES, "idle_gpu_hours", "measured_gpu_hours"] : [...MEASURES];

type Row = Usage["rows"][number];

/** "queue", or "label project". */
const inWords = (by: string) => by.replace(BY_LABEL, "label ");

const nameOf = (row: Row, by: string) => row.key || `(no ${inWords(by)})`;

/** The filter that picks a row's runs. */
function filterOf({ key }: Row, by: string): Query | undefined {
  if (!key || by === "accelerator") return undefined;
  return by.startsWith(BY_LABEL) ? { selector: `${by.slice(BY_LABEL.length)}=${key}` } : { [by]: key };
}

function RowName({ row, by }: { row: Row; by: string }) {
  if (row.uid) {
    return (
      <>
        <a href={link("run", { id: row.key, uid: row.uid, cluster: row.cluster })}>{row.key}</a>
        {row.cluster && <small>in cluster {row.cluster}</small>}
      </>
    );
  }
  const filter = filterOf(row, by);
  return filter ? <a href={linkWith({ ...filter, by: "run" })}>{row.key}</a> : <>{nameOf(row, by)}</>;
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
    name: row.uid ? nameInId(nameOf(row, by)) : nameOf(row, by),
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
      {data.series.length > 0 ? <Chart label={label} data={data} /> : <Empty title="None in this period" />}
    </Card>
  );
}

function exportCsv(usage: Usage): void {
  const { rows, by, since, until, step } = usage;
  const measures = measuresOf(usage);
  // Steps start at round times, so the period cuts the first and the last one short.
  const endsOf = (at: number) => [Math.max(since, at), Math.min(until, at + step)].map(timestampOf);
  const lines = rows.flatMap(({ key, series }) =>
    series.map((point) => [
      timestampOf(point.at),
      key ?? "",
      ...measures.map((name) => point[name]),
      ...endsOf(point.at),
    ]),
  );
  downloadCsv(`usage-by-${by.replace(/\W/g, "-")}.csv`, [["from", by, ...measures, "since", "until"], ...lines]);
}

function UsageView({ usage }: { usage: Usage }) {
  const { rows, total, by, gaps } = usage;
  const measures = measuresOf(usage);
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
        <Notice
          title={`The table and the CSV file leave out the ${number(usage.rows_left_out)} smallest rows.`}
          icon="info"
        >
          The totals and the charts include them, and so does <code>runlens usage -o csv</code>.
        </Notice>
      )}
      <div class="tiles totals">
        {measures.slice(0, MEASURES.length + 1).map((measure) => (
          <Tile
            key={measure}
            title={TITLES[measure]}
            figure={number(total[measure])}
            note={measure.endsWith("_gpu_hours") ? "GPU-hours" : ""}
          />
        ))}
      </div>
      <div class="split even">
        <ChartCard usage={usage} measure="gpu_hours" />
        <ChartCard usage={usage} measure="waiting_hours" />
      </div>
      <Card title={`By ${inWords(by)}`}>
        <Table
          label={`By ${inWords(by)}`}
          columns={[capitalized(inWords(by)), ...measures.map((measure) => `#${TITLES[measure]}`)]}
        >
          {rows.map((row) => (
            <tr key={JSON.stringify([row.cluster, row.uid ?? row.key])}>
              <td>
                <RowName row={row} by={by} />
              </td>
              {measures.map((measure) => (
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

function Grouping({ by }: { by: string }) {
  const names = useClusters().length > 0 ? [...GROUPINGS, "cluster"] : GROUPINGS;
  const isByLabel = by.startsWith(BY_LABEL);
  const options: Options = names.map((name) => [name, `By ${name}`]);
  return (
    <div class="toolbar">
      <Tabs
        name="by"
        label="Group by"
        fallback="queue"
        options={[...options, [isByLabel ? by : BY_LABEL, "By label"]]}
      />
      {isByLabel && <TextFilter name="by" label="Label key" hint="Label key, such as project" prefix={BY_LABEL} />}
    </div>
  );
}

function UsageOfPeriod() {
  const { query } = useRoute();
  const { by = "queue", since, until, cluster } = query;
  const lacksKey = by === BY_LABEL;
  const question = { ...filtersIn(query), cluster, by: !lacksKey && by, since, until, step: "auto", limit: MOST_ROWS };
  const answer = useAnswer("usage", question, { paceMs: 30_000 });
  const usage = answer.isOutdated || lacksKey ? undefined : answer.reply;
  return (
    <>
      <div class="toolbar">
        <PeriodControls usage={answer.reply} />
        <button class="end" disabled={!usage?.rows.length} onClick={() => usage && exportCsv(usage)}>
          <Icon name="download" />
          Export CSV
        </button>
      </div>
      <Filters />
      <Grouping by={by} />
      {lacksKey ? (
        <Empty title="Type the key of a label">Each of its values gets a row.</Empty>
      ) : (
        <Answered answer={answer}>{(reply) => <UsageView usage={reply} />}</Answered>
      )}
    </>
  );
}

export function UsagePage() {
  const { since, until } = useRoute().query;
  return (
    <>
      <PageHead title="Usage" />
      {(since ?? until) ? <UsageOfPeriod /> : <FirstPeriod />}
    </>
  );
}
