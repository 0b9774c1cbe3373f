import { useAnswer } from "../../api/answer";
import type { Queues, Workload } from "../../api/types";
import { number } from "../../lib/format";
import { link, linkWith, useRoute } from "../../lib/route";
import { InCluster } from "../../parts/clusters";
import { StartInBrief } from "../../parts/expected_start";
import { Card, Cell, Facts, PageHead, Table } from "../../parts/layout";
import { Age, clusterQueueLink, nameInId, RunName, StateOfRun } from "../../parts/marks";
import { OriginCells, originColumns } from "../../parts/run_table";
import { Answered, Notice } from "../../parts/states";
import { NoQueues, queueLink } from "./queues";
import { Load, QuotaBar, QuotaLegend, StateBadge } from "./quota";

const WORKLOADS_SHOWN = 100;

function Who({ workload: { run_id, namespace, name, cluster } }: { workload: Workload }) {
  if (run_id) return <RunName run={{ run_id, cluster, namespace, name: nameInId(run_id) }} />;
  return (
    <>
      {name} <small>{namespace}</small>
    </>
  );
}

// The page's heading names the cluster.
const submitterColumn = (workloads: Workload[]) => originColumns(workloads).filter((title) => title === "Submitter");

function Waiting({ reply, now }: { reply: Queues; now: number }) {
  const workloads = reply.workloads.filter(({ state }) => state !== "running");
  const isEstimate = reply.queue?.positions_estimated && workloads.some(({ position }) => position !== null);
  const hasStarts = workloads.some(({ expected_start }) => expected_start);
  const origins = submitterColumn(workloads);
  const columns = [
    "Position",
    "Run",
    "Reason",
    ...origins,
    ...(hasStarts ? ["Expected start"] : []),
    "#GPUs",
    "#Priority",
    "#Waited",
  ];
  const placeOf = ({ state, position }: Workload) =>
    state === "reserved" ? "reserved" : position === null ? "–" : `${isEstimate ? "~" : ""}${position}`;
  return (
    <Card title="Waiting, in order">
      {workloads.length === 0 ? (
        <p class="muted">{reply.errors.length > 0 ? "None were found." : "No run is waiting."}</p>
      ) : (
        <Table label="Waiting" columns={columns}>
          {workloads.map((workload) => (
            <tr key={`${workload.namespace}/${workload.name}`}>
              <td>{placeOf(workload)}</td>
              <td>
                <Who workload={workload} />
              </td>
              <td class="reason">{workload.summary}</td>
              <OriginCells row={workload} columns={origins} />
              {hasStarts && (
                <td>{workload.expected_start ? <StartInBrief start={workload.expected_start} now={now} /> : "–"}</td>
              )}
              <Cell label="GPUs" isNumber>
                {workload.gpus ?? "?"}
              </Cell>
              <td class="number">{number(workload.priority)}</td>
              <td class="number">
                <Age at={workload.waiting_since} now={now} />
              </td>
            </tr>
          ))}
        </Table>
      )}
      {isEstimate && <small>~ The order is estimated from priority and time: {reply.queue?.why_estimated}</small>}
    </Card>
  );
}

function Running({ reply, now }: { reply: Queues; now: number }) {
  const workloads = reply.workloads.filter(({ state }) => state === "running");
  const origins = submitterColumn(workloads);
  return (
    <Card title="Admitted">
      {workloads.length === 0 ? (
        <p class="muted">{reply.errors.length > 0 ? "None were found." : "No run holds quota."}</p>
      ) : (
        <Table label="Admitted" columns={["Run", "State", "Reason", ...origins, "#GPUs", "#Priority", "#Admitted"]}>
          {workloads.map((workload) => (
            <tr key={`${workload.namespace}/${workload.name}`}>
              <td>
                <Who workload={workload} />
              </td>
              <td>{workload.lifecycle && <StateOfRun run={{ ...workload, lifecycle: workload.lifecycle }} />}</td>
              <td class="reason">{workload.summary}</td>
              <OriginCells row={workload} columns={origins} />
              <Cell label="GPUs" isNumber>
                {workload.gpus ?? "?"}
              </Cell>
              <td class="number">{number(workload.priority)}</td>
              <td class="number">
                <Age at={workload.admitted_at} now={now} suffix=" ago" />
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Card>
  );
}

function QueueView({ reply, now, limit }: { reply: Queues; now: number; limit: number }) {
  const { cluster } = useRoute().query;
  const named = reply.queue;
  if (!named) return <NoQueues reply={reply} />;
  const queue = named.namespace
    ? reply.local_queues.find(({ name, namespace }) => name === named.name && namespace === named.namespace)
    : reply.cluster_queues.find(({ name }) => name === named.name);
  const locals = named.namespace ? [] : reply.local_queues.filter((local) => local.cluster_queue === named.name);
  const facts = {
    Load: queue && <Load queue={queue} now={now} />,
    Cohort: queue?.cohort,
    Strategy: queue?.strategy,
    "Cluster queue": named.namespace && (
      <a href={clusterQueueLink(named.cluster_queue, cluster)}>{named.cluster_queue}</a>
    ),
    "Local queues": locals.length > 0 && (
      <ul class="names">
        {locals.map((local) => (
          <li key={queueLink(local)}>
            <a href={queueLink(local)}>{`${local.namespace ?? ""}/${local.name}`}</a> <StateBadge queue={local} />
          </li>
        ))}
      </ul>
    ),
  };
  const above = (
    <>
      <InCluster page="" cluster={cluster} />
      <a href={link("queues", { cluster })}>Queues</a> / {named.kind} {named.namespace && `in ${named.namespace}`}
    </>
  );
  return (
    <>
      <PageHead title={named.name} above={above} aside={queue && <StateBadge queue={queue} />}>
        <Facts facts={facts} />
      </PageHead>
      {queue && queue.state !== "active" && <Notice title="This queue is not admitting runs.">{queue.message}</Notice>}
      {queue && queue.quotas.length > 0 && (
        <Card title="Quota" aside={!named.namespace && <QuotaLegend />}>
          <div class="quotas">
            {queue.quotas.map((quota) => (
              <QuotaBar key={`${quota.flavor} ${quota.resource}`} quota={quota} />
            ))}
          </div>
        </Card>
      )}
      <Waiting reply={reply} now={now} />
      <Running reply={reply} now={now} />
      {named.truncated && (
        <Notice title={`Only the first ${number(limit)} of each list are shown.`} icon="info">
          <a href={linkWith({ limit: limit * 4 })}>Show more</a>
        </Notice>
      )}
    </>
  );
}

export function QueuePage() {
  const { query } = useRoute();
  const limit = Number(query.limit) || WORKLOADS_SHOWN;
  const answer = useAnswer("queues", { name: query.name, cluster: query.cluster, limit }, { paceMs: 2000 });
  return (
    <>
      {!answer.reply?.queue && <PageHead title={query.name ?? ""} />}
      <Answered answer={answer}>{(reply, now) => <QueueView reply={reply} now={now} limit={limit} />}</Answered>
    </>
  );
}
