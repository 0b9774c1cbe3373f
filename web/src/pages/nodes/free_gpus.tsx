import type { ClusterNode } from "../../api/types";
import { count, number, sum } from "../../lib/format";
import { Card } from "../../parts/layout";

const SIZES_SHOWN = 8;

function Pool({ name, nodes }: { name: string; nodes: ClusterNode[] }) {
  const nodesByFree = new Map<number, number>();
  for (const { gpu_free } of nodes) if (gpu_free) nodesByFree.set(gpu_free, (nodesByFree.get(gpu_free) ?? 0) + 1);
  const sizes = [...nodesByFree].sort(([a], [b]) => b - a);
  const free = sum(sizes.map(([size, times]) => size * times));
  const largest = sizes[0]?.[0] ?? 0;
  const scattered = sum(nodes.map((node) => (node.gpu_free === node.gpu_capacity ? 0 : (node.gpu_free ?? 0))));
  const isFragmented = scattered === free && free > largest;
  return (
    <li class="pool">
      <div>
        <strong>{name}</strong>
        <p>
          <b>{number(free)} free</b> of {number(sum(nodes.map((node) => node.gpu_capacity)))}
          {isFragmented && (
            <>
              , but <b>no more than {largest} on one node</b>
            </>
          )}
          {!isFragmented && scattered > 0 && `, ${number(scattered)} of them on partly used nodes`}
        </p>
      </div>
      <ul class="gaps">
        {sizes.slice(0, SIZES_SHOWN).map(([size, times]) => (
          <li key={size}>
            <span aria-hidden="true">
              {Array.from({ length: Math.min(size, 8) }, (_, i) => (
                <i key={i} class="swatch fill-free" />
              ))}
            </span>
            <small>
              {count(times, "node")} with {size} free
            </small>
          </li>
        ))}
      </ul>
    </li>
  );
}

/** A pod needs all its GPUs on one node, so how the free ones are spread matters more than their sum. */
export function FreeGpus({ nodes }: { nodes: ClusterNode[] }) {
  const pools = new Map<string, ClusterNode[]>();
  for (const node of nodes.filter(({ gpu_capacity, gpu_free }) => gpu_capacity > 0 && gpu_free !== null)) {
    const name = `${node.accelerator ?? "GPUs"}${node.cluster ? ` in ${node.cluster}` : ""}`;
    if (!pools.get(name)?.push(node)) pools.set(name, [node]);
  }
  if (pools.size === 0) return null;
  return (
    <Card title="Where the free GPUs are">
      <ul class="divided">
        {[...pools].map(([name, members]) => (
          <Pool key={name} name={name} nodes={members} />
        ))}
      </ul>
    </Card>
  );
}
