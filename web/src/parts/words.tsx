import type { Parts, Reference } from "../api/types";
import { link } from "../lib/route";
import { clusterQueueLink, localQueueLink, nodeLink, runLink } from "./marks";

/** Nothing for what does not exist, and for a kind that has no page. */
export function linkTo(reference: Reference, cluster?: string): string | undefined {
  const { kind, namespace, name, run_id, missing } = reference;
  if (missing) return undefined;
  if (run_id) return runLink({ run_id, cluster });
  if (kind === "Node") return nodeLink(name, cluster);
  if (kind === "ClusterQueue") return clusterQueueLink(name, cluster);
  if (kind === "LocalQueue" && namespace) return localQueueLink(namespace, name, cluster);
  return kind === "Queue" ? link("queue", { name, cluster }) : undefined;
}

/** A verdict's text, in which each run, queue and node is a link. */
export function Words({ parts, cluster }: { parts: Parts; cluster?: string }) {
  return (
    <>
      {parts.map(({ text, reference }, i) => {
        const href = reference && linkTo(reference, cluster);
        return href ? (
          <a key={i} href={href}>
            {text}
          </a>
        ) : (
          text
        );
      })}
    </>
  );
}
