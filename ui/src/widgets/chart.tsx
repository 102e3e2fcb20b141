// A small chart with two axes, each linear or logarithmic.
import { scaleLinear, scaleLog } from "d3-scale";
import type { Span } from "../shell/span";
import type { Theme } from "../shell/theme";
import { textWidthPx, ticksOf, type AxisSpec, type PixelScale } from "./axes";
import { Canvas, type Point, type Size } from "./canvas";
import type { Tip } from "./tooltip";

export interface ChartAxis extends Span, Pick<AxisSpec, "title" | "label" | "whole" | "ticks"> {
  log?: boolean;
}

export interface Scales {
  x: PixelScale;
  y: PixelScale;
}

interface ChartProps {
  label: string;
  /** By default, that of the parent. */
  heightPx?: number;
  x: ChartAxis;
  y: ChartAxis;
  draw: (context: CanvasRenderingContext2D, scales: Scales, theme: Theme) => void;
  tip?: (point: Point, scales: Scales) => Tip | undefined;
  onPick?: (point: Point, scales: Scales) => void;
}

const [topPx, rightPx] = [8, 8];

function scaleOf({ from, to, log }: ChartAxis, range: number[]): PixelScale {
  return (log ? scaleLog() : scaleLinear())
    .domain([from, to > from ? to : from + 1])
    .range(range)
    .clamp(true);
}

function axesOf(x: ChartAxis, y: ChartAxis, { widthPx, heightPx }: Size): [AxisSpec, AxisSpec] {
  const floorPx = heightPx - (x.title ? 38 : 20);
  const up: AxisSpec = { ...y, side: "left", scale: scaleOf(y, [floorPx, topPx]), atPx: 0 };
  const leftPx = Math.max(24, ...ticksOf(up).map(({ text }) => textWidthPx(text))) + (y.title ? 26 : 8);
  return [
    { ...x, side: "bottom", scale: scaleOf(x, [leftPx, widthPx - rightPx]), atPx: floorPx },
    { ...up, atPx: leftPx, gridPx: widthPx - rightPx - leftPx },
  ];
}

export function Chart({ label, heightPx, x, y, draw, tip, onPick }: ChartProps) {
  const scalesOf = (size: Size): Scales => {
    const [across, up] = axesOf(x, y, size);
    return { x: across.scale, y: up.scale };
  };
  return (
    <Canvas
      label={label}
      heightPx={heightPx}
      axes={(size) => axesOf(x, y, size)}
      draw={(context, size, theme) => draw(context, scalesOf(size), theme)}
      tip={(point, size) => tip?.(point, scalesOf(size))}
      onPick={(point, size) => onPick?.(point, scalesOf(size))}
    />
  );
}

export function drawLine(
  context: CanvasRenderingContext2D,
  { x, y }: Scales,
  points: { x: number; y: number }[],
) {
  Object.assign(context, { lineWidth: 1.5, lineJoin: "round" });
  context.beginPath();
  for (const point of points) context.lineTo(x(point.x), y(point.y));
  context.stroke();
}

/** The row for which `distance` is least. */
export function nearest<Row>(rows: Row[], distance: (row: Row) => number): Row | undefined {
  return rows.reduce((best, row) => (distance(row) < distance(best) ? row : best), rows[0]);
}
