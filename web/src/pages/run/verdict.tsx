import type { Answer } from "../../api/answer";
import type { Run, Why } from "../../api/types";
import { causeTitle } from "../../lib/causes";
import { Evidence } from "../../parts/evidence";
import { toneOf } from "../../parts/marks";
import { Answered } from "../../parts/states";
import { linkTo, Words } from "../../parts/words";
import { TellingLineButton } from "../logs/telling_line";

/** To a culprit that has a page of its own. */
function CulpritLink({ why: { culprit }, cluster }: { why: Why; cluster?: string }) {
  const href = culprit && linkTo(culprit, cluster);
  if (!href) return null;
  return (
    <a href={href}>
      Open {culprit.run_id ? "run" : culprit.kind === "Node" ? "node" : "queue"} {culprit.name}
    </a>
  );
}

/** The page's heading names the run already. */
const sentenceOf = (why: Why, run: Run): Why["summary_parts"] =>
  why.summary_parts.map((part, i) => (i === 0 && part.reference?.run_id === run.run_id ? { text: "It" } : part));

export function Verdict({ id, run, answer }: { id: string; run: Run; answer: Answer<Why> }) {
  const why = answer.reply;
  const { cluster, lifecycle } = run;
  const cause = why ? why.cause : run.cause;
  return (
    <section class={`card verdict ${toneOf({ lifecycle, cause })}`}>
      <div class="card-head">
        <h2>{cause ? causeTitle(cause) : "Status"}</h2>
        {why && <CulpritLink why={why} cluster={cluster} />}
      </div>
      <p class="sentence">{why ? <Words parts={sentenceOf(why, run)} cluster={cluster} /> : run.summary}</p>
      <Answered answer={answer} known={run.errors}>
        {(reply, now) => (
          <Evidence
            why={reply}
            cluster={cluster}
            now={now}
            besideQuote={({ pod, text }) => (
              <TellingLineButton id={id} run={run} pod={pod} quote={text} label="Show in logs" />
            )}
          />
        )}
      </Answered>
    </section>
  );
}
