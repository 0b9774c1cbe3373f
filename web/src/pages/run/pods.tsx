import { useState } from "preact/hooks";
import type { Lifecycle, Pod, Run, Why } from "../../api/types";
import { count, number } from "../../lib/format";
import { linkWith } from "../../lib/route";
import { Icon, type IconName } from "../../parts/icon";
import { Card } from "../../parts/layout";
import { nodeLink } from "../../parts/marks";
import { scrollToLogs } from "../logs/telling_line";

const MOST_WITHOUT_GRID = 12;
const CARDS_AT_FIRST = 4;

// The most telling first.
const STANDINGS = {
  Culprit: ["culprit", "failed"],
  Failed: ["failed", "failed"],
  Unhealthy: ["waiting", "warning"],
  Victim: ["victim", "down"],
  Pending: ["waiting", "waiting"],
  Unknown: ["waiting", "warning"],
  Running: ["active", "active"],
  Succeeded: ["ended", "ended"],
  Replaced: ["ended", "close"],
} satisfies Record<string, [style: Lifecycle | "culprit" | "victim", icon: IconName]>;
type Standing = keyof typeof STANDINGS;
const BY_WEIGHT = Object.keys(STANDINGS) as Standing[];

type Member = Pod & { standing: Standing };

function membersOf(run: Run, why?: Why): Member[] {
  const victims = new Set(why?.victims);
  const culprit = why?.culprit?.kind === "Pod" ? why.culprit.name : null;
  const standingOf = (pod: Pod): Standing => {
    if (pod.name === culprit) return "Culprit";
    if (victims.has(pod.name)) return "Victim";
    if (!pod.current && !run.final) return "Replaced";
    if (pod.problem && pod.phase === "Running") return run.lifecycle === "failed" ? "Failed" : "Unhealthy";
    return BY_WEIGHT.find((standing) => standing === pod.phase) ?? "Unknown";
  };
  return run.pods.map((pod) => ({ ...pod, standing: standingOf(pod) }));
}

const logsOf = (pod: Pod) => linkWith({ pod: pod.name, at: null, line: null });

function PodCard({ member, cluster }: { member: Member; cluster?: string }) {
  const [style, icon] = STANDINGS[member.standing];
  const place = [member.role, member.rank !== null && `rank ${member.rank}`].filter(Boolean).join(", ");
  return (
    <li class={`pod ${style}`}>
      <div class="row">
        <span class={`badge ${style}`}>
          <Icon name={icon} />
          {member.standing}
        </span>
        <strong class="end">{place}</strong>
      </div>
      <a href={logsOf(member)} onClick={scrollToLogs} title="Show its logs">
        {member.name}
      </a>
      <small class="quiet-links">
        {member.node ? <a href={nodeLink(member.node, cluster)}>{member.node}</a> : "no node"}
        {member.restarts > 0 && ` · ${count(member.restarts, "restart")}`}
      </small>
      {member.problem && (
        <small class="clamped" title={member.problem}>
          {member.problem}
        </small>
      )}
    </li>
  );
}

/** A square for each pod. The cards below it are the way there by keyboard. */
function RankGrid({ members }: { members: Member[] }) {
  const counts = BY_WEIGHT.map((name) => [name, members.filter((member) => member.standing === name).length] as const);
  return (
    <>
      <div class="ranks" aria-hidden="true" onClick={(event) => event.target !== event.currentTarget && scrollToLogs()}>
        {members.map((member, i) => (
          <a
            key={member.name}
            class={`badge ${STANDINGS[member.standing][0]}`}
            href={logsOf(member)}
            tabIndex={-1}
            title={`${member.name}: ${member.standing}`}
          >
            <Icon name={STANDINGS[member.standing][1]} />
            {member.rank ?? i}
          </a>
        ))}
      </div>
      <p class="row">
        {counts.map(
          ([name, total]) =>
            total > 0 && (
              <span key={name} class={`badge ${STANDINGS[name][0]}`}>
                <Icon name={STANDINGS[name][1]} />
                {name}: {number(total)}
              </span>
            ),
        )}
      </p>
    </>
  );
}

export function Pods({ run, why }: { run: Run; why?: Why }) {
  const [shown, setShown] = useState(CARDS_AT_FIRST);
  const members = membersOf(run, why);
  const areMany = members.length > MOST_WITHOUT_GRID;
  const weight = (member: Member) => BY_WEIGHT.indexOf(member.standing);
  const cards = areMany ? [...members].sort((a, b) => weight(a) - weight(b)).slice(0, shown) : members;
  return (
    <Card title={members.some((member) => member.rank !== null) ? "Ranks" : "Pods"}>
      {members.length === 0 && <p class="muted">{run.errors.length > 0 ? "No pods were found." : "It has no pods."}</p>}
      {areMany && <RankGrid members={members} />}
      <ul class="pods">
        {cards.map((member) => (
          <PodCard key={member.name} member={member} cluster={run.cluster} />
        ))}
      </ul>
      {cards.length < members.length && (
        <button onClick={() => setShown(shown * 4)}>Show more of the {number(members.length)}</button>
      )}
    </Card>
  );
}
