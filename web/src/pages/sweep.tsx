import { useAnswer } from "../api/answer";
import type { Sweep, SweepGroup } from "../api/types";
import { capitalized, count } from "../lib/format";
import { link, listLink, useRoute } from "../lib/route";
import { Evidence, hasEvidence } from "../parts/evidence";
import { OwnershipFilters, ownershipIn } from "../parts/filters";
import { Icon } from "../parts/icon";
import { Facts, PageHead } from "../parts/layout";
import { nameInId, runLink, toneOf, WarningBadge } from "../parts/marks";
import { Names } from "../parts/names";
import { Answered, Empty } from "../parts/states";
import { Words } from "../parts/words";
import { SweepLogs } from "./logs/logs";

const toneOfGroup = (group: SweepGroup) => (group.example.stale ? "ended" : toneOf(group));

function Group({ group, now }: { group: SweepGroup; now: number }) {
  const { example, error, run_ids } = group;
  const { cluster, stale } = example;
  const names = run_ids.map((run_id) => ({ text: nameInId(run_id), href: runLink({ run_id, cluster }) }));
  return (
    <section class={`card verdict ${toneOfGroup(group)}`}>
      <div class="row">
        <h2>{group.summary}</h2>
        {cluster && <small>in cluster {cluster}</small>}
        {stale && <WarningBadge text="Out of date" />}
      </div>
      {error && <samp class="quote">{error}</samp>}
      <p>
        {group.count > 1 && <span class="muted">For example, </span>}
        <Words parts={example.summary_parts} cluster={cluster} />
      </p>
      {hasEvidence(example) && (
        <details>
          <summary>Evidence and what to do</summary>
          <Evidence why={example} cluster={cluster} now={now} />
        </details>
      )}
      {group.count > 1 && <Facts facts={{ Runs: <Names names={names} /> }} />}
    </section>
  );
}

function SweepView({ sweep: { total, groups, errors }, now }: { sweep: Sweep; now: number }) {
  const { query } = useRoute();
  if (total === 0) {
    return (
      <Empty title={errors.length > 0 ? "No run matches, of those that could be read" : "No run matches"} icon="search">
        Deleted runs are in <a href={listLink("history", ownershipIn(query))}>the history</a>.
      </Empty>
    );
  }
  return (
    <>
      <div class="card">
        <p class="figure">{count(total, "run")}</p>
        <div class="bar" aria-hidden="true">
          {groups.map((group, i) => (
            <i key={i} class={`tone-${toneOfGroup(group)}`} style={{ flexGrow: group.count }} />
          ))}
        </div>
        <ul class="legend">
          {groups.map((group, i) => (
            <li key={i}>
              <Icon name={toneOf(group) === group.lifecycle ? group.lifecycle : "warning"} />
              {capitalized(group.summary)}
              {group.example.cluster && ` in ${group.example.cluster}`}
            </li>
          ))}
        </ul>
      </div>
      {groups.map((group) => (
        <Group
          key={JSON.stringify([group.example.cluster, group.lifecycle, group.cause, group.pattern])}
          group={group}
          now={now}
        />
      ))}
    </>
  );
}

function Groups() {
  const { query } = useRoute();
  // It reads the logs of many runs.
  const answer = useAnswer("why", { ...ownershipIn(query), cluster: query.cluster }, { paceMs: 10_000 });
  return (
    <Answered answer={answer}>{(sweep, now) => "groups" in sweep && <SweepView sweep={sweep} now={now} />}</Answered>
  );
}

export function SweepPage() {
  const { query } = useRoute();
  const { cluster } = query;
  const ownership = ownershipIn(query);
  const { selector, namespace, submitter, mine } = ownership;
  const whose = mine ? "My runs" : submitter ? `Runs of ${submitter}` : "";
  const elsewhere = (page: string, text: string) => (
    <a class="button" href={link(page, { ...ownership, cluster })}>
      {text}
    </a>
  );
  const above = (
    <>
      <a href={listLink("runs")}>Runs</a> / Sweep
    </>
  );
  return (
    <>
      <PageHead title={[whose, selector].filter(Boolean).join(" with ") || "Sweep"} above={above} />
      <div class="toolbar">
        <OwnershipFilters />
        <span class="row end">
          {elsewhere("runs", "List")}
          {elsewhere("top", "GPU use")}
          {elsewhere("usage", "GPU-hours")}
        </span>
      </div>
      {selector || whose ? (
        <Groups />
      ) : (
        <Empty title="Type a label selector" icon="search">
          The runs that match it are grouped by how they ended, or by what they wait for.
        </Empty>
      )}
      {selector && !whose && <SweepLogs selector={selector} namespace={namespace} cluster={cluster} />}
    </>
  );
}
