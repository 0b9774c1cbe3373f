import { Fragment } from "preact";
import { useState } from "preact/hooks";
import type { Answer } from "../../api/answer";
import type { Run, Why } from "../../api/types";
import { causeTitle } from "../../lib/causes";
import { Icon } from "../../parts/icon";
import { clusterQueueLink, nodeLink, runLink } from "../../parts/marks";
import { Answered } from "../../parts/states";
import { TellingLineButton } from "../logs/telling_line";

function Command({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  const copy = () => void navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <div class="command">
      <code>{text}</code>
      {isSecureContext && (
        <button
          class="plain"
          aria-label={isCopied ? "Copied" : "Copy the command"}
          onClick={copy}
          onBlur={() => setCopied(false)}
        >
          <Icon name={isCopied ? "check" : "copy"} />
        </button>
      )}
    </div>
  );
}

/** To a culprit that has a page of its own. */
function CulpritLink({ why: { culprit } }: { why: Why }) {
  if (!culprit) return null;
  const { kind, name, run_id } = culprit;
  if (kind === "Node") return <a href={nodeLink(name)}>Open node {name}</a>;
  if (kind === "ClusterQueue") return <a href={clusterQueueLink(name)}>Open queue {name}</a>;
  return run_id ? <a href={runLink(run_id)}>Open run {name}</a> : null;
}

/** An item without a label goes on from the one before. */
function underLabels(evidence: Why["evidence"]) {
  const groups: { label: string; items: Why["evidence"] }[] = [];
  for (const item of evidence) {
    const last = groups.at(-1);
    if (last && (!item.label || item.label === last.label)) last.items.push(item);
    else groups.push({ label: item.label ?? "Evidence", items: [item] });
  }
  return groups;
}

function Evidence({ id, run, why }: { id: string; run: Run; why: Why }) {
  if (why.evidence.length + why.steps.length === 0) return null;
  return (
    <dl class="evidence">
      {underLabels(why.evidence).map(({ label, items }, i) => (
        <Fragment key={i}>
          <dt>{label}</dt>
          <dd>
            {items.map(({ source, text, pod }, j) =>
              source === "log" ? (
                <div key={j} class="quote">
                  <samp>{text}</samp>
                  <TellingLineButton id={id} run={run} pod={pod} quote={text} label="Show in logs" />
                </div>
              ) : (
                <p key={j}>{text}</p>
              ),
            )}
          </dd>
        </Fragment>
      ))}
      {why.steps.length > 0 && (
        <>
          <dt>What to do</dt>
          <dd>
            {why.steps.map(({ kind, text }) =>
              kind === "command" ? <Command key={text} text={text} /> : <p key={text}>{text}</p>,
            )}
          </dd>
        </>
      )}
    </dl>
  );
}

/** The page's heading names the run already. */
function sentenceOf(why: Why, run: Run): string {
  return why.summary_parts
    .map(({ text, reference }, i) => (i === 0 && reference?.run_id === run.run_id ? "It" : text))
    .join("");
}

export function Verdict({ id, run, answer }: { id: string; run: Run; answer: Answer<Why> }) {
  const why = answer.reply;
  const cause = why ? why.cause : run.cause;
  return (
    <section class={`card verdict ${run.lifecycle}`}>
      <div class="card-head">
        <h2>{cause ? causeTitle(cause) : "Verdict"}</h2>
        {why && <CulpritLink why={why} />}
      </div>
      <p class="sentence">{why ? sentenceOf(why, run) : run.summary}</p>
      <Answered answer={answer} known={run.errors}>
        {(reply) => <Evidence id={id} run={run} why={reply} />}
      </Answered>
    </section>
  );
}
