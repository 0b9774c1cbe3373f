import { type Answer, useAnswer } from "../../api/answer";
import { type Gpus, LIFECYCLES, type Replies, type RunRow, type Summary } from "../../api/types";
import { causeTitle } from "../../lib/causes";
import { count, number, sum } from "../../lib/format";
import { listLink, useRoute, useTitle } from "../../lib/route";
import { Icon } from "../../parts/icon";
import { Card } from "../../parts/layout";
import { Age, Bar, Legend, nodeLink, runLink, StateOfRun } from "../../parts/marks";
import { ErrorOfRun } from "../../parts/run_table";
import { Answered, Empty } from "../../parts/states";
import { QueuePressure } from "../queues/pressure";
import { Clusters } from "./clusters";

const EXAMPLES = 3;
const NODES_SHOWN = 2;

function nodesDown({ nodes }: Summary): string {
  const down = nodes ? nodes.total - nodes.ready : 0;
  return down > 0 ? `${count(down, "node")} ${down === 1 ? "is" : "are"} not ready` : "";
}

function headline(summary: Summary): string {
  const { runs, errors } = summary;
  const failed = `${count(runs.failed, "run")} ${runs.failed === 1 ? "has" : "have"} failed`;
  const are = runs.waiting === 1 ? "is" : "are";
  const stuck = sum(groupsOf(summary).map(({ first, total }) => (first.lifecycle === "active" ? total : 0)));
  if (runs.failed && runs.waiting) return `${failed}, and ${number(runs.waiting)} ${are} waiting`;
  if (runs.failed) return failed;
  if (runs.waiting) return `${count(runs.waiting, "run")} ${are} waiting`;
  if (stuck) return `${count(stuck, "active run")} ${stuck === 1 ? "needs" : "need"} attention`;
  if (nodesDown(summary)) return nodesDown(summary);
  if (errors.length > 0) return "Not everything could be read";
  return runs.total === 0 ? "There are no runs" : "No run has failed or is waiting";
}

function GpuTile({ gpus: { capacity, used, free, unusable, slices } }: { gpus: Gpus }) {
  if (capacity === null || capacity === 0 || used === null || free === null || unusable === null) {
    return (
      <Card title="GPUs">
        <p class="figure">{capacity === null ? "Unknown" : number(capacity)}</p>
        <small>
          {capacity === null
            ? "The nodes were not read."
            : capacity === 0
              ? "No node has any."
              : "Their use is unknown: some pods were not read."}
        </small>
      </Card>
    );
  }
  return (
    <Card title="GPUs" aside={<a href={listLink("nodes")}>Map</a>}>
      <p class="figure">
        {number(free)} <span>free of {number(capacity)}</span>
      </p>
      <Bar parts={{ used, unusable, free }} />
      <Legend
        items={{ used: `${number(used)} used`, unusable: `${number(unusable)} unusable`, free: `${number(free)} free` }}
      />
      {slices && <small>This counts {count(slices, "slice")} of a card.</small>}
    </Card>
  );
}

function RunsTile({ runs }: Pick<Summary, "runs">) {
  return (
    <Card title="Runs" aside={<a href={listLink("runs")}>All {number(runs.total)}</a>}>
      <div class="counts">
        {LIFECYCLES.map((lifecycle) => (
          <a key={lifecycle} href={listLink("runs", { lifecycle })}>
            <span class="figure">{number(runs[lifecycle])}</span>
            <span>
              <Icon name={lifecycle} /> {lifecycle}
            </span>
          </a>
        ))}
      </div>
    </Card>
  );
}

function NodeProblems({ answer: { reply, refusal } }: { answer: Answer<Replies["nodes"]> }) {
  if (refusal) return <small>Their problems are unknown: {refusal.message}</small>;
  if (!reply) return <small>Looking for problems…</small>;
  if (reply.nodes.length === 0)
    return (
      <small>
        {reply.errors.length > 0 ? "No problem was seen, but some data is missing." : "No node reports a problem."}
      </small>
    );
  return (
    <ul class="node-problems">
      {reply.nodes.map((node) => (
        <li key={nodeLink(node.name, node.cluster)}>
          <Icon name="warning" /> <a href={nodeLink(node.name, node.cluster)}>{node.name}</a> {node.problems.join(", ")}
        </li>
      ))}
      {reply.next_cursor && (
        <li>
          <a href={listLink("nodes", { show: "problems" })}>All with problems</a>
        </li>
      )}
    </ul>
  );
}

