// All nodes at once, on a canvas, since 5,000 nodes would be 40,000 elements. The cards say the same in words.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ClusterNode } from "../../api/types";
import { count } from "../../lib/format";
import { useStore } from "../../lib/store";
import { colourOf, theme } from "../../lib/theme";
import { useWidth } from "../../lib/width";
import { nodeLink } from "../../parts/marks";
import { type GpuGroup, gpusInWords, isTroubled } from "./gpu_cells";

/** A node is a strip, which its GPUs share from the left. */
function layoutOf(nodes: number, width: number) {
  const [strip, height, gap] = nodes > 1500 ? [16, 6, 3] : nodes > 300 ? [32, 10, 4] : [64, 16, 6];
  const columns = Math.max(1, Math.floor((width + gap) / (strip + gap)));
  return { strip, height, columns, stepX: strip + gap, stepY: height + gap, rows: Math.ceil(nodes / columns) };
}

interface Props {
  nodes: ClusterNode[];
  groupsOf: (node: ClusterNode) => GpuGroup[];
}

function draw(canvas: HTMLCanvasElement, width: number, { nodes, groupsOf }: Props): void {
  const { strip, height, columns, stepX, stepY, rows } = layoutOf(nodes.length, width);
  canvas.width = width * devicePixelRatio;
  canvas.height = rows * stepY * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const colours = new Map<string, string>();
  const paint = (colour: string, x: number, y: number, w: number, h: number) => {
    if (!colours.has(colour)) colours.set(colour, colourOf(colour));
    pen.fillStyle = colours.get(colour) ?? "";
    pen.fillRect(x, y, w, h);
  };
  nodes.forEach((node, i) => {
    const [left, y] = [(i % columns) * stepX, Math.floor(i / columns) * stepY];
    let x = left;
    for (const { size, fill, colour } of groupsOf(node)) {
      const w = (strip * size) / node.gpu_capacity;
      paint(colour, x, y, w, height);
      if (fill === "free") paint("surface", x + 1, y + 1, Math.max(0, w - 2), height - 2);
      if (fill === "unusable" || fill === "failing") {
        for (let stripe = x + 1; stripe < x + w; stripe += fill === "failing" ? 4 : 2)
          paint("surface", stripe, y, 1, height);
      }
      x += w;
    }
    if (isTroubled(node)) paint("text", left, y + height, strip, 2);
  });
}

export function FleetMap({ nodes, groupsOf }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(box);
  const themeName = useStore(theme);
  const [pointed, setPointed] = useState<ClusterNode>();
  useLayoutEffect(() => {
    if (canvas.current && width > 0) draw(canvas.current, width, { nodes, groupsOf });
  }, [nodes, groupsOf, width, themeName]);
  const nodeAt = ({ offsetX, offsetY }: MouseEvent) => {
    const { columns, stepX, stepY } = layoutOf(nodes.length, width);
    const column = Math.floor(offsetX / stepX);
    return column < columns ? nodes[Math.floor(offsetY / stepY) * columns + column] : undefined;
  };
  const open = (node?: ClusterNode) => node && location.assign(nodeLink(node.name, node.cluster));
  const words = pointed && [gpusInWords(pointed), ...pointed.problems, ...pointed.runs.map((run) => run.name)];
  return (
    <div class="fleet" ref={box}>
      <p class="muted">
        {pointed ? (
          <b>{pointed.name}: </b>
        ) : (
          "Each strip is a node, underlined if it has a problem. Point at one, or click it."
        )}
        {words?.join(" · ")}
      </p>
      <canvas
        ref={canvas}
        role="img"
        aria-label={`The GPUs of ${count(nodes.length, "node")}, which the list below gives in words`}
        onMouseMove={(event) => setPointed(nodeAt(event))}
        onMouseLeave={() => setPointed(undefined)}
        onClick={(event) => open(nodeAt(event))}
      />
    </div>
  );
}
