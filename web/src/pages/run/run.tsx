import { useAnswer } from "../../api/answer";
import type { Run } from "../../api/types";
import { dateAndTime, duration, number } from "../../lib/format";
import { link, useRoute } from "../../lib/route";
import { Card, Facts, PageHead } from "../../parts/layout";
import { Age, LifecycleBadge, localQueueLink, nodeLink } from "../../parts/marks";
import { QueueOfRun } from "../../parts/run_table";
import { Answered, Notice } from "../../parts/states";
import { Logs } from "../logs/logs";
import { Pods } from "./pods";
import { Timeline } from "./timeline";
import { Verdict } from "./verdict";
import { Versions } from "./versions";

const NAMES_SHOWN = 12;

function Names({ names, linkOf }: { names: string[]; linkOf?: (name: string) => string }) {
  const items = names.map((name) => <li key={name}>{linkOf ? <a href={linkOf(name)}>{name}</a> : name}</li>);
  if (names.length === 0) return <span class="muted">None</span>;
  if (names.length <= NAMES_SHOWN) return <ul class="names">{items}</ul>;
  return (
    <details>
      <summary>All {number(names.length)}</summary>
      <ul class="names">{items}</ul>
    </details>
  );
}

function Placement({ run }: { run: Run }) {
  const { local, position } = run.queue ?? {};
  const facts = {
    Nodes: <Names names={run.nodes} linkOf={nodeLink} />,
    Workloads: run.workloads.length > 0 && <Names names={run.workloads} />,
    "Local queue": local && <a href={localQueueLink(run.namespace, local)}>{local}</a>,
    "Place in line": position,
  };
  return (
    <Card title="Placement">
      <Facts facts={facts} />
    </Card>
  );
}

function Head({ run, now }: { run: Run; now: number }) {
  const { wanted, running, restarts, total } = run.pod_counts;
  const facts = {
    Called: run.display_name,
    Model: run.model,
    Created: run.created_at && <Age at={run.created_at} now={now} suffix=" ago" />,
    Lasted: run.created_at && run.completed_at && duration(run.completed_at - run.created_at),
    GPUs: run.gpus.requested > 0 && `${run.gpus.held} held of ${run.gpus.requested}`,
    Pods: run.final || wanted === 0 ? total : `${running} running, ${wanted} wanted`,
    Restarts: restarts,
    Queue: run.queue && <QueueOfRun run={run} />,
  };
  const above = (
    <>
      <a href={link("runs", { namespace: run.namespace })}>{run.namespace}</a> / {run.kind}
    </>
  );
  return (
    <PageHead title={run.name} above={above} aside={<LifecycleBadge lifecycle={run.lifecycle} />}>
      <Facts facts={facts} />
    </PageHead>
  );
}

function RunView({ id, run, now }: { id: string; run: Run; now: number }) {
  // A verdict reads logs, so it is not asked for again at each change elsewhere in the cluster.
  const version = JSON.stringify([run.uid, run.lifecycle, run.cause, run.summary, run.final, run.deleted_at]);
  const asked = useAnswer("why", { run_id: id }, { paceMs: 30_000, version });
  const isOvertaken = !run.deleted_at && asked.reply && asked.reply.lifecycle !== run.lifecycle;
  const why = isOvertaken ? { refusal: asked.refusal } : asked;
  return (
    <>
      <Head run={run} now={now} />
      {run.deleted_at && (
        <Notice title={`This run was deleted on ${dateAndTime(run.deleted_at)}.`} icon="info">
          The history shows it as it last was.
        </Notice>
      )}
      <Verdict id={id} run={run} answer={why} />
      <div class="split level">
        <div class="stack">
          <Versions versions={run.versions ?? []} now={now} />
          <Pods run={run} why={why.reply} />
          <Placement run={run} />
        </div>
        <Timeline run={run} />
      </div>
      <Logs key={run.uid} id={id} run={run} why={why.reply} />
    </>
  );
}

export function RunPage() {
  const { id: name = "", uid } = useRoute().query;
  const id = uid ?? name;
  const answer = useAnswer("run", { run_id: id });
  return (
    <>
      {!answer.reply && <PageHead title={name} />}
      <Answered answer={answer}>{(run, now) => <RunView id={id} run={run} now={now} />}</Answered>
    </>
  );
}
