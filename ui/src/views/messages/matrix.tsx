// Who sends to whom: a row for each sender and a column for each receiver.
import { scaleLinear } from "d3-scale";
import type { Routes } from "../../shell/api";
import { Loaded, useData } from "../../shell/data";
import { formatBytes, formatCount, formatSeconds } from "../../shell/format";
import { select } from "../../shell/navigation";
import { formatRanks, selectionQuery } from "../../shell/selection";
import { heatColour, inkOn, type Theme } from "../../shell/theme";
import type { ViewProps } from "../../shell/view";
import { canvasFont, type AxisSpec } from "../../widgets/axes";
import { Canvas, type Point, type Size } from "../../widgets/canvas";
import { HeatLegend } from "../../widgets/legend";
import type { Tip } from "../../widgets/tooltip";
import { describeRanks } from "../common/links";
import { Card, Choice, chosen, largest } from "../common/parts";

const measures = [
  { id: "bytes", title: "Bytes", format: formatBytes, none: "No bytes were sent from rank to rank here." },
  {
    id: "count",
    title: "Messages",
    format: formatCount,
    none: "No message or one-sided transfer was sent here.",
  },
  {
    id: "wait_s",
    title: "Waiting",
    format: formatSeconds,
    none: "No rank waited for the other end of a message or transfer here.",
  },
] as const;

type Measure = (typeof measures)[number];
type Grid = Routes["matrix"] & { ranks: number };

const [leftPx, topPx, largestSidePx] = [64, 40, 448];

function cellPxOf(grid: Grid, { widthPx }: Size): number {
  return Math.min(largestSidePx, widthPx - leftPx) / grid.size;
}

function ranksOf({ block, ranks }: Grid, index: number): number[] {
  return Array.from(
    { length: Math.min(block, ranks - index * block) },
    (_, offset) => index * block + offset,
  );
}

function cellAt(grid: Grid, { xPx, yPx }: Point, size: Size) {
  const [row, column] = [yPx - topPx, xPx - leftPx].map((px) => Math.floor(px / cellPxOf(grid, size)));
  if (Math.min(row, column) < 0 || Math.max(row, column) >= grid.size) return undefined;
  return { index: row * grid.size + column, from: ranksOf(grid, row), to: ranksOf(grid, column) };
}

function axesOf(grid: Grid, size: Size): AxisSpec[] {
  const cellPx = cellPxOf(grid, size);
  const step = 2 ** Math.max(0, Math.ceil(Math.log2((grid.ranks > 100 ? 44 : 22) / cellPx)));
  const ticks = Array.from({ length: Math.ceil(grid.size / step) }, (_, index) => index * step);
  const along = (startPx: number) => ({
    scale: scaleLinear([-0.5, grid.size - 0.5], [startPx, startPx + cellPx * grid.size]),
    label: (index: number) => String(index * grid.block),
    ticks,
  });
  return [
    { side: "top", atPx: topPx - 1, title: "Receiver", ...along(leftPx) },
    { side: "left", atPx: leftPx - 1, title: "Sender", ...along(topPx) },
  ];
}

function draw(grid: Grid, measure: Measure, context: CanvasRenderingContext2D, size: Size, theme: Theme) {
  const cellPx = cellPxOf(grid, size);
  const most = largest(grid[measure.id]);
  const edgePx = (index: number) => Math.round(index * cellPx);
  const sidePx = (index: number) => edgePx(index + 1) - edgePx(index) - (cellPx >= 10 ? 1 : 0);
  context.textAlign = "center";
  context.font = canvasFont.replace("12px", "11px");
  grid[measure.id].forEach((value, index) => {
    const [row, column] = [Math.floor(index / grid.size), index % grid.size];
    const [xPx, yPx] = [leftPx + edgePx(column), topPx + edgePx(row)];
    const fill = value > 0 ? heatColour(theme, value / most) : theme.panel;
    context.fillStyle = fill;
    context.fillRect(xPx, yPx, sidePx(column), sidePx(row));
    if (value === 0 || cellPx < 52) return;
    context.fillStyle = inkOn(fill);
    context.fillText(measure.format(value), xPx + cellPx / 2, yPx + cellPx / 2, cellPx - 8);
  });
}

function tip(grid: Grid, point: Point, size: Size): Tip | undefined {
  const cell = cellAt(grid, point, size);
  return (
    cell && {
      title: `${describeRanks(cell.from)} → ${describeRanks(cell.to).toLowerCase()}`,
      facts: measures.map(({ id, title, format }) => [title, format(grid[id][cell.index])]),
    }
  );
}

function pick(grid: Grid, point: Point, size: Size): void {
  const cell = cellAt(grid, point, size);
  if (cell) select({ ranks: formatRanks([...cell.from, ...cell.to]) });
}

export function Matrix({ trace, selection }: ViewProps) {
  const data = useData("matrix", { ...selectionQuery(selection), ...selection.filter, cells: 128 });
  const measure = chosen([...measures], selection.params.measure);
  const block = data.value?.block ?? 1;
  return (
    <Card
      title="Communication matrix"
      aside={<Choice name="measure" options={[...measures]} current={measure.id} />}
    >
      <Loaded data={data} empty={(matrix) => largest(matrix[measure.id]) === 0 && measure.none}>
        {(matrix) => {
          const grid = { ...matrix, ranks: trace.ranks.length };
          return (
            <>
              <Canvas
                label="Communication matrix"
                heightPx={topPx + largestSidePx + 10}
                draw={(...rest) => draw(grid, measure, ...rest)}
                axes={(size) => axesOf(grid, size)}
                tip={(...rest) => tip(grid, ...rest)}
                onPick={(...rest) => pick(grid, ...rest)}
              />
              <HeatLegend label={measure.title} low="0" high={measure.format(largest(grid[measure.id]))} />
              <span class="muted">
                {block > 1 && `A cell sums ${block} × ${block} ranks. `}Click a cell to select its ranks.
              </span>
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
