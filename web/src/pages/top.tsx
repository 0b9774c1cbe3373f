import { useAnswer } from "../api/answer";
import type { Top, TopRun } from "../api/types";
import { bytes, count, duration, known, number, percent, watts } from "../lib/format";
import { useRoute } from "../lib/route";
import { TextFilter } from "../parts/controls";
import { Filters, filtersIn } from "../parts/filters";
import { Cell, PageHead, Table, Tile } from "../parts/layout";
import { Age, runLink, RunName, StateOfRun } from "../parts/marks";
import { OriginCells, originColumns } from "../parts/run_table";
import { Sparkline } from "../parts/sparkline";
import { Answered, Empty } from "../parts/states";

const FIGURES = ["#GPUs", "#Utilization", "Last hour", "#Memory", "#Power", "#Idle", "#Step"];

function Row({ run, origins, now }: { run: TopRun; origins: string[]; now: number }) {
  const { gpu_use: use, progress } = run;
  const hasProblem = !!run.cause || run.lifecycle !== "active";
  return (
    <tr>
      <td>
        <RunName run={run} />
      </td>
      <OriginCells row={run} columns={origins} />
      <Cell label="GPUs" isNumber>
        {run.gpus.held}
      </Cell>
      <Cell label="Utilization" isNumber>
        {known(use?.utilization, percent)}
      </Cell>
      <td>
        <Sparkline values={run.series.utilization} />
      </td>
      <td class="number">{known(use?.memory_bytes, bytes)}</td>
      <td class="number">{known(use?.power_watts, watts)}</td>
      <td class="number">
        <Age at={use?.idle_since ?? null} now={now} />
      </td>
      <td class="number">
        {known(progress?.step, number)}
        {!!progress?.total && ` of ${number(progress.total)}`}
        {progress?.expected_end && <small>{duration(progress.expected_end - now)} left</small>}
      </td>
      <td class="reason">{run.stale ? <StateOfRun run={run} /> : hasProblem && run.summary}</td>
    </tr>
  );
}

function TopView({ top: { runs, totals, errors }, now }: { top: Top; now: number }) {
  if (runs.length === 0)
    return (
      <Empty title={errors.length > 0 ? "No run with GPUs was found" : "No matching run holds GPUs"} icon="search" />
    );
  const origins = originColumns(runs);
  const measured = totals.measured === 0 ? "no GPU metrics" : `of ${count(totals.measured, "GPU")} with metrics`;
  return (
    <>
      <div class="tiles totals">
        <Tile title="GPUs held" figure={number(totals.gpus)} note={`by ${count(totals.runs, "run")}`} />
        <Tile title="Utilization" figure={known(totals.utilization, percent)} note={measured} />
        <Tile title="Idle now" figure={totals.measured > 0 ? number(totals.idle) : "–"} note={measured} />
      </div>
      <div class="card">
        <Table label="Runs that hold GPUs" columns={["Run", ...origins, ...FIGURES, "Problem"]}>
          {runs.map((run) => (
            <Row key={runLink(run) + run.uid} run={run} origins={origins} now={now} />
          ))}
        </Table>
        {runs.length < totals.runs && <small>These are the first {number(runs.length)}. Filter to see others.</small>}
      </div>
    </>
  );
}

export function TopPage() {
  const { query } = useRoute();
  const question = { ...filtersIn(query), cluster: query.cluster, search: query.search?.trim() };
  const answer = useAnswer("top", question, { paceMs: 15_000 });
  return (
    <>
      <PageHead title="Top" aside={<span class="muted">Runs that hold GPUs, the most wasteful first</span>} />
      <div class="toolbar">
        <TextFilter name="search" label="Search runs" isSearch />
      </div>
      <Filters />
      <Answered answer={answer}>{(top, now) => <TopView top={top} now={now} />}</Answered>
    </>
  );
}
