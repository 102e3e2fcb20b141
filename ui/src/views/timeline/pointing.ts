// What lies under the pointer on the timeline, and what its tooltip says.
import { describeCall, indexes, threadName } from "../../shell/calls";
import { formatBytes, formatCount, formatMoment, formatSeconds, formatShare } from "../../shell/format";
import { formatRanks } from "../../shell/selection";
import { categories, categoryLabel } from "../../shell/theme";
import type { Point } from "../../widgets/canvas";
import { bandHolds, gutterPx, type Scale } from "../../widgets/plot";
import type { Fact, Tip } from "../../widgets/tooltip";
import { visitsInDrawingOrder } from "./draw";
import { messageLine } from "./draw_calls";
import { callBand, phaseBand, type Lane, type Row } from "./layout";
import type { Scene } from "./scene";
import { functionAt, sharesOf, type Strip } from "./strips";

export type Target =
  | { kind: "label"; row: Row; lane?: Lane }
  | { kind: "phase" | "call" | "message"; index: number }
  | { kind: "shares"; strip: Strip; time_s: number };

const reachPx = 3;

function distancePx(point: Point, [from, to]: [Point, Point]): number {
  const [acrossPx, downPx] = [to.xPx - from.xPx, to.yPx - from.yPx];
  const along =
    ((point.xPx - from.xPx) * acrossPx + (point.yPx - from.yPx) * downPx) /
    (acrossPx ** 2 + downPx ** 2 || 1);
  const share = Math.max(0, Math.min(1, along));
  return Math.hypot(from.xPx + share * acrossPx - point.xPx, from.yPx + share * downPx - point.yPx);
}

function visitAt(scene: Scene, row: Row, time_s: number, yPx: number): number | undefined {
  if (!scene.phases) return undefined;
  const { rank, phase, depth, start_s, end_s } = scene.phases.visits;
  const { names } = scene.phases;
  return visitsInDrawingOrder(scene).findLast((visit) => {
    const band =
      rank[visit] === row.ranks[0] && phaseBand(row, depth[visit], scene.folded.has(names[phase[visit]]));
    return band && bandHolds(band, yPx) && start_s[visit] <= time_s && time_s <= end_s[visit];
  });
}

/** The innermost call under the pointer, or else the nearest within reach. */
function callAt(scene: Scene, scale: Scale, { xPx, yPx }: Point): number | undefined {
  const { layout, detail = scene.wide } = scene;
  let best: { call?: number; gapPx: number } = { gapPx: reachPx };
  detail?.calls.start_s.forEach((start_s, call) => {
    const gapPx = Math.max(0, scale.toPx(start_s) - xPx, xPx - scale.toPx(detail.calls.end_s[call]));
    const band = gapPx <= best.gapPx && callBand(layout, detail, call);
    if (band && bandHolds(band, yPx)) best = { call, gapPx };
  });
  return best.call;
}

function messageAt(scene: Scene, scale: Scale, point: Point): number | undefined {
  const { detail } = scene;
  if (!detail || scene.selection.params.hideLinks) return undefined;
  const detailed = { ...scene, detail };
  return indexes(detail.messages.send).find((message) => {
    const line = messageLine(detailed, scale, message);
    return line && distancePx(point, line) <= reachPx;
  });
}

export function targetAt(scene: Scene, scale: Scale, point: Point): Target | undefined {
  const row = scene.layout.rows.find((row) => bandHolds(row, point.yPx));
  if (point.xPx < gutterPx)
    return row && { kind: "label", row, lane: row.lanes.find((lane) => bandHolds(lane, point.yPx)) };
  const time_s = scale.fromPx(point.xPx);
  const visit = row && visitAt(scene, row, time_s, point.yPx);
  if (visit !== undefined) return { kind: "phase", index: visit };
  const call = callAt(scene, scale, point);
  if (call !== undefined) return { kind: "call", index: call };
  const message = messageAt(scene, scale, point);
  if (message !== undefined) return { kind: "message", index: message };
  const lane = row?.lanes.find((lane) => bandHolds(lane, point.yPx));
  return lane && { kind: "shares", strip: lane.strip, time_s };
}

function ranksTitle(ranks: number[]): string {
  return ranks.length === 1
    ? `Rank ${ranks[0]}`
    : `${formatCount(ranks.length)} ranks: ${formatRanks(ranks).replace(/^(.{60}[^,]*),.*/, "$1, …")}`;
}

function sharesTip({ trace }: Scene, strip: Strip, time_s: number): Tip | undefined {
  const { from_s, bin_s, bins } = strip.tile;
  const bin = Math.floor((time_s - from_s) / bin_s);
  if (bin < 0 || bin >= bins) return undefined;
  const shares = [...sharesOf(strip, bin)].flatMap((share, category): Fact[] =>
    share
      ? [[categoryLabel(trace, categories[category]), share === 1 ? "under 0.6%" : formatShare(share / 255)]]
      : [],
  );
  const when: Fact = ["Time", `${formatSeconds(bin_s)} from ${formatMoment(from_s + bin * bin_s, bin_s)}`];
  const name = functionAt(strip, bin);
  return {
    title: ranksTitle(strip.ranks),
    facts: [when, ...shares, ...(name ? [["Computing in", name] as Fact] : [])],
  };
}

function labelTip({ trace }: Scene, { ranks, open }: Row, lane?: Lane): Tip {
  if (ranks.length > 1) return { title: ranksTitle(ranks), facts: [["Click", "to select them"]] };
  const { host, threads } = trace.ranks[ranks[0]];
  return {
    title: ranksTitle(ranks),
    facts: [
      ["Host", host],
      open && lane
        ? ["Thread", threadName(trace, ranks[0], lane.strip.thread)]
        : ["Threads", `${threads.length}`],
      ["Click", open ? "to close" : "to open"],
    ],
  };
}

function phaseTip({ phases, folded }: Scene, visit: number): Tip {
  const { rank, phase, start_s, end_s, count } = phases!.visits;
  return {
    title: `Phase ${phases!.names[phase[visit]]}`,
    facts: [
      ["Rank", `${rank[visit]}`],
      [
        count[visit] > 1 ? `${formatCount(count[visit])} visits in` : "Duration",
        formatSeconds(end_s[visit] - start_s[visit]),
      ],
      ["Click", folded.has(phases!.names[phase[visit]]) ? "to unfold" : "to fold"],
    ],
  };
}

function messageTip({ detail }: Scene, message: number): Tip {
  const { source, destination, bytes, tag, communicator, start_s, end_s } = detail!.messages;
  return {
    title: `Message from rank ${source[message]} to rank ${destination[message]}`,
    facts: [
      ["Size", formatBytes(bytes[message])],
      ["Received after", formatSeconds(end_s[message] - start_s[message])],
      ["Tag", `${tag[message]}`],
      ["Communicator", `${communicator[message]}`],
    ],
  };
}

export function tipFor(scene: Scene, target: Target | undefined): Tip | undefined {
  switch (target?.kind) {
    case "label":
      return labelTip(scene, target.row, target.lane);
    case "phase":
      return phaseTip(scene, target.index);
    case "call":
      return describeCall(scene.trace, (scene.detail ?? scene.wide)!, target.index);
    case "message":
      return messageTip(scene, target.index);
    case "shares":
      return sharesTip(scene, target.strip, target.time_s);
  }
}
