// The call tree, with callers above what they call and widths in proportion to time.
import { useMemo } from "preact/hooks";
import type { TraceInfo } from "../../shell/api";
import { Notice } from "../../shell/data";
import { formatCount, formatSeconds, formatShare, tailOf } from "../../shell/format";
import { showLongest } from "../../shell/go_to";
import { setParams } from "../../shell/navigation";
import { categories, categoryLabel, inkOn, type Category, type Theme } from "../../shell/theme";
import type { ViewProps } from "../../shell/view";
import { Canvas, fillFitted, type Point, type Size } from "../../widgets/canvas";
import { Legend } from "../../widgets/legend";
import type { Tip } from "../../widgets/tooltip";
import { baseName, SiteLink } from "../common/links";
import { Card, largest } from "../common/parts";
import { framesAround, layOut, type Frame, type TreeNode } from "./frames";

const rowPx = 22;
/** A deep recursion must not ask for a canvas larger than browsers allow. */
const mostRows = 300;

/** Calls of a thread runtime or a device's have the colours that they have in the timeline. */
function categoriesOf({ sites }: TraceInfo): (frame: Frame) => Category {
  const byName = new Map(sites.map((site) => [site.function, categories[site.category]]));
  return ({ mpi, calls, name }) => (mpi ? "point_to_point" : (calls && byName.get(name)) || "compute");
}

function legendItems(trace: TraceInfo, { frames, categoryOf }: Graph) {
  const labels: Partial<Record<Category, string>> = {
    compute: "Program",
    waiting: "Synchronising",
    point_to_point: trace.has_streams ? "Communication" : "MPI",
  };
  const shown = new Set(frames.map(categoryOf));
  return categories
    .filter((category) => shown.has(category))
    .map((category) => ({
      label: labels[category] ?? categoryLabel(trace, category),
      colour: `var(--${category})`,
    }));
}

interface Graph {
  categoryOf: (frame: Frame) => Category;
  frames: Frame[];
  /** The part of the whole width that is shown. */
  focus: { offset_s: number; total_s: number };
}

function edgesPx({ focus }: Graph, frame: Frame, { widthPx }: Size): number[] {
  return [frame.offset_s, frame.offset_s + frame.total_s].map(
    (edge_s) => widthPx * Math.min(1, Math.max(0, (edge_s - focus.offset_s) / focus.total_s)),
  );
}

function frameAt(graph: Graph, { xPx, yPx }: Point, size: Size): Frame | undefined {
  return graph.frames.find((frame) => {
    if (frame.depth !== Math.floor(yPx / rowPx)) return false;
    const [leftPx, rightPx] = edgesPx(graph, frame, size);
    return leftPx <= xPx && xPx < rightPx;
  });
}

function draw(graph: Graph, context: CanvasRenderingContext2D, size: Size, theme: Theme): void {
  for (const frame of graph.frames) {
    const [leftPx, rightPx] = edgesPx(graph, frame, size);
    const widthPx = rightPx - leftPx;
    const fill = theme[graph.categoryOf(frame)];
    context.fillStyle = fill;
    context.fillRect(leftPx, frame.depth * rowPx, widthPx > 2 ? widthPx - 1 : widthPx, rowPx - 1);
    context.fillStyle = inkOn(fill);
    const label = widthPx > 160 ? `${frame.name} · ${formatSeconds(frame.total_s)}` : tailOf(frame.name, 1);
    fillFitted(context, label, leftPx + 5, (frame.depth + 0.5) * rowPx, widthPx - 10);
  }
}

function describe(frame: Frame, all_s: number): Tip {
  return {
    title: frame.name,
    facts: [
      ["Total", `${formatSeconds(frame.total_s)} (${formatShare(frame.total_s / all_s)})`],
      ["Self", formatSeconds(frame.self_s)],
      ["Calls", frame.calls === null ? "not counted" : formatCount(frame.calls)],
      ["Site", baseName(frame.site ?? "unknown")],
    ],
  };
}

function longestOf({ name, site, calls }: Frame) {
  return calls ? { of: "calls", callee: name, site: site ?? "" } : { of: "stacks", sampled: name };
}

export function FlameGraph({ trace, selection, tree }: ViewProps & { tree: TreeNode[] }) {
  const all = useMemo(() => layOut(tree), [tree]);
  const all_s = all.reduce((sum_s, frame) => sum_s + (frame.parent === null ? frame.total_s : 0), 0);
  const focus = all.find((frame) => frame.key === selection.params.zoom && frame.total_s > 0);
  const graph = {
    categoryOf: useMemo(() => categoriesOf(trace), [trace]),
    frames: focus ? framesAround(all, focus) : all,
    focus: focus ?? { offset_s: 0, total_s: all_s },
  };
  const rows = Math.min(mostRows, 1 + largest(graph.frames.map((frame) => frame.depth)));
  const aside = (
    <>
      {focus?.site && <SiteLink trace={trace} site={focus.site} />}
      {focus && (
        <button onClick={() => showLongest(trace, selection, longestOf(focus))}>Longest instance</button>
      )}
      {focus && <button onClick={() => setParams({ zoom: "" })}>Zoom out</button>}
      <Legend items={legendItems(trace, graph)} />
    </>
  );
  return (
    <Card
      title="Flame graph"
      note={`${formatSeconds(graph.focus.total_s)}, summed over ranks; click to zoom`}
      aside={aside}
    >
      {all_s === 0 ? (
        <Notice>No time was recorded here.</Notice>
      ) : (
        <Canvas
          label="Flame graph"
          heightPx={rows * rowPx}
          draw={(...rest) => draw(graph, ...rest)}
          tip={(...rest) => {
            const frame = frameAt(graph, ...rest);
            return frame && describe(frame, all_s);
          }}
          onPick={(...rest) => setParams({ zoom: frameAt(graph, ...rest)?.key ?? "" })}
        />
      )}
    </Card>
  );
}
