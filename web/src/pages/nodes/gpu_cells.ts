import type { ClusterNode, Tenant } from "../../api/types";
import { SERIES_COLOURS } from "../../lib/theme";
import type { Fill } from "../../parts/marks";

export type Colouring = "run" | "health";

/** Some of a node's GPUs that are alike. The API counts them, so their order is not that of the devices. */
export interface GpuGroup {
  size: number;
  fill: Fill;
  /** The CSS variable of its colour. */
  colour: string;
  tenant?: Tenant;
}

/** Gives runs the colours in turn, so that neighbours differ, and keeps each for as long as the page is open. */
export class RunColours {
  private readonly given = new Map<string, string>();

  of(id: string): string {
    const colour = this.given.get(id) ?? `series-${this.given.size % SERIES_COLOURS}`;
    this.given.set(id, colour);
    return colour;
  }
}

export const isTroubled = (node: ClusterNode): boolean => node.problems.length > 0;

/** GPUs that were free when its cluster was last heard from may not be now. */
export const asKnownNow = (node: ClusterNode): ClusterNode =>
  node.stale ? { ...node, gpu_used: null, gpu_free: null, gpu_unusable: null } : node;

export function groupsOf(node: ClusterNode, colouring: Colouring, colours: RunColours): GpuGroup[] {
  const inUse = isTroubled(node) && colouring === "health" ? "warn" : "used";
  const groups: GpuGroup[] = [];
  let left = node.gpu_capacity;
  const add = (wanted: number, fill: Fill, colour: string, tenant?: Tenant) => {
    // Runs can share a device.
    const size = Math.max(0, Math.min(left, wanted));
    left -= size;
    if (size > 0 || tenant) groups.push({ size, fill, colour, tenant });
  };
  const idle = (node.gpu_free ?? 0) + (node.gpu_unusable ?? 0);
  left -= idle;
  for (const run of node.runs.filter(({ gpus }) => gpus > 0)) {
    if (run.lifecycle === "failed") add(run.gpus, "failing", "bad", run);
    else add(run.gpus, "used", colouring === "run" ? colours.of(run.uid) : inUse, run);
  }
  if (node.gpu_used === null) add(left, "unknown", "line");
  else add(left, "used", colouring === "run" ? "muted" : inUse);
  left = idle;
  add(node.gpu_unusable ?? 0, "unusable", "muted");
  add(node.gpu_free ?? 0, "free", "outline");
  return groups;
}

export function gpusInWords({ gpu_capacity, gpu_free, gpu_unusable }: ClusterNode): string {
  if (gpu_capacity === 0) return "no GPUs";
  if (gpu_free === null) return `${gpu_capacity} GPUs, use unknown`;
  return `${gpu_free} of ${gpu_capacity} free${gpu_unusable ? `, ${gpu_unusable} unusable` : ""}`;
}
