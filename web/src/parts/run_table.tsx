import type { RunRow } from "../api/types";
import { linkWith, listLink } from "../lib/route";
import { Icon } from "./icon";
import { Cell } from "./layout";
import { Age, clusterQueueLink, localQueueLink, runLink, RunName, StateOfRun } from "./marks";

export function QueueOfRun({ run }: { run: RunRow }) {
  const { local, cluster: clusterQueue } = run.queue ?? {};
  if (clusterQueue) return <a href={clusterQueueLink(clusterQueue, run.cluster)}>{clusterQueue}</a>;
  if (!local || run.cause === "local_queue_missing") return <>{local ?? "–"}</>;
  return <a href={localQueueLink(run.namespace, local, run.cluster)}>{local}</a>;
}

export function Submitter({ name }: { name: string }) {
  return <a href={listLink("runs", { submitter: name })}>{name}</a>;
}

/** The line of its log that tells one failure from another. */
export function ErrorOfRun({ run: { error, summary } }: { run: RunRow }) {
  if (!error || summary.includes(error)) return null;
  return (
    <samp class="error-line" title={error}>
      {error}
    </samp>
  );
}

type Origin = Pick<RunRow, "cluster" | "submitter">;

/** The headings "Cluster" and "Submitter", where any row has something to put under them. */
export const originColumns = (rows: Origin[]): string[] => [
  ...(rows.some((row) => row.cluster) ? ["Cluster"] : []),
  ...(rows.some((row) => row.submitter) ? ["Submitter"] : []),
];

export function OriginCells({ row: { cluster, submitter }, columns }: { row: Origin; columns: string[] }) {
  return (
    <>
      {columns.includes("Cluster") && <Cell label="Cluster">{cluster}</Cell>}
      {columns.includes("Submitter") && <Cell label="Submitter">{submitter && <Submitter name={submitter} />}</Cell>}
    </>
  );
}

interface Column {
  title: string;
  /** The order that a first click gives. */
  sort?: string;
  class?: string;
}

const columnsWith = (origins: string[]): Column[] => [
  { title: "Run", sort: "name" },
  { title: "State", sort: "lifecycle" },
  { title: "Reason" },
  ...origins.map((title) => ({ title })),
  { title: "Queue" },
  { title: "GPUs", sort: "-gpus", class: "number" },
  { title: "Age", sort: "-created", class: "number" },
];

const reversed = (sort: string) => (sort.startsWith("-") ? sort.slice(1) : `-${sort}`);

function Heading({ column, sort }: { column: Column; sort?: string }) {
  if (!sort || !column.sort) return <th class={column.class}>{column.title}</th>;
  const isSorted = sort === column.sort || sort === reversed(column.sort);
  // The newest run has the least age.
  const rises = sort.startsWith("-") === sort.endsWith("created");
  return (
    <th class={column.class} aria-sort={isSorted ? (rises ? "ascending" : "descending") : undefined}>
      <a href={linkWith({ sort: isSorted ? reversed(sort) : column.sort, page: null })}>
        {column.title}
        {isSorted && <Icon name={rises ? "up" : "down"} />}
      </a>
    </th>
  );
}

function gpusOf({ gpus: { requested, held }, final, deleted_at }: RunRow): string {
  if (requested + held === 0) return "–";
  const isOver = held === 0 && (final || !!deleted_at);
  return held === requested || isOver ? String(requested) : `${held} of ${requested}`;
}

function Row({ run, origins, now }: { run: RunRow; origins: string[]; now: number }) {
  return (
    <tr>
      <td>
        <RunName run={run} />
      </td>
      <td>
        <StateOfRun run={run} />
        {run.deleted_at && (
          <small>
            deleted <Age at={run.deleted_at} now={now} suffix=" ago" />
          </small>
        )}
      </td>
      <td class={run.cause && !run.stale ? "reason" : "reason muted"}>
        {run.summary}
        <ErrorOfRun run={run} />
      </td>
      <OriginCells row={run} columns={origins} />
      <td class="quiet-links">
        <QueueOfRun run={run} />
      </td>
      <td class="number">{gpusOf(run)}</td>
      <td class="number">
        <Age at={run.created_at} now={now} />
      </td>
    </tr>
  );
}

/** With `sort`, the headings change the order. */
export function RunTable({ runs, now, sort }: { runs: RunRow[]; now: number; sort?: string }) {
  const origins = originColumns(runs);
  return (
    <table class="runs">
      <thead>
        <tr>
          {columnsWith(origins).map((column) => (
            <Heading key={column.title} column={column} sort={sort} />
          ))}
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <Row key={runLink(run) + run.uid} run={run} origins={origins} now={now} />
        ))}
      </tbody>
    </table>
  );
}
