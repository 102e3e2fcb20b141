// Draws the events of a zoomed-in window: calls, waits, collectives, messages, releases and flows.
import type { Detail } from "../../shell/api";
import { collectiveInstances, findCall, indexes, otherWaits, partnersOf } from "../../shell/calls";
import { tailOf } from "../../shell/format";
import { categoryColour, inkOn, mixColours } from "../../shell/theme";
import { fillFitted, type Point } from "../../widgets/canvas";
import type { Band, Painter, Scale } from "../../widgets/plot";
import { drawArrow, extentPx, gutterPx, middlePx } from "../../widgets/plot";
import { functionColour } from "./function_colours";
import { callBand, laneOf, nearestBand } from "./layout";
import type { Scene } from "./scene";

export type DetailScene = Scene & { detail: Detail };

const nameHeightPx = 20;

function fillInterval(
  { context, scale }: Painter,
  band: Band,
  start_s: number,
  end_s: number,
  leastPx: number,
): void {
  const [leftPx, widthPx] = extentPx(scale, start_s, end_s, leastPx);
  context.fillRect(leftPx, band.topPx, widthPx, band.heightPx);
}

export function drawCalls(painter: Painter, { trace, layout, detail, slots }: DetailScene): void {
  const { context, scale, theme } = painter;
  const { calls, waits } = detail;
  const bands = indexes(calls.rank).map((call) => callBand(layout, detail, call));
  const shades = [0.1, 0.2, 0.3].map((share) => mixColours(theme.compute, theme.muted, share));
  const fills = calls.site.map((site, call) => {
    const colour = categoryColour(theme, trace.sites[site].category);
    if (colour !== theme.compute) return colour;
    return functionColour(theme, slots, trace.sites[site].label) ?? shades[calls.depth[call] % shades.length];
  });
  bands.forEach((band, call) => {
    if (!band) return;
    // A parallel region leaves room beneath its name for the functions that were sampled in it.
    const isSampled = trace.sample_period_s > 0 && trace.sites[calls.site[call]].category === 0;
    const heightPx = isSampled ? Math.min(nameHeightPx, band.heightPx) : band.heightPx;
    context.fillStyle = fills[call];
    fillInterval(painter, { topPx: band.topPx, heightPx }, calls.start_s[call], calls.end_s[call], 0.75);
  });
  context.fillStyle = theme.waiting;
  waits.call.forEach((call, wait) => {
    if (bands[call]) fillInterval(painter, bands[call], waits.start_s[wait], waits.end_s[wait], 0);
  });
  const waiting = new Set(waits.call);
  bands.forEach((band, call) => {
    const [leftPx, widthPx] = extentPx(scale, calls.start_s[call], calls.end_s[call]);
    if (!band || widthPx < 6) return;
    context.fillStyle = theme.background;
    context.fillRect(leftPx + widthPx - 0.5, band.topPx, 0.5, band.heightPx);
    if (band.heightPx < 13) return;
    // In a flat lane the next call may be an inner one, drawn over this one's label.
    const coveredFromPx = bands[call + 1] === band ? scale.toPx(calls.start_s[call + 1]) : Infinity;
    const textPx = Math.max(leftPx, gutterPx) + 4;
    const roomPx = Math.min(leftPx + widthPx, coveredFromPx) - textPx - 2;
    const name = trace.sites[calls.site[call]].label;
    const fitting =
      roomPx < 16 || context.measureText(name).width <= roomPx ? name : tailOf(name, 1).replace(/^MPI_/, "");
    context.fillStyle = inkOn(waiting.has(call) ? theme.waiting : fills[call]);
    fillFitted(context, fitting, textPx, band.topPx + Math.min(11, band.heightPx / 2), roomPx);
  });
}

/** Where a line meets a rank: at its call if that is shown, else on its row. */
function anchor(
  { layout, detail }: DetailScene,
  scale: Scale,
  rank: number,
  call: number,
  time_s: number,
): Point | undefined {
  const band = call >= 0 ? nearestBand(layout, detail, call) : laneOf(layout, rank, 0);
  return band && { xPx: scale.toPx(time_s), yPx: middlePx(band) };
}