function NodesTile({ total, ready, cordoned }: NonNullable<Summary["nodes"]>) {
  const { cluster } = useRoute().query;
  const problems = useAnswer(
    "nodes",
    { cluster, problems: true, gpu_runs: true, limit: NODES_SHOWN },
    { paceMs: 5000 },
  );
  return (
    <Card title="Nodes" aside={<a href={listLink("nodes")}>All {number(total)}</a>}>
      <p class="figure">
        {number(ready)}{" "}
        <span>
          ready of {number(total)}
          {cordoned > 0 && `, ${number(cordoned)} cordoned`}
        </span>
      </p>
      <NodeProblems answer={problems} />
    </Card>
  );
}

interface Group {
  cause: string;
  total: number;
  first: RunRow;
  runs: RunRow[];
}

/** Failures first, and then the causes that hit the most runs. */
function groupsOf({ causes, examples = [] }: Summary): Group[] {
  const groups = Object.entries(causes).flatMap(([cause, total]) => {
    const runs = examples.filter((run) => run.cause === cause);
    return runs[0] && cause !== "stopped" ? [{ cause, total, first: runs[0], runs }] : [];
  });
  const rank = (group: Group) => LIFECYCLES.indexOf(group.first.lifecycle);
  return groups.sort((a, b) => rank(a) - rank(b) || b.total - a.total);
}

function CauseGroup({ group: { cause, total, first, runs }, now }: { group: Group; now: number }) {
  return (
    <li class="cause">
      <h3>
        <Icon name={first.lifecycle === "active" ? "warning" : first.lifecycle} />
        <a href={listLink("runs", { cause })}>{causeTitle(cause)}</a>
        <span class="unseen">, {first.lifecycle}</span>
        {total > 1 && <span class="badge">{number(total)}</span>}
      </h3>
      <ul>
        {runs.map((run) => (
          <li key={runLink(run) + run.uid}>
            <div class="row">
              <a href={runLink(run)}>{run.name}</a>
              <small>{[run.cluster, run.namespace, run.submitter].filter(Boolean).join(" · ")}</small>
              {run.stale && <StateOfRun run={run} />}
              <small class="end">
                <Age at={run.created_at} now={now} suffix=" old" />
              </small>
            </div>
            <p>{run.summary}</p>
            <ErrorOfRun run={run} />
          </li>
        ))}
        {total > runs.length && (
          <li>
            <a href={listLink("runs", { cause })}>and {number(total - runs.length)} more</a>
          </li>
        )}
      </ul>
    </li>
  );
}

function Attention({ summary, now }: { summary: Summary; now: number }) {
  const groups = groupsOf(summary);
  return (
    <Card title="Needs attention">
      {groups.length > 0 ? (
        <ul class="divided">
          {groups.map((group) => (
            <CauseGroup key={group.cause} group={group} now={now} />
          ))}
        </ul>
      ) : nodesDown(summary) ? (
        <Empty title={nodesDown(summary)} icon="warning">
          <a href={listLink("nodes", { show: "problems" })}>See the nodes with problems</a>
        </Empty>
      ) : summary.errors.length > 0 ? (
        <Empty title="No problem was found in what could be read" icon="warning" />
      ) : (
        <Empty title="Nothing needs attention" icon="ended">
          A run that fails or waits shows here, with its reason.
        </Empty>
      )}
    </Card>
  );
}

export function OverviewPage() {
  useTitle("Overview");
  const { cluster } = useRoute().query;
  const answer = useAnswer("summary", { cluster, examples: EXAMPLES });
  return (
    <>
      {answer.reply ? (
        // The browser reports when it painted this, which the benchmark reads.
        <h1 key="answer" elementtiming="answer">
          {headline(answer.reply)}
        </h1>
      ) : (
        <h1>Overview</h1>
      )}
      <Answered answer={answer}>
        {(summary, now) => (
          <>
            <div class="tiles">
              <RunsTile runs={summary.runs} />
              <GpuTile gpus={summary.gpus} />
              {summary.nodes && <NodesTile {...summary.nodes} />}
            </div>
            <Clusters summary={summary} />
            <div class="split">
              <Attention summary={summary} now={now} />
              <QueuePressure known={summary.errors} />
            </div>
          </>
        )}
      </Answered>
    </>
  );
}
