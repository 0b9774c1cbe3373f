import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Answer } from "../api/answer";
import { ask, asRefusal } from "../api/client";
import { followChanges } from "../api/live";
import type { FitResult, Lifecycle, Replies } from "../api/types";
import { causeTitle } from "../lib/causes";
import { dateAndTime } from "../lib/format";
import { useRoute } from "../lib/route";
import { StartInWords } from "../parts/expected_start";
import { PageHead } from "../parts/layout";
import { clusterQueueLink, runLink } from "../parts/marks";
import { Answered, Empty } from "../parts/states";

const OUTCOMES: Record<FitResult["outcome"], [title: string, colour: Lifecycle]> = {
  starts: ["Would start", "active"],
  preempts: ["Would start by preempting", "active"],
  waits: ["Would wait", "waiting"],
  unknown: ["Cannot tell", "placed"],
  never: ["Would never start", "failed"],
};

function Term({ label, items }: { label: string; items: ComponentChildren[] }) {
  if (items.length === 0) return null;
  return (
    <>
      <dt>{label}</dt>
      <dd>
        {items.map((item, i) => (
          <p key={i}>{item}</p>
        ))}
      </dd>
    </>
  );
}

type Trial = Omit<FitResult, "elsewhere">;

function Result({ result, now }: { result: Trial; now: number }) {
  const [title, colour] = OUTCOMES[result.outcome];
  const { cause, changes, cluster, cluster_queue, evidence, unknowns, victims } = result;
  const advice = result.next_steps.slice(changes.length);
  const starts = result.expected_start ? [result.expected_start] : [];
  const hasDetails = [starts, changes, evidence, unknowns, victims, advice].some((list) => list.length > 0);
  return (
    <section class={`card verdict ${colour}`}>
      <div class="card-head">
        <h2>
          {title}
          {cluster && ` in cluster ${cluster}`}
          {cause && `: ${causeTitle(cause)}`}
        </h2>
        {cluster_queue && <a href={clusterQueueLink(cluster_queue, cluster)}>Open queue {cluster_queue}</a>}
      </div>
      <p class="sentence">{result.summary}</p>
      {hasDetails && (
        <dl class="evidence">
          <Term
            label="Expected start"
            items={starts.map((start) => (
              <StartInWords key={start.latest} start={start} cluster={cluster} now={now} />
            ))}
          />
          {evidence.map(({ label, text }) => (
            <Term key={text} label={label} items={[text]} />
          ))}
          <Term
            label="Preempts"
            items={victims.map((id) => (
              <a key={id} href={runLink({ run_id: id, cluster })}>
                {id}
              </a>
            ))}
          />
          <Term label="To start now" items={changes.map((change) => change.text)} />
          <Term label="What to do" items={advice} />
          <Term label="Unknown" items={unknowns} />
        </dl>
      )}
    </section>
  );
}

/** With several clusters, the one where it would start soonest comes first. */
function Results({ result, now }: { result: FitResult; now: number }) {
  const { elsewhere = [] } = result;
  return (
    <>
      <Result result={result} now={now} />
      {elsewhere.length > 0 && <p class="muted">It would start no sooner in the other clusters:</p>}
      {elsewhere.map((other) => (
        <Result key={other.cluster} result={other} now={now} />
      ))}
    </>
  );
}

/** A manifest can hold secrets, so it stays out of the address and of the browser's storage. */
export function FitPage() {
  const { cluster } = useRoute().query;
  const [manifest, setManifest] = useState("");
  const [namespace, setNamespace] = useState("");
  const [asked, setAsked] = useState<{ manifest: string; namespace: string }>();
  const [answer, setAnswer] = useState<Answer<Replies["fit"]>>({});
  useEffect(followChanges, []);
  useEffect(() => {
    if (!asked) return;
    const leaving = new AbortController();
    const show = (newer: typeof answer) => leaving.signal.aborted || setAnswer(newer);
    setAnswer({});
    ask("fit", { namespace: asked.namespace.trim(), cluster }, leaving.signal, asked.manifest).then(
      (reply) => show({ reply }),
      (error: unknown) => show({ refusal: asRefusal(error) }),
    );
    return () => leaving.abort();
  }, [asked, cluster]);
  const submit = (event: Event) => {
    event.preventDefault();
    setAsked({ manifest, namespace });
  };
  const isEdited = asked?.manifest !== manifest || asked.namespace !== namespace;
  return (
    <>
      <PageHead title="Would it start?">
        <p class="muted">
          Paste a manifest to see what would happen if you submitted it. Nothing is submitted or saved.
        </p>
      </PageHead>
      <div class="split fit">
        <form class="card stack" onSubmit={submit}>
          <label class="field">
            Manifest
            <textarea
              required
              rows={18}
              wrap="off"
              spellcheck={false}
              autocomplete="off"
              placeholder={"apiVersion: batch/v1\nkind: Job"}
              value={manifest}
              onInput={(event) => setManifest(event.currentTarget.value)}
            />
          </label>
          <label class="field">
            Namespace, if the manifest has none
            <input
              placeholder="default"
              value={namespace}
              onInput={(event) => setNamespace(event.currentTarget.value)}
            />
          </label>
          <button class="primary">Try it</button>
        </form>
        <div aria-live="polite">
          {!asked && (
            <Empty title="The answer appears here">
              It says whether the run would start, wait or preempt others, and what to change to start it now.
            </Empty>
          )}
          {asked && (
            <Answered answer={answer}>
              {(reply, now) => (
                <>
                  {reply.results.map((result, i) => (
                    <Results key={i} result={result} now={now} />
                  ))}
                  <small>
                    As the cluster was on {dateAndTime(now)}
                    {isEdited && ", and before your last edit"}.
                  </small>
                </>
              )}
            </Answered>
          )}
        </div>
      </div>
    </>
  );
}
