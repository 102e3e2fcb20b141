// Draws the timeline's rows, from the back to the front. Old answers are drawn at the new scale.
import type { Tile } from "../../shell/api";
import { indexes } from "../../shell/calls";
import { categories, channels, inkOn, mixColours, seriesColours, type Theme } from "../../shell/theme";
import { fillFitted } from "../../widgets/canvas";
import { clipped, drawRowLabels, extentPx, gutterPx, middlePx, type Painter } from "../../widgets/plot";
import { drawBlocks, drawLabelsAndFaults } from "../patterns/draw_marks";
import { drawCalls, drawLinks, drawSelectedCall } from "./draw_calls";
import { functionColour, type FunctionSlots } from "./function_colours";
import { laneOf, phaseBand, sharesBand, type Lane } from "./layout";
import type { Scene } from "./scene";
import { functionsOf, stackedPixels } from "./strips";

/** Waiting lies at the bottom, where its height is easiest to follow, and computing on top. */
const stackOrder = [1, 2, 3, 4, 0];
const images = new WeakMap<Tile, { key: string; image: OffscreenCanvas }>();

/** One image for all the lanes of a tile, with a column for each bin, since hundreds would be slow to draw. */
function tileImage(lanes: Lane[], theme: Theme, slots: FunctionSlots): OffscreenCanvas {
  const { tile } = lanes[0].strip;
  const bands = lanes.map(sharesBand);
  const key = `${bands.map(({ topPx, heightPx }) => [topPx, heightPx])} ${theme.name} ${[...slots].sort()}`;
  const cached = images.get(tile);
  if (cached?.key === key) return cached.image;
  const colours = categories.map((category) => channels(theme[category]));
  const tints = tile.functions.map((name) =>
    slots.has(name) ? channels(functionColour(theme, slots, name)!) : undefined,
  );
  const [first, last] = [bands[0], bands.at(-1)!];
  const pixels = new ImageData(tile.bins, last.topPx + last.heightPx - first.topPx);
  bands.forEach(({ topPx, heightPx }, index) => {
    // Stacks in very thin rows would look like stripes, so those are blended.
    const stackPx = heightPx < 6 ? 1 : heightPx;
    const stack = stackedPixels(lanes[index].strip, stackPx, stackOrder, colours, tints);
    for (let yPx = 0; yPx < heightPx; yPx += stackPx)
      pixels.data.set(stack, 4 * tile.bins * (topPx - first.topPx + yPx));
  });
  const image = new OffscreenCanvas(pixels.width, pixels.height);
  image.getContext("2d")?.putImageData(pixels, 0, 0);
  images.set(tile, { key, image });
  return image;
}

function drawShares({ context, scale, theme }: Painter, lanes: Lane[], slots: FunctionSlots): void {
  context.fillStyle = theme.panel;
  for (const lane of lanes) context.fillRect(gutterPx, lane.topPx, scale.widthPx, lane.heightPx);
  for (const tile of new Set(lanes.map((lane) => lane.strip.tile))) {
    const own = lanes.filter((lane) => lane.strip.tile === tile);
    const leftPx = scale.toPx(tile.from_s);
    const widthPx = scale.toPx(tile.from_s + tile.bins * tile.bin_s) - leftPx;
    // Shrinking without smoothing would drop bins.
    context.imageSmoothingEnabled = widthPx < tile.bins;
    const image = tileImage(own, theme, slots);
    context.drawImage(image, leftPx, sharesBand(own[0]).topPx, widthPx, image.height);
  }
}

/** The ground for single calls: computing, wherever the tile has any, in the colour of its function. */
function drawGround(
  { context, scale, theme }: Painter,
  { strip, topPx, heightPx }: Lane,
  slots: FunctionSlots,
): void {
  const { from_s, bin_s, bins, shares, categories } = strip.tile;
  const functions = functionsOf(strip);
  const kindOf = (bin: number) =>
    shares[(strip.row * bins + bin) * categories] > 0 ? (functions[bin] ?? 0) : -1;
  context.fillStyle = theme.panel;
  context.fillRect(gutterPx, topPx, scale.widthPx, heightPx);
  for (let bin = 0; bin < bins;) {
    const [first, kind] = [bin, kindOf(bin)];
    while (bin < bins && kindOf(bin) === kind) ++bin;
    if (kind < 0) continue;
    const [leftPx, widthPx] = extentPx(scale, from_s + first * bin_s, from_s + bin * bin_s, 0);
    context.fillStyle = functionColour(theme, slots, strip.tile.functions[kind - 1]) ?? theme.compute;
    context.fillRect(leftPx, topPx, widthPx, heightPx);
  }
}

/** Innermost first, so that a folded phase covers those inside it. */
export function visitsInDrawingOrder({ phases }: Scene): number[] {
  const depths = phases?.visits.depth ?? [];
  return indexes(depths).sort((a, b) => depths[b] - depths[a]);
}

