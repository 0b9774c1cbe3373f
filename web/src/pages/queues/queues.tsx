import { useAnswer } from "../../api/answer";
import type { Queue, Queues } from "../../api/types";
import { useRoute } from "../../lib/route";
import { ClusterBadge, distinct } from "../../parts/clusters";
import { Tabs } from "../../parts/controls";
import { PageHead } from "../../parts/layout";
import { clusterQueueLink, localQueueLink } from "../../parts/marks";
import { Answered, Empty } from "../../parts/states";
import { GangQueues } from "./gang_queues";
import { Load, mainQuotas, QuotaBar, QuotaLegend, StateBadge } from "./quota";

export const queueLink = ({ namespace, name, cluster }: Queue): string =>
  namespace ? localQueueLink(namespace, name, cluster) : clusterQueueLink(name, cluster);

export function NoQueues({ reply }: { reply: Queues }) {
  if (reply.installed)
    return <Empty title={reply.errors.length > 0 ? "No queues were found" : "There are no queues"} />;
  return <Empty title="Kueue is not installed">With Kueue, this shows its queues and their quota.</Empty>;
}

interface Props {
  queue: Queue;
  reply: Queues;
  now: number;
}

function QueueRow({ queue, now }: Omit<Props, "reply">) {
  const quotas = useRoute().query.resources === "all" ? queue.quotas : mainQuotas(queue);
  const isCohort = queue.state === undefined;
  return (
    <div class="queue">
      <div>
        <div class="row">
          {isCohort ? <strong>{queue.name}</strong> : <a href={queueLink(queue)}>{queue.name}</a>}
          {isCohort && <span class="badge">cohort</span>}
          {queue.namespace && <small>in {queue.namespace}</small>}
          <StateBadge queue={queue} />
        </div>
        <Load queue={queue} now={now} />
        {queue.state !== "active" && queue.message && <small>{queue.message}</small>}
      </div>
      <div class="quotas">
        {quotas.map((quota) => (
          <QuotaBar key={`${quota.flavor} ${quota.resource}`} quota={quota} />
        ))}
      </div>
    </div>
  );
}

const parentOf = (queue: Queue) => queue.parent ?? queue.cohort;

/** `above` are the cohorts on the way here, since their parents can form a cycle. */
function Branch({ queue, reply, now, above }: Props & { above: Queue[] }) {
  const path = [...above, queue];
  const isMember = (other: Queue) => parentOf(other) === queue.name && !path.includes(other);
  const members = queue.state === undefined ? [...reply.cohorts, ...reply.cluster_queues].filter(isMember) : [];
  return (
    <li>
      <QueueRow queue={queue} now={now} />
      {members.length > 0 && (
        <ul>
          {members.map((member) => (
            <Branch key={`${member.state ?? ""} ${member.name}`} queue={member} reply={reply} now={now} above={path} />
          ))}
        </ul>
      )}
    </li>
  );
}

/** What has no parent, one cohort of each cycle, and LocalQueues whose ClusterQueue is missing or hidden. */
function rootsOf({ cohorts, cluster_queues, local_queues }: Queues): Queue[] {
  const cohortsByName = new Map(cohorts.map((cohort) => [cohort.name, cohort]));
  const roots = new Set<Queue>();
  for (const queue of [...cohorts, ...cluster_queues]) {
    const seen = new Set([queue]);
    let top = queue;
    for (let next; !roots.has(top) && (next = cohortsByName.get(parentOf(top) ?? "")) && !seen.has(next); top = next) {
      seen.add(next);
    }
    roots.add(top);
  }
  const names = new Set(cluster_queues.map((queue) => queue.name));
  return [...roots, ...local_queues.filter((queue) => !names.has(queue.cluster_queue ?? ""))];
}

const RESOURCES: [string, string][] = [
  ["", "Accelerators"],
  ["all", "All resources"],
];

function QueuesOfCluster({ reply, now }: Omit<Props, "queue">) {
  const roots = rootsOf(reply);
  if (roots.length + reply.gang_queues.length === 0) return <NoQueues reply={reply} />;
  return (
    <>
      {reply.summary.length > 0 && <p class="muted">{reply.summary.join(" ")}</p>}
      {roots.map((root) => (
        <ul key={`${root.state ?? ""} ${queueLink(root)}`} class="card tree">
          <Branch queue={root} reply={reply} now={now} above={[]} />
        </ul>
      ))}
      <GangQueues queues={reply.gang_queues} />
    </>
  );
}

/** Cohorts and quota do not reach across clusters, so each cluster has its own section. */
function QueuesByCluster({ reply, now }: Omit<Props, "queue">) {
  return (
    <>
      {distinct(reply.clusters).map((cluster) => {
        const own = <T extends { cluster?: string }>(rows: T[]) => rows.filter((row) => row.cluster === cluster.name);
        const part: Queues = {
          ...reply,
          installed: cluster.installed ?? true,
          summary: cluster.summary ?? [],
          cohorts: own(reply.cohorts),
          cluster_queues: own(reply.cluster_queues),
          local_queues: own(reply.local_queues),
          gang_queues: own(reply.gang_queues),
        };
        return (
          <section key={cluster.name} class="stack">
            <h2 class="row section">
              {cluster.name} <ClusterBadge cluster={cluster} />
            </h2>
            {(cluster.state === "ok" || cluster.state === "stale") && <QueuesOfCluster reply={part} now={now} />}
          </section>
        );
      })}
    </>
  );
}

export function QueuesPage() {
  const { cluster } = useRoute().query;
  const answer = useAnswer("queues", { cluster }, { paceMs: 2000 });
  return (
    <>
      <PageHead title="Queues" />
      <Answered answer={answer}>
        {(reply, now) => (
          <>
            {rootsOf(reply).length > 0 && (
              <div class="toolbar spread">
                <Tabs name="resources" label="Resources" options={RESOURCES} />
                <QuotaLegend />
              </div>
            )}
            {reply.clusters ? <QueuesByCluster reply={reply} now={now} /> : <QueuesOfCluster reply={reply} now={now} />}
          </>
        )}
      </Answered>
    </>
  );
}
