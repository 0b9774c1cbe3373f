import { useCallback, useMemo } from "preact/hooks";
import { useAnswer } from "../../api/answer";
import type { ClusterNode } from "../../api/types";
import { count, number } from "../../lib/format";
import { useRoute } from "../../lib/route";
import { pageOf, Pager, Picker, Tabs, TextFilter } from "../../parts/controls";
import { Card, PageHead } from "../../parts/layout";
import { Legend } from "../../parts/marks";
import { Answered, Empty } from "../../parts/states";
import { FleetMap } from "./fleet_map";
import { FreeGpus } from "./free_gpus";
import { asKnownNow, groupsOf, isTroubled, RunColours } from "./gpu_cells";
import { NodeCard } from "./node_card";

const PAGE_SIZE = 48;

const SHOWN: [string, string][] = [
  ["", "All"],
  ["free", "With free GPUs"],
  ["problems", "With problems"],
];
const COLOURINGS: [string, string][] = [
  ["run", "Colour by run"],
  ["health", "Colour by health"],
];
const ORDERS: [string, string][] = [
  ["", "Problems first"],
  ["free", "Most free first"],
  ["name", "By name"],
];

/** Eight colours cannot tell the runs of a large cluster apart, and only hide its free GPUs. */
const usualColouring = (all: ClusterNode[]) => (all.length > PAGE_SIZE ? "health" : "run");

const names = new Intl.Collator("en", { numeric: true });

function chosen(all: ClusterNode[], search = "", show = "", sort = ""): ClusterNode[] {
  const needle = search.trim().toLowerCase();
  const matches = (node: ClusterNode) =>
    [node.name, node.accelerator, ...node.runs.map((run) => run.run_id)].some((text) =>
      text?.toLowerCase().includes(needle),
    );
  const isShown = (node: ClusterNode) => (show === "free" ? !!node.gpu_free : show !== "problems" || isTroubled(node));
  const weight = (node: ClusterNode) => {
    if (sort === "free") return node.gpu_free ?? 0;
    return sort === "name" ? 0 : 2 * Number(isTroubled(node)) + Number(node.gpu_capacity > 0);
  };
  return all
    .filter((node) => isShown(node) && matches(node))
    .sort((a, b) => weight(b) - weight(a) || names.compare(a.name, b.name));
}

function NodeList({ all }: { all: ClusterNode[] }) {
  const { query } = useRoute();
  const { search, show, sort } = query;
  const nodes = useMemo(() => chosen(all, search, show, sort), [all, search, show, sort]);
  const withGpus = useMemo(() => nodes.filter((node) => node.gpu_capacity > 0), [nodes]);
  const colours = useMemo(() => new RunColours(), []);
  const colouring = (query.colour ?? usualColouring(all)) === "health" ? "health" : "run";
  const groupsOfNode = useCallback((node: ClusterNode) => groupsOf(node, colouring, colours), [colouring, colours]);
  const first = (pageOf(query) - 1) * PAGE_SIZE;
  if (nodes.length === 0)
    return <Empty title={all.length > 0 ? "No node matches" : "There are no nodes"} icon="search" />;
  return (
    <>
      {withGpus.length > 0 && (
        <div class="legend">
          <Legend items={{ used: "in use", failing: "held by a failed run", unusable: "unusable", free: "free" }} />
          {colouring === "health" && (
            <small class="legend">
              <span>
                <i class="swatch" style={{ background: "var(--warn)" }} /> in use on a node with a problem
              </span>
            </small>
          )}
        </div>
      )}
      {withGpus.length > PAGE_SIZE && (
        <Card title={`${count(withGpus.length, "node")} with GPUs`}>
          <FleetMap nodes={withGpus} groupsOf={groupsOfNode} />
        </Card>
      )}
      <div>
        <ul class="nodes">
          {nodes.slice(first, first + PAGE_SIZE).map((node) => (
            <NodeCard
              key={JSON.stringify([node.cluster, node.system, node.name])}
              node={node}
              groups={groupsOfNode(node)}
            />
          ))}
        </ul>
        <Pager total={nodes.length} size={PAGE_SIZE} />
      </div>
    </>
  );
}

export function NodesPage() {
  // Only a search needs the runs that hold no GPU.
  const { search, cluster } = useRoute().query;
  const answer = useAnswer("nodes", { cluster, limit: 0, gpu_runs: !search }, { paceMs: 2000 });
  const all = useMemo(() => answer.reply?.nodes.map(asKnownNow) ?? [], [answer.reply]);
  const words = answer.reply && `${count(all.length, "node")}, ${number(all.filter(isTroubled).length)} with problems`;
  return (
    <>
      <PageHead title="Nodes" aside={<span class="muted">{words}</span>} />
      <Answered answer={answer}>
        {() => (
          <>
            <FreeGpus nodes={all} />
            <div class="toolbar">
              <TextFilter name="search" label="Search nodes, GPU models and runs" isSearch />
              <Tabs name="show" label="Show" options={SHOWN} />
              <Picker name="colour" label="Colour" options={COLOURINGS} fallback={usualColouring(all)} />
              <Picker name="sort" label="Order" options={ORDERS} />
            </div>
            <NodeList all={all} />
          </>
        )}
      </Answered>
    </>
  );
}
