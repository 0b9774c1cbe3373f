import type { RunRow } from "../api/types";
import { linkWith } from "../lib/route";
import { Icon } from "./icon";
import { Age, clusterQueueLink, LifecycleBadge, localQueueLink, pinOf, RunName } from "./marks";

export function QueueOfRun({ run }: { run: RunRow }) {
  const { local, cluster } = run.queue ?? {};
  if (cluster) return <a href={clusterQueueLink(cluster)}>{cluster}</a>;
  return local ? <a href={localQueueLink(run.namespace, local)}>{local}</a> : <>–</>;
}

interface Column {
  title: string;
  /** The order that a first click gives. */
  sort?: string;
  class?: string;
}

const COLUMNS: Column[] = [
  { title: "Run", sort: "name" },
  { title: "State", sort: "lifecycle" },
  { title: "Reason" },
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

function Row({ run, now }: { run: RunRow; now: number }) {
  return (
    <tr>
      <td>
        <RunName id={run.run_id} uid={pinOf(run)} name={run.name} below={`${run.namespace} · ${run.kind}`} />
      </td>
      <td>
        <LifecycleBadge lifecycle={run.lifecycle} />
        {run.deleted_at && (
          <small>
            deleted <Age at={run.deleted_at} now={now} suffix=" ago" />
          </small>
        )}
      </td>
      <td class={run.cause ? "reason" : "reason muted"}>{run.summary}</td>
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
  return (
    <table class="runs">
      <thead>
        <tr>
          {COLUMNS.map((column) => (
            <Heading key={column.title} column={column} sort={sort} />
          ))}
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <Row key={`${run.run_id} ${run.uid}`} run={run} now={now} />
        ))}
      </tbody>
    </table>
  );
}