/** Undefined if one of its ranks has no row. */
export function messageLine(scene: DetailScene, scale: Scale, message: number): [Point, Point] | undefined {
  const { source, destination, send, receive, start_s, end_s } = scene.detail.messages;
  const from = anchor(scene, scale, source[message], send[message], start_s[message]);
  const to = anchor(scene, scale, destination[message], receive[message], end_s[message]);
  return from && to && [from, to];
}

/** Joins the members of each collective where they leave it. */
function drawCollectives({ context, scale, theme }: Painter, scene: DetailScene): void {
  const { calls, collectives } = scene.detail;
  context.strokeStyle = theme.collective;
  context.lineWidth = 1.5;
  context.setLineDash([2, 2]);
  for (const rows of collectiveInstances(scene.detail)) {
    const members = rows
      .map((row) => collectives.call[row])
      .filter((call) => call >= 0)
      .sort((a, b) => a - b);
    context.beginPath();
    for (const call of members) {
      const point = anchor(scene, scale, calls.rank[call], call, calls.end_s[call]);
      if (point) context.lineTo(point.xPx, point.yPx);
    }
    context.stroke();
  }
  context.setLineDash([]);
}

export function drawLinks(painter: Painter, scene: DetailScene): void {
  const { context, scale, theme } = painter;
  const { calls, waits, messages, flows } = scene.detail;
  const isShown = (call: number) => callBand(scene.layout, scene.detail, call) !== undefined;
  const released = otherWaits(scene.detail).filter(
    (wait) => isShown(waits.call[wait]) && isShown(waits.release[wait]),
  );
  drawCollectives(painter, scene);
  // Every line is drawn; when they are many, each is fainter, so that the calls show through.
  const crowding = (messages.send.length + released.length + flows.from.length) / scale.widthPx;
  const headPx = crowding < 0.4 ? 6 : 0;
  context.globalAlpha = Math.max(0.1, Math.min(0.8, 0.16 / crowding));
  context.strokeStyle = theme.text;
  context.lineWidth = 0.9;
  for (const message of indexes(messages.send)) {
    const line = messageLine(scene, scale, message);
    if (line) drawArrow(context, ...line, headPx);
  }
  context.setLineDash([5, 3]);
  for (const wait of released) {
    const [release, call] = [waits.release[wait], waits.call[wait]];
    const from = anchor(scene, scale, calls.rank[release], release, waits.end_s[wait]);
    const to = anchor(scene, scale, calls.rank[call], call, calls.end_s[call]);
    if (from && to) drawArrow(context, from, to, headPx);
  }
  for (const flow of indexes(flows.from)) {
    const [from, to] = [flows.from[flow], flows.to[flow]].map((call) =>
      anchor(scene, scale, calls.rank[call], call, calls.start_s[call]),
    );
    if (from && to) drawArrow(context, from, to, headPx);
  }
  context.setLineDash([]);
  context.globalAlpha = 1;
}

/** Outlines the selected call and its partners, and picks out its messages, at any zoom and under any filter. */
export function drawSelectedCall({ context, scale, theme }: Painter, scene: DetailScene): void {
  const { detail } = scene;
  const selected = findCall(detail, scene.selection.call);
  if (selected === undefined) return;
  context.strokeStyle = theme.text;
  for (const call of [selected, ...partnersOf(detail, selected).map((partner) => partner.call)]) {
    const band = nearestBand(scene.layout, detail, call);
    const [leftPx, widthPx] = extentPx(scale, detail.calls.start_s[call], detail.calls.end_s[call], 2);
    context.lineWidth = call === selected ? 3 : 1.25;
    if (band) context.strokeRect(leftPx, band.topPx, widthPx, band.heightPx);
  }
  context.lineWidth = 2;
  for (const message of indexes(detail.messages.send)) {
    const mine = detail.messages.send[message] === selected || detail.messages.receive[message] === selected;
    const line = mine && messageLine(scene, scale, message);
    if (line) drawArrow(context, ...line, 10);
  }
}