function drawPhases({ context, scale, theme }: Painter, scene: Scene, folded: boolean): void {
  if (!scene.phases) return;
  const { names, visits } = scene.phases;
  for (const visit of visitsInDrawingOrder(scene)) {
    const [phase, row] = [visits.phase[visit], scene.layout.rowOfRank.get(visits.rank[visit])];
    if (scene.folded.has(names[phase]) !== folded) continue;
    const band = row?.ranks[0] === visits.rank[visit] && phaseBand(row, visits.depth[visit], folded);
    if (!band) continue;
    const [leftPx, widthPx] = extentPx(scale, visits.start_s[visit], visits.end_s[visit]);
    const fill = mixColours(theme.background, seriesColours[phase % seriesColours.length], 0.4);
    context.fillStyle = fill;
    context.fillRect(leftPx, band.topPx, widthPx > 4 ? widthPx - 1 : widthPx, band.heightPx);
    if (band.heightPx < 13) continue;
    const count = visits.count[visit] > 1 ? ` ×${visits.count[visit]}` : "";
    const textPx = Math.max(leftPx, gutterPx) + 3;
    context.fillStyle = inkOn(fill);
    fillFitted(
      context,
      `${folded ? "▸" : "▾"} ${names[phase]}${count}`,
      textPx,
      band.topPx + 7.5,
      leftPx + widthPx - textPx - 2,
    );
  }
}

/** Veils the time outside the selected phase. */
function drawPhaseVeil({ context, scale, theme }: Painter, { within, layout }: Scene): void {
  if (!within) return;
  const byRank = new Map<number, number[]>();
  within.rank.forEach((rank, part) => byRank.get(rank)?.push(part) || byRank.set(rank, [part]));
  context.fillStyle = `${theme.background}c0`;
  for (const row of layout.rows.filter(({ ranks }) => ranks.length === 1)) {
    const veil = (from_s: number, to_s: number) => {
      const [leftPx, widthPx] = extentPx(scale, from_s, to_s, 0);
      context.fillRect(leftPx, row.topPx, widthPx, row.heightPx);
    };
    let reached_s = scale.span.from;
    for (const part of byRank.get(row.ranks[0]) ?? []) {
      veil(reached_s, within.start_s[part]);
      reached_s = within.end_s[part];
    }
    veil(reached_s, scale.span.to);
  }
}

function drawPath({ context, scale, theme }: Painter, { path, layout }: Scene): void {
  if (!path) return;
  const { rank, thread, start_s, end_s } = path.steps;
  let joined = false;
  context.beginPath();
  for (const step of indexes(rank).sort((a, b) => start_s[a] - start_s[b])) {
    const lane = laneOf(layout, rank[step], thread[step]) ?? layout.rowOfRank.get(rank[step])?.lanes[0];
    if (lane) {
      const [leftPx, widthPx] = extentPx(scale, start_s[step], end_s[step], 0);
      context[joined ? "lineTo" : "moveTo"](leftPx, middlePx(lane));
      context.lineTo(leftPx + widthPx, middlePx(lane));
    }
    // Jumps are drawn only while they are few enough to follow.
    joined = lane !== undefined && path.exact && rank.length < scale.widthPx / 6;
  }
  context.lineJoin = "round";
  for (const [colour, widthPx] of [
    ["#000000a0", 5],
    [theme.path, 3],
  ] as const) {
    context.strokeStyle = colour;
    context.lineWidth = widthPx;
    context.stroke();
  }
}

export function drawScene(painter: Painter, scene: Scene): void {
  const lanes = scene.layout.rows.flatMap((row) => row.lanes);
  const detailed = scene.detail && { ...scene, detail: scene.detail };
  drawRowLabels(
    painter,
    lanes.map((lane) => ({ ...lane, heightPx: lane.levels > 1 ? 22 : lane.heightPx })),
  );
  clipped(painter, painter.scale.span, () => {
    drawShares(painter, lanes, scene.slots);
    if (scene.wide) drawCalls(painter, { ...scene, detail: scene.wide });
    drawPhases(painter, scene, false);
    if (scene.overlay && !detailed) drawBlocks(painter, scene.overlay);
    if (detailed)
      clipped(painter, { from: detailed.detail.from_s, to: detailed.detail.to_s }, () => {
        for (const lane of lanes) drawGround(painter, lane, scene.slots);
        if (scene.overlay) drawBlocks(painter, scene.overlay);
        drawCalls(painter, detailed);
        if (!scene.selection.params.hideLinks) drawLinks(painter, detailed);
      });
    drawPhases(painter, scene, true);
    drawPhaseVeil(painter, scene);
    drawPath(painter, scene);
    if (scene.overlay) drawLabelsAndFaults(painter, scene.overlay);
    if (scene.chosen) drawSelectedCall(painter, { ...scene, detail: scene.chosen });
  });
}
