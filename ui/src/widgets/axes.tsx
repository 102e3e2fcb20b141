// The axes of every picture, drawn by d3 over its canvas.
import { axisBottom, axisLeft, axisTop } from "d3-axis";
import type { ScaleContinuousNumeric } from "d3-scale";
import { select } from "d3-selection";
import { useLayoutEffect, useRef } from "preact/hooks";

export type PixelScale = ScaleContinuousNumeric<number, number>;

export interface AxisSpec {
  side: "top" | "bottom" | "left";
  scale: PixelScale;
  /** How far the axis lies from the picture's top, or from its left edge. */
  atPx: number;
  /** `step` is the distance between ticks. */
  label: (value: number, step: number) => string;
  title?: string;
  /** Where the title begins, if it is not in the axis's middle. */
  titleAtPx?: number;
  whole?: boolean;
  /** In place of round values. */
  ticks?: number[];
  /** The length of the grid's lines. */
  gridPx?: number;
}

export const canvasFont = "12px system-ui, sans-serif";
const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d")!, { font: canvasFont });
export const textWidthPx = (text: string) => ruler.measureText(text).width;

interface Tick {
  value: number;
  text: string;
  /** Keeps the text within the picture. */
  shiftPx: number;
}

/** The ticks whose labels have room. */
export function ticksOf({ side, scale, label, whole, ticks }: AxisSpec, endPx = Infinity): Tick[] {
  const [fromPx, toPx] = scale.range();
  const count = Math.max(2, Math.abs(toPx - fromPx) / (side === "left" ? 36 : 100));
  const isShown = scale.tickFormat(count);
  const round = scale.ticks(count).filter((value) => isShown(value) && (!whole || Number.isInteger(value)));
  const values = ticks ?? round;
  const step = values.length > 1 ? values[1] - values[0] : Math.abs(scale.domain()[1] - scale.domain()[0]);
  const startPx = side === "top" ? fromPx : 0;
  let freePx = -Infinity;
  return values.flatMap((value) => {
    const text = label(value, step);
    const halfPx = side === "left" ? 5 : textWidthPx(text) / 2;
    const atPx = side === "left" ? Math.abs(scale(value) - fromPx) : scale(value);
    const middlePx = side === "left" ? atPx : Math.max(startPx + halfPx, Math.min(endPx - halfPx - 1, atPx));
    if (middlePx - halfPx < freePx) return [];
    freePx = middlePx + halfPx + 4;
    return [{ value, text, shiftPx: middlePx - atPx }];
  });
}

const axisMakers = { top: axisTop, bottom: axisBottom, left: axisLeft };

function Axis({ spec, widthPx }: { spec: AxisSpec; widthPx: number }) {
  const group = useRef<SVGGElement>(null);
  const { side, scale, atPx, title, titleAtPx, gridPx } = spec;
  useLayoutEffect(() => {
    const ticks = ticksOf(spec, widthPx);
    const axis = axisMakers[side](scale)
      .tickValues(ticks.map((tick) => tick.value))
      .tickFormat((_, index) => ticks[index].text)
      .tickSizeInner(gridPx ? -gridPx : 4)
      .tickSizeOuter(0);
    select(group.current!)
      .call(axis)
      .selectAll(".tick text")
      .attr("dx", (_, index) => ticks[index].shiftPx);
  });
  const middlePx = (scale.range()[0] + scale.range()[1]) / 2;
  const titleAt = {
    top:
      titleAtPx === undefined ? `translate(${middlePx} ${atPx - 26})` : `translate(${titleAtPx} ${atPx - 7})`,
    bottom: `translate(${middlePx} ${atPx + 32})`,
    left: `translate(11 ${middlePx}) rotate(-90)`,
  }[side];
  return (
    <>
      <g
        ref={group}
        class={gridPx ? "grid" : ""}
        transform={side === "left" ? `translate(${atPx} 0)` : `translate(0 ${atPx})`}
      />
      <text transform={titleAt} text-anchor={titleAtPx === undefined ? "middle" : "start"}>
        {title}
      </text>
    </>
  );
}

export function Axes({ axes, widthPx }: { axes: AxisSpec[]; widthPx: number }) {
  return (
    <svg class="axes" aria-hidden>
      {axes.map((spec) => (
        <Axis key={spec.side} spec={spec} widthPx={widthPx} />
      ))}
    </svg>
  );
}
