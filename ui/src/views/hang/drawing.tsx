// Draws a wait-for graph, with its nodes on an ellipse.
import { formatName, formatSeconds } from "../../shell/format";
import { select } from "../../shell/navigation";
import { formatRanks } from "../../shell/selection";
import { withTooltip, type Tip } from "../../widgets/tooltip";
import { baseName, describeRanks } from "../common/links";
import type { Place, WaitGraph } from "./wait_graph";
import "./hang.css";

type Vector = [x: number, y: number];

const [nodeWidth, nodeHeight, padding] = [176, 58, 40];

function clipped(text: string): string {
  return text.length > 24 ? `${text.slice(0, 23)}…` : text;
}

/** Where the line from a node's centre towards `target` leaves its box. */
function border([x, y]: Vector, [targetX, targetY]: Vector): Vector {
  const [dx, dy] = [targetX - x, targetY - y];
  const part = Math.min((nodeWidth / 2 + 4) / Math.abs(dx), (nodeHeight / 2 + 4) / Math.abs(dy));
  return [x + dx * part, y + dy * part];
}

/** Arrows bend to one side, so that those of two nodes that wait for each other stay apart. */
function arrowPath(from: Vector, to: Vector): string {
  if (from === to) {
    const side = from[1] > 1 ? 1 : -1;
    return `M${from[0] - 20} ${from[1] + side * (nodeHeight / 2 + 2)}c-10 ${side * 42} 50 ${side * 42} 40 0`;
  }
  const bend: Vector = [
    (from[0] + to[0]) / 2 - (to[1] - from[1]) * 0.12,
    (from[1] + to[1]) / 2 + (to[0] - from[0]) * 0.12,
  ];
  return `M${border(from, bend)}Q${bend} ${border(to, bend)}`;
}

function describe(node: Place): Tip {
  return {
    title: describeRanks(node.ranks, 12),
    facts: [
      ["State", node.state],
      ["Last call", node.function ?? "–"],
      ["Site", node.site ?? "–"],
      ["For", formatSeconds(node.longest_s)],
      ["Waiting for", node.waits_for.length > 0 ? describeRanks(node.waits_for, 12) : "–"],
    ],
  };
}

function Node({ node, centre: [x, y] }: { node: WaitGraph["nodes"][number]; centre: Vector }) {
  const inMpi = node.state === "blocked" || node.state === "polling";
  return (
    <g
      class={`node ${node.inCycle ? "cycle" : inMpi ? "held" : "free"}`}
      transform={`translate(${x} ${y})`}
      onClick={() => select({ ranks: formatRanks(node.ranks) })}
      {...withTooltip(describe(node))}
    >
      <rect x={-nodeWidth / 2} y={-nodeHeight / 2} width={nodeWidth} height={nodeHeight} rx="8" />
      <text y="-11" font-weight="600">
        {clipped(describeRanks(node.ranks, 3))}
      </text>
      <text y="5">{clipped((inMpi && node.function) || formatName(node.state))}</text>
      <text y="21" class="place">
        {node.site && clipped((inMpi ? "" : "after ") + baseName(node.site))}
      </text>
    </g>
  );
}

export function Drawing({ graph: { nodes, edges } }: { graph: WaitGraph }) {
  const count = nodes.length;
  const [radiusX, radiusY] = [count > 1 ? 140 + 30 * count : 0, count > 2 ? 20 + 18 * count : 0];
  const centres = nodes.map((_, index): Vector => {
    const angle = (2 * Math.PI * index) / count;
    return [-radiusX * Math.cos(angle), -radiusY * Math.sin(angle)];
  });
  const [width, height] = [2 * (radiusX + padding) + nodeWidth, 2 * (radiusY + padding) + nodeHeight];
  return (
    <svg
      class="wait-graph"
      aria-label="Wait-for graph"
      width={width}
      viewBox={`${-width / 2} ${-height / 2} ${width} ${height}`}
    >
      {["cycle", "held"].map((kind) => (
        <marker
          id={`head-${kind}`}
          class={kind}
          markerUnits="userSpaceOnUse"
          markerWidth="12"
          markerHeight="10"
          refX="10"
          refY="5"
          orient="auto"
        >
          <path d="M0 0L12 5L0 10z" />
        </marker>
      ))}
      {edges.map(({ from, to, inCycle }) => {
        const kind = inCycle ? "cycle" : "held";
        return (
          <path
            class={`edge ${kind}`}
            d={arrowPath(centres[from], centres[to])}
            marker-end={`url(#head-${kind})`}
          />
        );
      })}
      {nodes.map((node, index) => (
        <Node node={node} centre={centres[index]} />
      ))}
    </svg>
  );
}
