// What pictures with rows along an axis share: a gutter for labels, the scale, the axis and arrows.
import { ticks, type Span } from "../shell/span";
import type { Theme } from "../shell/theme";
import type { Point } from "./canvas";

export const gutterPx = 112;
export const axisHeightPx = 24;

/** Maps between an axis's unit and pixels from the canvas's left edge. */
export interface Scale {
  span: Span;
  /** Of the plot, without the gutter. */
  widthPx: number;
  toPx(value: number): number;
  fromPx(xPx: number): number;
}

export function makeScale(span: Span, canvasWidthPx: number): Scale {
  const widthPx = Math.max(1, canvasWidthPx - gutterPx);
  const pxPerUnit = widthPx / (span.to - span.from);
  return {
    span,
    widthPx,
    toPx: (value) => gutterPx + (value - span.from) * pxPerUnit,
    fromPx: (xPx) => span.from + (xPx - gutterPx) / pxPerUnit,
  };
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

export function drawAxis(
  { context, scale, theme }: Painter,
  title: string,
  label: (value: number, step: number) => string,
  leastStep = 0,
): void {
  const { step, values } = ticks(scale.span, scale.widthPx / 100, leastStep);
  context.fillStyle = theme.border;
  context.fillRect(gutterPx, axisHeightPx - 1, scale.widthPx, 1);
  context.fillStyle = theme.muted;
  context.fillText(title, 0, axisHeightPx / 2, gutterPx - 8);
  for (const value of values) {
    const [xPx, text] = [Math.round(scale.toPx(value)), label(value, step)];
    context.fillRect(xPx, axisHeightPx / 2 - 4, 1, axisHeightPx);
    if (xPx + 5 + context.measureText(text).width < gutterPx + scale.widthPx)
      context.fillText(text, xPx + 5, axisHeightPx / 2);
  }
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

/** Labels rows in the gutter, leaving out those that would overlap the one before. */
export function drawRowLabels({ context, theme }: Painter, rows: (Band & { label: string })[]): void {
  let freePx = 0;
  context.fillStyle = theme.text;
  for (const row of rows) {
    const yPx = Math.max(7, middlePx(row));
    if (yPx < freePx) continue;
    context.fillText(row.label, 0, yPx, gutterPx - 8);
    freePx = yPx + 15;
  }
}
