// The transitions between the largest states, as a graph and as a matrix.
import { formatCount, formatShare } from "../../shell/format";
import { heatColour, inkOn, useTheme } from "../../shell/theme";
import { HeatLegend } from "../../widgets/legend";
import { withTooltip } from "../../widgets/tooltip";
import { Card } from "../common/parts";
import { stateTip, Swatch } from "./picking";
import { groupBy, type Scene, type StateRow, type Transition } from "./tables";

const mostStates = 12;
const [width, height, ringX, ringY] = [600, 340, 150, 125];

interface Node {
  row: StateRow;
  x: number;
  y: number;
  radius: number;
}

const formatChance = (chance: number) => (chance < 0.001 ? "<0.1%" : formatShare(chance));

function transitionTip({ from, to, probability, count }: Transition) {
  return withTooltip({
    title: `${from} → ${to}`,
    facts: [
      ["Probability", formatChance(probability)],
      ["Count", formatCount(count)],
    ],
  });
}

/** Each state is followed by its likeliest successor, so that a cycle runs round the ring. */
function inCycleOrder(states: StateRow[], transitions: Transition[]): StateRow[] {
  const leaving = groupBy(
    [...transitions].sort((a, b) => b.count - a.count),
    (edge) => edge.from,
  );
  const left = new Map(states.map((row) => [row.state, row]));
  const ring: StateRow[] = [];
  while (left.size > 0) {
    const next = leaving.get(ring.at(-1)?.state ?? "")?.find((edge) => left.has(edge.to))?.to;
    ring.push(left.get(next ?? [...left.keys()][0])!);
    left.delete(ring.at(-1)!.state);
  }
  return ring;
}

/** Bends to one side, so that the way back does not hide it. */
function curve(from: Node, to: Node): { path: string; x: number; y: number } {
  const sway = Math.max(0.14, 40 / Math.hypot(to.x - from.x, to.y - from.y));
  const bend = {
    x: (from.x + to.x) / 2 + (to.y - from.y) * sway,
    y: (from.y + to.y) / 2 - (to.x - from.x) * sway,
  };
  const [start, end] = [from, to].map((node) => {
    const part = (node.radius + (node === to ? 10 : 2)) / Math.hypot(bend.x - node.x, bend.y - node.y);
    return { x: node.x + (bend.x - node.x) * part, y: node.y + (bend.y - node.y) * part };
  });
  const along = (axis: "x" | "y") => 0.36 * start[axis] + 0.48 * bend[axis] + 0.16 * end[axis];
  return {
    path: `M${start.x},${start.y} Q${bend.x},${bend.y} ${end.x},${end.y}`,
    x: along("x"),
    y: along("y"),
  };
}

/** A composite state may follow itself. The loop lies inside the ring, clear of the names. */
function loop({ x, y, radius }: Node): ReturnType<typeof curve> {
  const inward = Math.atan2(-y, -x);
  const at = (turn: number, beyond: number) => [
    x + (radius + beyond) * Math.cos(inward + turn),
    y + (radius + beyond) * Math.sin(inward + turn),
  ];
  const [labelX, labelY] = at(0, 44);
  return { path: `M${at(-0.4, 2)} C${at(-0.5, 62)} ${at(0.5, 62)} ${at(0.4, 10)}`, x: labelX, y: labelY };
}

function Edge({ edge, from, to, labelled }: { edge: Transition; from: Node; to: Node; labelled: boolean }) {
  const { path, x, y } = from === to ? loop(from) : curve(from, to);
  return (
    <g class="edge" {...transitionTip(edge)}>
      <path
        d={path}
        stroke-width={1 + 2.5 * edge.probability}
        opacity={0.3 + 0.7 * Math.sqrt(edge.probability)}
        marker-end="url(#state-arrow)"
      />
      {labelled && (
        <text x={x} y={y} text-anchor="middle">
          {formatChance(edge.probability)}
        </text>
      )}
    </g>
  );
}

