// What pictures with rows along an axis share: a gutter for labels, the scale, the axis and arrows.
import { scaleLinear } from "d3-scale";
import type { Span } from "../shell/span";
import type { Theme } from "../shell/theme";
import type { AxisSpec, PixelScale } from "./axes";
import type { Point } from "./canvas";

export const gutterPx = 112;
export const axisHeightPx = 24;

/** Maps between an axis's unit and pixels from the canvas's left edge. */
export interface Scale {
  span: Span;
  /** Of the plot, without the gutter. */
  widthPx: number;
  toPx: PixelScale;
  fromPx(xPx: number): number;
}

export function makeScale(span: Span, canvasWidthPx: number): Scale {
  const widthPx = Math.max(1, canvasWidthPx - gutterPx);
  const toPx = scaleLinear([span.from, span.to], [gutterPx, gutterPx + widthPx]);
  return { span, widthPx, toPx, fromPx: toPx.invert };
}

export interface Painter {
  context: CanvasRenderingContext2D;
  scale: Scale;
  theme: Theme;
}

export interface Band {
  topPx: number;
  heightPx: number;
}

export const middlePx = (band: Band) => band.topPx + band.heightPx / 2;
export const bandHolds = (band: Band, yPx: number) => yPx >= band.topPx && yPx < band.topPx + band.heightPx;

/** The left edge and width of an interval, cut near the plot's edges and at least `leastPx` wide. */
export function extentPx(scale: Scale, from: number, to: number, leastPx = 1): [number, number] {
  const leftPx = Math.max(gutterPx - 4, scale.toPx(from));
  return [leftPx, Math.max(leastPx, Math.min(gutterPx + scale.widthPx + 4, scale.toPx(to)) - leftPx)];
}

/** Runs `draw` so that it touches only the part of the plot that shows `span`. */
export function clipped({ context, scale }: Painter, span: Span, draw: () => void): void {
  const [leftPx, widthPx] = extentPx(scale, Math.max(span.from, scale.span.from), span.to, 0);
  context.save();
  context.beginPath();
  context.rect(leftPx, 0, widthPx, 1e5);
  context.clip();
  draw();
  context.restore();
}

/** The axis above the rows, with its title in the gutter. */
export function topAxis(scale: Scale, title: string, label: AxisSpec["label"], whole = false): AxisSpec {
  return { side: "top", scale: scale.toPx, atPx: axisHeightPx - 1, title, titleAtPx: 0, label, whole };
}

/** Levels from a band's foot to its top, with their labels in the gutter. */
export function leftAxis(
  { from, to }: Span,
  band: Band,
  label: AxisSpec["label"],
  gridPx?: number,
): AxisSpec {
  return {
    side: "left",
    scale: scaleLinear([from, to], [band.topPx + band.heightPx, band.topPx]),
    atPx: gutterPx,
    label,
    gridPx,
  };
}

/** In the stroke's colour, with a head if `headPx` is not 0. */
export function drawArrow(context: CanvasRenderingContext2D, from: Point, to: Point, headPx: number): void {
  context.beginPath();
  context.moveTo(from.xPx, from.yPx);
  context.lineTo(to.xPx, to.yPx);
  context.stroke();
  if (headPx === 0) return;
  const angle = Math.atan2(to.yPx - from.yPx, to.xPx - from.xPx);
  context.beginPath();
  context.moveTo(to.xPx, to.yPx);
  for (const side of [angle - 0.4, angle + 0.4])
    context.lineTo(to.xPx - headPx * Math.cos(side), to.yPx - headPx * Math.sin(side));
  context.fillStyle = context.strokeStyle;
  context.fill();
}

const mostSqueeze = 1.25;
const labelPx = 15;

/** Keeps a label's end, where a number tells it from its neighbours. A remark in brackets goes first. */
function fittedLabel(context: CanvasRenderingContext2D, label: string, roomPx: number): string {
  const widthPx = (text: string) => context.measureText(text).width;
  const name = widthPx(label) <= roomPx ? label : label.replace(/(\S)\s+\(.*/, "$1");
  const kept = Math.floor((name.length * roomPx * mostSqueeze) / widthPx(name));
  if (kept >= name.length) return name;
  const half = Math.max(1, Math.floor(kept / 2) - 1);
  return `${name.slice(0, half)}…${name.slice(-half)}`;
}

/** Labels rows in the gutter, leaving out those that would overlap the one before, or that of a taller row. */
export function drawRowLabels({ context, theme }: Painter, rows: (Band & { label: string })[]): void {
  let freePx = 0;
  context.fillStyle = theme.text;
  for (const [index, row] of rows.entries()) {
    const yPx = Math.max(7, middlePx(row));
    const yields = (next: Band) => next.heightPx > row.heightPx + 1 && middlePx(next) < yPx + labelPx;
    if (yPx < freePx || rows.slice(index + 1, index + labelPx).some(yields)) continue;
    context.fillText(fittedLabel(context, row.label, gutterPx - 6), 0, yPx, gutterPx - 6);
    freePx = yPx + labelPx;
  }
}
