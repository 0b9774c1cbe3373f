// What stands under a verdict's sentence.
import { type ComponentChildren, Fragment } from "preact";
import { useState } from "preact/hooks";
import type { Verdict } from "../api/types";
import { StartInWords } from "./expected_start";
import { Icon } from "./icon";
import { Words } from "./words";

type Item = Verdict["evidence"][number];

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

/** An item without a label goes on from the one before. */
function underLabels(evidence: Item[]) {
  const groups: { label: string; items: Item[] }[] = [];
  for (const item of evidence) {
    const last = groups.at(-1);
    if (last && (!item.label || item.label === last.label)) last.items.push(item);
    else groups.push({ label: item.label ?? "Evidence", items: [item] });
  }
  return groups;
}

export const hasEvidence = (why: Verdict): boolean =>
  why.evidence.length + why.steps.length > 0 || !!why.expected_start;

interface Props {
  why: Verdict;
  cluster?: string;
  now: number;
  besideQuote?: (quote: Item) => ComponentChildren;
}

export function Evidence({ why, cluster, now, besideQuote }: Props) {
  if (!hasEvidence(why)) return null;
  return (
    <dl class="evidence">
      {why.expected_start && (
        <>
          <dt>Expected start</dt>
          <dd>
            <p>
              <StartInWords start={why.expected_start} cluster={cluster} now={now} />
            </p>
          </dd>
        </>
      )}
      {underLabels(why.evidence).map(({ label, items }, i) => (
        <Fragment key={i}>
          <dt>{label}</dt>
          <dd>
            {items.map((item, j) =>
              item.source === "log" ? (
                <div key={j} class="quote">
                  <samp>{item.text}</samp>
                  {besideQuote?.(item)}
                </div>
              ) : (
                <p key={j}>
                  <Words parts={item.parts} cluster={cluster} />
                </p>
              ),
            )}
          </dd>
        </Fragment>
      ))}
      {why.steps.length > 0 && (
        <>
          <dt>What to do</dt>
          <dd>
            {why.steps.map(({ kind, text, parts }) =>
              kind === "command" ? (
                <Command key={text} text={text} />
              ) : (
                <p key={text}>
                  <Words parts={parts} cluster={cluster} />
                </p>
              ),
            )}
          </dd>
        </>
      )}
    </dl>
  );
}
