import type { ClusterNode } from "../../api/types";
import { nodeLink, runLink, WarningBadge } from "../../parts/marks";
import { type GpuGroup, gpusInWords } from "./gpu_cells";

// Time-sliced devices can count in hundreds.
const MOST_CELLS = 32;

const painted = (group: GpuGroup) => (group.fill === "used" ? { background: `var(--${group.colour})` } : undefined);

export function Gpus({ node, groups }: { node: ClusterNode; groups: GpuGroup[] }) {
  const hasCells = node.gpu_capacity <= MOST_CELLS;
  return (
    <>
      <div class="gpus" aria-hidden="true" style={{ width: `${Math.min(100, 12.5 * node.gpu_capacity)}%` }}>
        {groups.flatMap((group, i) =>
          Array.from({ length: hasCells ? group.size : 1 }, (_, j) => (
            <i
              key={`${i} ${j}`}
              class={`fill-${group.fill}`}
              style={{ ...painted(group), flexGrow: hasCells ? 1 : group.size }}
              title={group.tenant?.run_id ?? group.fill}
            />
          )),
        )}
      </div>
      <ul class="tenants quiet-links">
        {groups.map(
          (group) =>
            group.tenant && (
              <li key={group.tenant.uid}>
                <i class={`swatch fill-${group.fill}`} style={painted(group)} />
                <a href={runLink({ ...group.tenant, cluster: node.cluster })}>{group.tenant.name}</a>
                {group.fill === "failing" && <small>failed</small>}
                <small class="end">{group.tenant.gpus}</small>
              </li>
            ),
        )}
      </ul>
    </>
  );
}

export function NodeBadges({ node }: { node: ClusterNode }) {
  return (
    <>
      {node.stale && <WarningBadge text="Out of date" />}
      {node.problems.map((problem) => (
        <WarningBadge key={problem} text={problem} />
      ))}
      {!node.schedulable && <span class="badge">Cordoned</span>}
    </>
  );
}

export function NodeCard({ node, groups }: { node: ClusterNode; groups: GpuGroup[] }) {
  return (
    <li class="card node">
      <div class="row">
        <a href={nodeLink(node.name, node.cluster)}>{node.name}</a>
        <small class="end">{gpusInWords(node)}</small>
      </div>
      <small>{[node.cluster, node.accelerator].filter(Boolean).join(" · ")}</small>
      {node.gpu_capacity > 0 && <Gpus node={node} groups={groups} />}
      <div class="row badges">
        <NodeBadges node={node} />
        {node.schedulable && node.taints.length > 0 && (
          <span class="badge" title={node.taints.join(", ")}>
            Tainted
          </span>
        )}
      </div>
    </li>
  );
}
