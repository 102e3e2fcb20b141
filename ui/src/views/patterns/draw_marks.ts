// Draws instances and breaks over any picture that has rows along an axis.
import { formatCount } from "../../shell/format";
import { inkOn, mixColours } from "../../shell/theme";
import { fillAlong, fillFitted, type Point } from "../../widgets/canvas";
import type { Band, Painter, Scale } from "../../widgets/plot";
import { bandHolds, drawArrow, extentPx, gutterPx, middlePx } from "../../widgets/plot";
import type { Tip } from "../../widgets/tooltip";
import { describeRanks } from "../common/links";
import type { Block, Marks, Spot } from "./marks";

export type BandOfRank = (rank: number) => Band | undefined;

interface Piece extends Band {
  from: number;
  to: number;
}

export interface Overlay extends Marks {
  bandOf: BandOfRank;
  /** For each block, from top to bottom. */
  pieces: Piece[][];
}

/** Apart from the colours of calls, lateness and breaks, among which they are drawn. */
const colours = ["#7b6fd6", "#2a9db0", "#8a9a2b", "#a5794f", "#4f7fd9", "#5f9a78"];

export function patternColour(name: string): string {
  return colours[[...name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % colours.length];
}

/** Neighbouring rows with one extent become one piece. */
function piecesOf({ parts }: Block, bandOf: BandOfRank): Piece[] {
  const rows = parts.flatMap(({ ranks, from, to }) =>
    [...new Set(ranks.map(bandOf))].flatMap((band) =>
      band ? [{ topPx: band.topPx, heightPx: band.heightPx, from, to }] : [],
    ),
  );
  const pieces: Piece[] = [];
  for (const row of rows.sort((a, b) => a.topPx - b.topPx)) {
    const last = pieces.at(-1);
    if (last?.from === row.from && last.to === row.to && row.topPx < last.topPx + last.heightPx + 0.5)
      last.heightPx = row.topPx + row.heightPx - last.topPx;
    else pieces.push(row);
  }
  return pieces;
}

export function placeMarks(marks: Marks, bandOf: BandOfRank): Overlay {
  return { ...marks, bandOf, pieces: marks.blocks.map((block) => piecesOf(block, bandOf)) };
}

function boxPx(scale: Scale, { from, to, topPx, heightPx }: Piece): [number, number, number, number] {
  const [leftPx, widthPx] = extentPx(scale, from, to, 1);
  const gapPx = widthPx > 8 ? 1.5 : 0;
  return [leftPx + gapPx, topPx, widthPx - 2 * gapPx, heightPx];
}

function labelOf({ variant, count, broken }: Block): string {
  return `${count > 1 ? `${formatCount(count)} × ` : ""}${broken ? "Broken " : ""}${variant.title}`;
}

function eachOnScreen(scale: Scale, overlay: Overlay, use: (block: Block, pieces: Piece[]) => void): void {
  overlay.blocks.forEach((block, index) => {
    const pieces = overlay.pieces[index].filter(
      ({ from, to }) => to > scale.span.from && from < scale.span.to,
    );
    if (pieces.length > 0) use(block, pieces);
  });
}

/** Goes around boxes that lie one below another, but not between them where they touch. */
function outline(context: CanvasRenderingContext2D, boxes: number[][]): void {
  boxes.forEach(([leftPx, topPx, widthPx, heightPx], index) => {
    const rightPx = leftPx + widthPx;
    const edge = (yPx: number, [otherLeftPx, , otherWidthPx]: number[] = [rightPx, 0, 0]) => {
      context.fillRect(leftPx, yPx, Math.max(0, Math.min(rightPx, otherLeftPx) - leftPx), 1.5);
      context.fillRect(
        rightPx,
        yPx,
        Math.min(0, Math.max(leftPx, otherLeftPx + otherWidthPx) - rightPx),
        1.5,
      );
    };
    for (const xPx of [leftPx, rightPx - 1]) context.fillRect(xPx, topPx, 1, heightPx);
    edge(topPx, boxes[index - 1]);
    edge(topPx + heightPx - 1.5, boxes[index + 1]);
  });
}

/** Collapsed and hidden blocks are opaque; the others tint what lies beneath. */
export function drawBlocks({ context, scale, theme }: Painter, overlay: Overlay): void {
  eachOnScreen(scale, overlay, (block, pieces) => {
    const colour = block.broken ? theme.error : patternColour(block.variant.pattern);
    const mode = block.broken ? "mark" : overlay.mode;
    const fills = { mark: `${colour}30`, collapse: mixColours(theme.background, colour, 0.3) };
    const boxes = pieces.map((piece) => boxPx(scale, piece));
    context.fillStyle = mode === "hide" ? theme.background : fills[mode];
    for (const box of boxes) context.fillRect(...box);
    context.fillStyle = colour;
    if (block.broken || (mode !== "hide" && boxes.some((box) => box[2] >= 6))) outline(context, boxes);
  });
}

function drawLabels({ context, scale, theme }: Painter, overlay: Overlay): void {
  eachOnScreen(scale, overlay, (block, pieces) => {
    const boxes = pieces.map((piece) => boxPx(scale, piece));
    context.fillStyle = theme.text;
    if (overlay.mode === "collapse" && !block.broken) {
      const box = boxes.reduce((best, next) => (next[2] * next[3] > best[2] * best[3] ? next : best));
      const { parameters } = block.variant;
      const full = parameters ? `${labelOf(block)} (${parameters})` : labelOf(block);
      const fits = context.measureText(full).width + 8 < Math.max(box[2], box[3]);
      if (Math.min(box[2], box[3]) > 13) fillAlong(context, fits ? full : labelOf(block), box);
    } else if (overlay.mode !== "hide" || block.broken) {
      const [leftPx, topPx, widthPx] = boxes[0];
      const textPx = Math.max(leftPx, gutterPx) + 3;
      const roomPx = Math.min(leftPx + widthPx - textPx - 2, context.measureText(labelOf(block)).width);
      if (roomPx < 45 && roomPx < context.measureText(labelOf(block)).width) return;
      context.fillStyle = block.broken ? theme.error : patternColour(block.variant.pattern);
      context.fillRect(textPx - 3, topPx, roomPx + 5, 13);
      context.fillStyle = inkOn(context.fillStyle);
      fillFitted(context, labelOf(block), textPx, topPx + 7, roomPx);
    }
  });
}

function drawFaults({ context, scale, theme }: Painter, { faults, bandOf }: Overlay): void {
  const pointOf = ({ rank, at }: Spot) => {
    const band = bandOf(rank);
    return band && { xPx: scale.toPx(at), yPx: middlePx(band) };
  };
  for (const fault of faults) {
    const [from, to] = [pointOf(fault.from), pointOf(fault.to)];
    if (!from || !to) continue;
    Object.assign(context, { strokeStyle: theme.background, lineWidth: 6 });
    drawArrow(context, from, to, 0);
    Object.assign(context, { strokeStyle: theme.error, lineWidth: 3 });
    context.setLineDash(fault.absent ? [7, 4] : []);
    drawArrow(context, from, to, 13);
    context.setLineDash([]);
    if (faults.length > 20) continue;
    const text = `${fault.kind} ${fault.from.rank} → ${fault.to.rank}`;
    const [xPx, yPx] = [(from.xPx + to.xPx) / 2 + 10, (from.yPx + to.yPx) / 2];
    context.fillStyle = theme.error;
    context.fillRect(xPx, yPx - 9, context.measureText(text).width + 8, 17);
    context.fillStyle = theme.background;
    context.fillText(text, xPx + 4, yPx);
  }
}

/** What goes on top of the events. */
export function drawLabelsAndFaults(painter: Painter, overlay: Overlay): void {
  drawLabels(painter, overlay);
  drawFaults(painter, overlay);
}

export function blockTip(overlay: Overlay | undefined, scale: Scale, { xPx, yPx }: Point): Tip | undefined {
  const at = scale.fromPx(xPx);
  const holds = (piece: Piece) => bandHolds(piece, yPx) && piece.from <= at && at <= piece.to;
  const block = overlay?.blocks.findLast((_, index) => overlay.pieces[index].some(holds));
  if (!block || xPx < gutterPx) return undefined;
  const { pattern, parameters, ranks } = block.variant;
  return {
    title: labelOf(block),
    facts: [
      ["Pattern", parameters ? `${pattern}(${parameters})` : pattern],
      ["On", describeRanks(ranks)],
    ],
  };
}

/** An event's tooltip, with the instance that it lies in. */
export function withBlock(event: Tip | undefined, block: Tip | undefined): Tip | undefined {
  return event && block
    ? { ...event, facts: [...(event.facts ?? []), ["Within", block.title]] }
    : (event ?? block);
}
