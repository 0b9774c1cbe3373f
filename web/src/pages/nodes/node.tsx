import { useMemo } from "preact/hooks";
import { useAnswer } from "../../api/answer";
import type { ClusterNode } from "../../api/types";
import { link, useRoute } from "../../lib/route";
import { InCluster } from "../../parts/clusters";
import { Card, Facts, PageHead, Table } from "../../parts/layout";
import { Age, RunName, StateOfRun, WarningBadge } from "../../parts/marks";
import { Answered } from "../../parts/states";
import { asKnownNow, gpusInWords, groupsOf, RunColours } from "./gpu_cells";
import { Gpus, NodeBadges } from "./node_card";

const OUTCOMES: Record<string, string> = {
  lose: "Lost",
  fail: "Fails",
  strand: "Has nowhere to go",
  move: "Moves",
  wait: "Stopping",
  stay: "Stays",
};

function Tenants({ node: { name, cluster, stale, drain } }: { node: ClusterNode }) {
  return (
    <Card title="Runs" aside={<a href={link("history", { node: name, cluster })}>What ran here before</a>}>
      {drain?.blocked === null && (
        <small>Whether a drain would be blocked is unknown: some budgets or pods were not read.</small>
      )}
      {!!drain?.flags.length && <small>kubectl drain would refuse without {drain.flags.join(", ")}.</small>}
      {drain?.runs.length ? (
        <Table label="Runs" columns={["Run", "State", "#GPUs", "If the node is drained"]}>
          {drain.runs.map((run) => (
            <tr key={run.uid}>
              <td>
                <RunName run={{ ...run, cluster }} />
              </td>
              <td>
                <StateOfRun run={{ ...run, stale }} />
              </td>
              <td class="number">{run.gpus || "–"}</td>
              <td class="reason">
                <b>{OUTCOMES[run.outcome] ?? "Unknown"}:</b> {run.reason}
                {run.blocked_by.length > 0 && <WarningBadge text={`Drain blocked by ${run.blocked_by.join(", ")}`} />}
                {run.slowed_by.length > 0 && <small>Drain slowed by {run.slowed_by.join(", ")}</small>}
              </td>
            </tr>
          ))}
        </Table>
      ) : (
        <p class="muted">No runs were found on it.</p>
      )}
    </Card>
  );
}

function Health({ node: { conditions = [], events = [] }, now }: { node: ClusterNode; now: number }) {
  return (
    <Card title="Conditions and events">
      <ul class="divided">
        {conditions.map(({ type, status, problem, reason, message }) => (
          <li key={type}>
            <div class="row">
              {type}
              <span class="end">{problem ? <WarningBadge text={status} /> : <span class="muted">{status}</span>}</span>
            </div>
            {problem && <small>{message ?? reason}</small>}
          </li>
        ))}
        {events.map(({ reason, message, count, last_at }, i) => (
          <li key={i}>
            <div class="row">
              {reason} {count > 1 && <small>{count} times</small>}
              <small class="end">
                <Age at={last_at} now={now} suffix=" ago" />
              </small>
            </div>
            <small>{message}</small>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function NodeView({ node, now }: { node: ClusterNode; now: number }) {
  const colours = useMemo(() => new RunColours(), []);
  const facts = { Ready: node.ready ? "Yes" : "No", Accelerator: node.accelerator, Taints: node.taints.join(", ") };
  const above = (
    <>
      <InCluster page="" cluster={node.cluster} />
      <a href={link("nodes", { cluster: node.cluster })}>Nodes</a>
    </>
  );
  return (
    <>
      <PageHead title={node.name} above={above} aside={<NodeBadges node={node} />}>
        <Facts facts={facts} />
      </PageHead>
      <div class="split">
        <div class="stack">
          {node.gpu_capacity > 0 && (
            <Card title="GPUs" aside={<small>{gpusInWords(node)}</small>}>
              <Gpus node={node} groups={groupsOf(node, "run", colours)} />
            </Card>
          )}
          <Tenants node={node} />
          <Card title="Resources">
            <Table label="Resources" columns={["Resource", "#Requested", "#Allocatable", "#Capacity"]}>
              {node.resources?.map(({ name, requested, allocatable, capacity }) => (
                <tr key={name}>
                  <td>{name}</td>
                  <td class="number">{requested ?? "?"}</td>
                  <td class="number">{allocatable}</td>
                  <td class="number">{capacity}</td>
                </tr>
              ))}
            </Table>
          </Card>
        </div>
        <div class="stack">
          <Health node={node} now={now} />
          <Card title="Labels">
            <ul>
              {Object.entries(node.labels ?? {}).map(([key, value]) => (
                <li key={key}>
                  <small>
                    {key}=<b>{value}</b>
                  </small>
                </li>
              ))}
            </ul>
          </Card>
        </div>
      </div>
    </>
  );
}

export function NodePage() {
  const { name = "", cluster } = useRoute().query;
  const answer = useAnswer("nodes", { name, cluster }, { paceMs: 2000 });
  return (
    <>
      {!answer.reply && <PageHead title={name} />}
      <Answered answer={answer}>
        {({ nodes }, now) =>
          nodes.map((node) => (
            <NodeView key={`${node.cluster ?? ""} ${node.system}`} node={asKnownNow(node)} now={now} />
          ))
        }
      </Answered>
      {answer.refusal?.code === "not_found" && (
        <a class="button centred" href={link("history", { node: name, cluster })}>
          See what ran on this node
        </a>
      )}
    </>
  );
}
