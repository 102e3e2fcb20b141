// The two axes of a small chart, each linear or logarithmic.
import { formatMoment } from "../../shell/format";
import { ticks, type Span } from "../../shell/span";
import type { Theme } from "../../shell/theme";
import type { Size } from "../../widgets/canvas";

export interface Axis extends Span {
  title: string;
  log?: boolean;
  leastStep?: number;
  label: (value: number, step: number) => string;
}

const [leftPx, rightPx, topPx, bottomPx] = [58, 22, 10, 36];

export function timeAxis(from: number, to: number): Axis {
  return { title: "Time", from, to: Math.max(to, from + 1e-9), label: formatMoment };
}

function shareAlong({ from, to, log }: Axis, value: number): number {
  return (
    (log ? Math.log(Math.max(from, value) / from) / Math.log(to / from) : (value - from) / (to - from)) || 0
  );
}

function marks(axis: Axis, most: number): { step: number; values: number[] } {
  if (!axis.log || axis.to < 10 * axis.from) return ticks(axis, most, axis.leastStep);
  const decades = { from: Math.log10(axis.from), to: Math.log10(axis.to) };
  const powers = ticks(decades, most, 1).values.map((power) => 10 ** power);
  if (3 * (decades.to - decades.from) > most) return { step: 0, values: powers };
  const values = [powers[0] / 10, ...powers].flatMap((power) => [power, 2 * power, 5 * power]);
  return { step: 0, values: values.filter((value) => value >= axis.from && value <= axis.to) };
}

export function xOf(axis: Axis, { widthPx }: Size, value: number): number {
  return leftPx + shareAlong(axis, value) * (widthPx - leftPx - rightPx);
}

export function yOf(axis: Axis, { heightPx }: Size, value: number): number {
  return heightPx - bottomPx - shareAlong(axis, value) * (heightPx - topPx - bottomPx);
}

export function drawAxes(context: CanvasRenderingContext2D, size: Size, theme: Theme, x: Axis, y: Axis) {
  const [floorPx, widthPx] = [size.heightPx - bottomPx, size.widthPx - leftPx - rightPx];
  const [across, up] = [marks(x, widthPx / 64), marks(y, (floorPx - topPx) / 24)];
  context.save();
  context.fillStyle = theme.border;
  for (const value of up.values) context.fillRect(leftPx, Math.round(yOf(y, size, value)), widthPx, 1);
  context.fillStyle = theme.muted;
  context.textAlign = "right";
  for (const value of up.values) context.fillText(y.label(value, up.step), leftPx - 6, yOf(y, size, value));
  context.textAlign = "center";
  for (const value of across.values) {
    context.fillRect(Math.round(xOf(x, size, value)), floorPx, 1, 4);
    context.fillText(x.label(value, across.step), xOf(x, size, value), floorPx + 12);
  }
  context.fillText(x.title, leftPx + widthPx / 2, floorPx + 28);
  context.rotate(-Math.PI / 2);
  context.fillText(y.title, -(floorPx + topPx) / 2, 7);
  context.restore();
}

/** The row for which `distance` is least. */
export function nearest<Row>(rows: Row[], distance: (row: Row) => number): Row | undefined {
  return rows.reduce((best, row) => (distance(row) < distance(best) ? row : best), rows[0]);
}
