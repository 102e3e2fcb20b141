// A picture of boxes along time, each with a tooltip. Skylines, calls, offsets and rates are all drawn so.
import type { Span } from "../../shell/span";
import type { AxisSpec } from "../../widgets/axes";
import { Canvas, type Point } from "../../widgets/canvas";
import {
  clipped,
  extentPx,
  gutterPx,
  makeScale,
  type Band,
  type Painter,
  type Scale,
} from "../../widgets/plot";
import type { Tip } from "../../widgets/tooltip";
import { colours, formatBandwidth, perSecond, timeFact, type Moved, type Timed } from "./tables";
import { formatBytes } from "../../shell/format";

export interface Box extends Timed, Band {
  colour: string;
  tip: () => Tip;
  /** Where pointing finds it, if that is more than what it covers. */
  reach?: Band;
}

const leastPx = 2;
const slackPx = 5;

/** A bar that fills the shares `from` to `to` of a band's height. Whatever is not nothing is seen. */
export function bar(band: Band, from: number, to: number): Band & { reach: Band } {
  const heightPx = to > from ? Math.max(1, (to - from) * band.heightPx) : 0;
  return { topPx: band.topPx + band.heightPx * (1 - (from || 0)) - heightPx, heightPx, reach: band };
}

export const bandwidthOf = (bin: Timed & Moved) => perSecond(bin.bytes_read + bin.bytes_written, bin);

/** Writes stand on reads, and `most` bytes a second fill the band. */
export function bandwidthBoxes(bin: Timed & Moved, band: Band, most: number, title: string): Box[] {
  const { start_s, end_s } = bin;
  const amount = (bytes: number) => `${formatBytes(bytes)}, at ${formatBandwidth(perSecond(bytes, bin))}`;
  const tip = (): Tip => ({
    title,
    facts: [["Read", amount(bin.bytes_read)], ["Written", amount(bin.bytes_written)], timeFact(bin)],
  });
  const read = perSecond(bin.bytes_read, bin) / most;
  return [
    { start_s, end_s, tip, colour: colours.read, ...bar(band, 0, read) },
    { start_s, end_s, tip, colour: colours.write, ...bar(band, read, bandwidthOf(bin) / most) },
  ];
}

/** The nearest box, and of those under the pointer the one that was drawn last. */
function boxAt(boxes: Box[], scale: Scale, { xPx, yPx }: Point): Box | undefined {
  let [found, bestPx]: [Box | undefined, number] = [undefined, slackPx];
  for (const box of xPx < gutterPx ? [] : boxes) {
    const { topPx, heightPx } = box.reach ?? box;
    const acrossPx = Math.max(0, scale.toPx(box.start_s) - xPx, xPx - scale.toPx(box.end_s));
    const awayPx = acrossPx + Math.max(0, topPx - yPx, yPx - topPx - heightPx);
    if (awayPx <= bestPx) [found, bestPx] = [box, awayPx];
  }
  return found;
}

function drawBoxes({ context, scale }: Painter, boxes: Box[]): void {
  for (const box of boxes) {
    if (box.end_s < scale.span.from || box.start_s > scale.span.to) continue;
    const [leftPx, widthPx] = extentPx(scale, box.start_s, box.end_s, leastPx);
    context.fillStyle = box.colour;
    // Whole pixels leave no seams between neighbours.
    const edgePx = Math.round(leftPx);
    context.fillRect(edgePx, box.topPx, Math.round(leftPx + widthPx) - edgePx, box.heightPx);
  }
}

interface BoxPlotProps {
  label: string;
  heightPx: number;
  span: Span;
  boxes: Box[];
  /** Draws what lies behind the boxes, and the labels. */
  frame?: (painter: Painter) => void;
  axes?: (scale: Scale) => AxisSpec[];
}

export function BoxPlot({ label, heightPx, span, boxes, frame, axes }: BoxPlotProps) {
  return (
    <Canvas
      label={label}
      heightPx={heightPx}
      draw={(context, { widthPx }, theme) => {
        const painter = { context, theme, scale: makeScale(span, widthPx) };
        frame?.(painter);
        clipped(painter, span, () => drawBoxes(painter, boxes));
      }}
      axes={axes && (({ widthPx }) => axes(makeScale(span, widthPx)))}
      tip={(point, { widthPx }) => boxAt(boxes, makeScale(span, widthPx), point)?.tip()}
    />
  );
}
