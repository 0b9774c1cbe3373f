// What shows only when the server reads several clusters.
import { liveSummary } from "../api/live";
import type { ClusterStatus } from "../api/types";
import { link } from "../lib/route";
import { useStore } from "../lib/store";
import { WarningBadge } from "./marks";

const TROUBLES: Partial<Record<ClusterStatus["state"], string>> = {
  stale: "Out of date",
  loading: "Loading",
  unavailable: "Unavailable",
  forbidden: "No access",
};

/** Without second contexts of one cluster. */
export const distinct = (clusters: ClusterStatus[] = []): ClusterStatus[] =>
  clusters.filter(({ state }) => state !== "duplicate");

/** Empty for a server that reads one. */
export const useClusters = (): ClusterStatus[] => distinct(useStore(liveSummary)?.clusters);

export const useIsStale = (cluster?: string): boolean =>
  useClusters().some(({ name, state }) => name === cluster && state !== "ok");

/** The start of a page's trail, which leads to that cluster's list. */
export function InCluster({ page, cluster }: { page: string; cluster?: string }) {
  if (!cluster) return null;
  return (
    <>
      <a href={link(page, { cluster })}>{cluster}</a> /{" "}
    </>
  );
}

export const troubleOf = ({ state }: ClusterStatus): string | undefined => TROUBLES[state];

export function ClusterBadge({ cluster }: { cluster: ClusterStatus }) {
  const trouble = troubleOf(cluster);
  return trouble ? <WarningBadge text={trouble} /> : null;
}
