import { useEffect, useState } from "preact/hooks";
import { useAnswer } from "../../api/answer";
import type { Pod, Run, RunRow, Why } from "../../api/types";
import { useRoute } from "../../lib/route";
import { pinOf } from "../../parts/marks";
import { Pane, type Subject } from "./pane";
import { runQuery } from "./reading";
import { scrollToLogs, TellingLineButton } from "./telling_line";

const optionOf = ({ name, rank }: Pod): [string, string] => [name, rank === null ? name : `Rank ${rank}: ${name}`];

const standingOf = ({ lifecycle, final, deleted_at, pod_counts: { running, total, restarts } }: RunRow) =>
  `${lifecycle} ${final} ${!!deleted_at} ${running} ${total} ${restarts}`;

/** A link to a line is opened for that line. */
function useScrollToLink(): void {
  const [opensOnLine] = useState(!!useRoute().query.line);
  useEffect(() => (opensOnLine ? scrollToLogs() : undefined), [opensOnLine]);
}

export function Logs({ id, run, why }: { id: string; run: Run; why?: Why }) {
  useScrollToLink();
  const quote = why?.evidence.find(({ source }) => source === "log");
  const subject: Subject = {
    key: run.uid,
    query: runQuery(id, run),
    name: run.name,
    uid: pinOf(run),
    pods: run.deleted_at ? [] : run.pods,
    podOptions: [...run.pods.map(optionOf), ["client", "The run's client"]],
    standing: standingOf(run),
    mayGrow: !run.final && !run.deleted_at,
  };
  return (
    <Pane subject={subject}>
      {quote && <TellingLineButton id={id} run={run} pod={quote.pod} quote={quote.text} label="Error line" />}
    </Pane>
  );
}

/** The merged logs of all runs that a label selector matches. */
export function SweepLogs({
  selector,
  namespace,
  cluster,
}: {
  selector: string;
  namespace?: string;
  cluster?: string;
}) {
  const query = { selector, namespace, cluster };
  const { reply, isOutdated } = useAnswer("runs", { ...query, pods: true, limit: 0 }, { paceMs: 5000 });
  const runs = isOutdated ? undefined : reply?.runs;
  useScrollToLink();
  const pods = runs?.flatMap((run) => run.pods ?? []);
  const subject: Subject = {
    key: JSON.stringify(query),
    query,
    name: selector.replace(/[^\w.-]+/g, "-"),
    pods,
    podOptions: pods?.map(({ name }) => [name, name]) ?? [],
    standing: runs?.map(standingOf).join() ?? "",
    mayGrow: true,
  };
  return <Pane key={subject.key} subject={subject} />;
}
