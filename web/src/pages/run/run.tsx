import { type Answer, useAnswer } from "../../api/answer";
import type { Run, Why } from "../../api/types";
import { dateAndTime, duration } from "../../lib/format";
import { link, useRoute } from "../../lib/route";
import { InCluster, useIsStale } from "../../parts/clusters";
import { Card, Facts, PageHead } from "../../parts/layout";
import { Age, localQueueLink, nodeLink, StateOfRun } from "../../parts/marks";
import { Names } from "../../parts/names";
import { QueueOfRun, Submitter } from "../../parts/run_table";
import { Answered, Notice } from "../../parts/states";
import { Logs } from "../logs/logs";
import { Gpus } from "./gpus";
import { Labels } from "./labels";
import { Pods } from "./pods";
import { Progress } from "./progress";
import { Timeline } from "./timeline";
import { Verdict } from "./verdict";
import { Versions } from "./versions";

function Placement({ run }: { run: Run }) {
  const { local, position } = run.queue ?? {};
  const facts = {
    Nodes: <Names names={run.nodes.map((text) => ({ text, href: nodeLink(text, run.cluster) }))} />,
    Workloads: run.workloads.length > 0 && <Names names={run.workloads.map((text) => ({ text }))} />,
    "Local queue": local && run.cause !== "local_queue_missing" && (
      <a href={localQueueLink(run.namespace, local, run.cluster)}>{local}</a>
    ),
    "Position in queue": position,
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
    "Display name": run.display_name,
    Model: run.model,
    Submitter: run.submitter && <Submitter name={run.submitter} />,
    Created: run.created_at && <Age at={run.created_at} now={now} suffix=" ago" />,
    Duration: run.created_at && run.completed_at && duration(run.completed_at - run.created_at),
    GPUs: run.gpus.requested > 0 && `${run.gpus.held} held of ${run.gpus.requested}`,
    Pods: run.final || wanted === 0 ? total : `${running} running, ${wanted} wanted`,
    Restarts: restarts,
    Queue: run.queue && <QueueOfRun run={run} />,
  };
  const above = (
    <>
      <InCluster page="runs" cluster={run.cluster} />
      <a href={link("runs", { namespace: run.namespace, cluster: run.cluster })}>{run.namespace}</a> / {run.kind}
    </>
  );
  return (
    <PageHead title={run.name} above={above} aside={<StateOfRun run={run} />}>
      <Facts facts={facts} />
    </PageHead>
  );
}

function RunView({ id, run, now }: { id: string; run: Run; now: number }) {
  // A verdict reads logs, so it is not asked for again at each change elsewhere in the cluster.
  const version = JSON.stringify([run.uid, run.lifecycle, run.cause, run.summary, run.final, run.deleted_at]);
  const options = { paceMs: 30_000, version, outlivesSubject: true };
  // Only a selector gets a sweep for an answer.
  const asked = useAnswer("why", { run_id: id, cluster: run.cluster }, options) as Answer<Why>;
  const isOvertaken = !run.deleted_at && asked.reply && asked.reply.lifecycle !== run.lifecycle;
  const why = isOvertaken ? { refusal: asked.refusal } : asked;
  return (
    <>
      <Head run={run} now={now} />
      {run.deleted_at && (
        <Notice title={`This run was deleted on ${dateAndTime(run.deleted_at)}.`} icon="info">
          This page shows it as it was last recorded.
        </Notice>
      )}
      <Verdict id={id} run={run} answer={why} />
      {why.reply?.gpu_use && <Gpus id={id} cluster={run.cluster} why={why.reply} />}
      <div class="split level">
        <div class="stack">
          {why.reply?.progress && <Progress progress={why.reply.progress} now={now} />}
          <Versions versions={run.versions ?? []} now={now} />
          <Pods run={run} why={why.reply} />
          <Placement run={run} />
          <Labels run={run} />
        </div>
        <Timeline run={run} />
      </div>
      <Logs key={run.uid} id={id} run={run} why={why.reply} />
    </>
  );
}

export function RunPage() {
  const { id: name = "", uid, cluster } = useRoute().query;
  const id = uid ?? name;
  // The page can hold the only copy of a deleted run's log.
  const asked = useAnswer("run", { run_id: id, cluster, brief: true }, { outlivesSubject: true });
  const isOfNamesake = asked.refusal && uid && asked.reply?.uid !== uid;
  const answer = isOfNamesake ? { refusal: asked.refusal } : asked;
  const stale = useIsStale(answer.reply?.cluster) || answer.refusal?.code === "not_found";
  return (
    <>
      {!answer.reply && <PageHead title={name} />}
      <Answered answer={answer}>{(run, now) => <RunView id={id} run={{ ...run, stale }} now={now} />}</Answered>
    </>
  );
}