function Graph({ scene, states, edges }: { scene: Scene; states: StateRow[]; edges: Transition[] }) {
  const nodes = states.map((row, index) => {
    const angle = Math.PI * (1 + (2 * index) / states.length);
    return {
      row,
      x: ringX * Math.cos(angle),
      y: ringY * Math.sin(angle),
      radius: 7 + 20 * Math.sqrt(row.share),
    };
  });
  const nodeOf = (state: string) => nodes.find((node) => node.row.state === state)!;
  return (
    <svg
      class="state-graph"
      role="img"
      aria-label="Transition graph"
      viewBox={`${-width / 2} ${-height / 2} ${width} ${height}`}
    >
      <marker
        id="state-arrow"
        markerUnits="userSpaceOnUse"
        markerWidth={10}
        markerHeight={10}
        refX={1}
        refY={5}
        orient="auto"
      >
        <path d="M0,0 L10,5 L0,10 z" />
      </marker>
      {edges.map((edge) => (
        <Edge
          edge={edge}
          from={nodeOf(edge.from)}
          to={nodeOf(edge.to)}
          labelled={edges.length <= 12 || edge.probability >= 0.3}
        />
      ))}
      {nodes.map(({ row, x, y, radius }) => {
        const side = Math.abs(x) < 1 ? 0 : Math.sign(x);
        const room = side === 0 ? 40 : Math.floor((width / 2 - Math.abs(x) - radius - 5) / 7);
        return (
          <g
            class={scene.picked.states.includes(row.state) ? "node picked" : "node"}
            onClick={() => scene.toggle("states", row.state)}
            {...stateTip(scene, row)}
          >
            <circle cx={x} cy={y} r={radius} fill={scene.colour(row.state)} />
            <text
              x={x + side * (radius + 5)}
              y={side === 0 ? y + Math.sign(y) * (radius + 10) : y}
              text-anchor={["end", "middle", "start"][side + 1]}
            >
              {row.state.length > room ? `${row.state.slice(0, room - 1)}…` : row.state}
            </text>
          </g>
        );
      })}
    </svg>
  );
}

function Matrix({ scene, states, edges }: { scene: Scene; states: StateRow[]; edges: Transition[] }) {
  const theme = useTheme();
  const cell = (from: string, to: string) => {
    const edge = edges.find((edge) => edge.from === from && edge.to === to);
    if (!edge) return <td />;
    const background = heatColour(theme, edge.probability);
    return (
      <td style={{ background, color: inkOn(background) }} {...transitionTip(edge)}>
        {formatChance(edge.probability)}
      </td>
    );
  };
  return (
    <table class="state-matrix">
      <thead>
        <tr>
          <th class="muted">From ↓ to →</th>
          {states.map(({ state }) => (
            <th scope="col">
              <Swatch scene={scene} state={state} />
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {states.map((from) => (
          <tr>
            <th scope="row">
              <Swatch scene={scene} state={from.state} />
            </th>
            {states.map((to) => cell(from.state, to.state))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Transitions({ scene }: { scene: Scene }) {
  const largest = scene.states.slice(0, mostStates);
  const names = new Set(largest.map((row) => row.state));
  const edges = scene.tables.transitions.filter(({ from, to }) => names.has(from) && names.has(to));
  const shown = { scene, edges, states: inCycleOrder(largest, edges) };
  const part =
    scene.states.length > mostStates
      ? `The ${mostStates} largest of ${formatCount(scene.states.length)} states`
      : "";
  return (
    <div class="side-by-side">
      <Card title="Transition graph" note={part || "Circles grow with share, and arrows with probability"}>
        <Graph {...shown} />
      </Card>
      <Card
        title="Transition matrix"

        aside={<HeatLegend label="Probability" low="0%" high="100%" />}
      >
        <Matrix {...shown} />
      </Card>
    </div>
  );
}
