// Where each rank, thread, call and phase lies from top to bottom.
import type { Detail, Routes, TraceInfo } from "../../shell/api";
import { indexes, threadName } from "../../shell/calls";
import { formatCount } from "../../shell/format";
import { formatRanks } from "../../shell/selection";
import type { Band } from "../../widgets/plot";
import { isBlank, type Strip } from "./strips";

export interface Lane extends Band {
  label: string;
  strip: Strip;
  /** How many levels of nested calls it shows. With 1, inner calls are drawn over outer ones. */
  levels: number;
  /** The height of the widest calls, which lie above the shares while there are too many to draw all. */
  widePx: number;
}

export interface Row extends Band {
  ranks: number[];
  open: boolean;
  /** Levels of phases, shown above the lanes. */
  phaseLevels: number;
  /** The main thread's, or if the row is open, one for each thread. */
  lanes: Lane[];
}

export interface Layout {
  rows: Row[];
  rowOfRank: Map<number, Row>;
  heightPx: number;
}

export interface Contents {
  trace: TraceInfo;
  strips: Strip[];
  /** Of the threads of open ranks. */
  threadStrips: Strip[];
  detail?: Detail;
  /** Without `detail`: those calls of open ranks that are wide enough to see. */
  wide?: Detail;
  phases?: Routes["phases"];
  /** Whether each thread has one thin lane, so that several open ranks fit. */
  isFlat: boolean;
}

export const thinnestRowPx = 2;
export const phaseLevelPx = 15;
const tallestRowPx = 120;
const callLevelPx = 22;
const wideLevelPx = 16;
const thinnestLanePx = 13;
const closedBesideFlatPx = 8;
const mostRowsWithPhases = 12;

function levelsBy(depths: number[], keyOf: (index: number) => string): Map<string, number> {
  const levels = new Map<string, number>();
  for (const index of indexes(depths))
    levels.set(keyOf(index), Math.max(levels.get(keyOf(index)) ?? 0, depths[index] + 1));
  return levels;
}

function closedLabel({ ranks }: Strip): string {
  if (ranks.length === 1) return `▸ Rank ${ranks[0]}`;
  const list = formatRanks(ranks);
  return list.length <= 11 ? `Ranks ${list}` : `${formatCount(ranks.length)} ranks`;
}

/** Lanes that need no certain height share what the others leave; where that is too little, the picture scrolls. */
export function layOut(
  { trace, strips, threadStrips, detail, wide, phases, isFlat }: Contents,
  roomPx: number,
): Layout {
  const calls = isFlat ? undefined : (detail ?? wide)?.calls;
  const flatRoomPx = roomPx - Math.min(roomPx / 3, closedBesideFlatPx * strips.length);
  const flatPx = Math.max(thinnestLanePx, Math.floor(flatRoomPx / threadStrips.length) - 2);
  const levelPx = isFlat ? Math.min(callLevelPx, flatPx) : callLevelPx;
  const callLevels = levelsBy(calls?.depth ?? [], (call) => `${calls!.rank[call]}:${calls!.thread[call]}`);
  const phaseLevels = levelsBy(phases?.visits.depth ?? [], (visit) => `${phases!.visits.rank[visit]}`);

  const rows = strips.map((strip, index): Row => {
    const [rank] = strip.ranks;
    const threads = strip.ranks.length > 1 ? [] : threadStrips.filter((thread) => thread.ranks[0] === rank);
    const lanes = threads.map((thread, place): Lane => {
      const levels = callLevels.get(`${rank}:${thread.thread}`) ?? 0;
      const label = place === 0 ? `▾ Rank ${rank}` : `  ${threadName(trace, rank, thread.thread)}`;
      const widePx = detail ? 0 : levels * wideLevelPx;
      const heightPx = detail ? Math.max(1, levels) * levelPx : widePx + levelPx;
      return { label, strip: thread, levels: Math.max(1, levels), widePx, topPx: 0, heightPx };
    });
    const open = lanes.length > 0;
    const showsPhases = open || index === 0 || strips.length <= mostRowsWithPhases;
    return {
      ranks: strip.ranks,
      open,
      phaseLevels: showsPhases ? (phaseLevels.get(`${rank}`) ?? 0) : 0,
      lanes: open
        ? lanes
        : [{ label: closedLabel(strip), strip, levels: 1, widePx: 0, topPx: 0, heightPx: 0 }],
      topPx: 0,
      heightPx: 0,
    };
  });

  const takenPx = rows.reduce(
    (sum, row) =>
      sum + row.phaseLevels * phaseLevelPx + row.lanes.reduce((lanes, lane) => lanes + lane.heightPx, 0),
    0,
  );
  const busy = rows.flatMap((row) => (row.open ? row.lanes.filter((lane) => !isBlank(lane.strip)) : []));
  const closed = rows.filter((row) => !row.open).length;
  const sparePx = Math.floor(
    (roomPx - takenPx - 2 * threadStrips.length - 12 * rows.length) / (busy.length + closed),
  );
  const morePx = Math.max(0, Math.min(4 * callLevelPx, sparePx - (closed > 0 ? callLevelPx : 0)));
  for (const lane of busy) lane.heightPx += morePx;
  const restPx = roomPx - takenPx - morePx * busy.length;
  const sharedPx = isFlat ? restPx - 2 * threadStrips.length : roomPx;
  const leastPx = Math.min(callLevelPx, Math.max(thinnestRowPx, Math.floor(sharedPx / rows.length)));
  const pitchPx = Math.max(
    leastPx,
    Math.min(tallestRowPx, Math.floor(Math.min(restPx, sharedPx) / rows.length)),
  );
  const gapPx = closed === 0 ? 10 : Math.floor(pitchPx * (pitchPx > 30 ? 0.36 : 0.17));

  let yPx = Math.floor(gapPx / 2);
  for (const row of rows) {
    row.topPx = yPx;
    yPx += row.phaseLevels * phaseLevelPx;
    for (const lane of row.lanes) {
      if (lane !== row.lanes[0]) yPx += 2;
      lane.topPx = yPx;
      lane.heightPx ||= Math.floor(pitchPx - gapPx);
      yPx += lane.heightPx;
    }
    row.heightPx = yPx - row.topPx;
    yPx += gapPx;
  }
  const rowOfRank = new Map(rows.flatMap((row) => row.ranks.map((rank) => [rank, row] as const)));
  return { rows, rowOfRank, heightPx: yPx - Math.ceil(gapPx / 2) };
}

/** A closed row shows only its main thread, and a row of several ranks no single thread. */
export function laneOf({ rowOfRank }: Layout, rank: number, thread: number): Lane | undefined {
  const row = rowOfRank.get(rank);
  if (row?.ranks.length !== 1) return undefined;
  return row.open
    ? row.lanes.find((lane) => lane.strip.thread === thread)
    : thread === 0
      ? row.lanes[0]
      : undefined;
}

export function sharesBand({ topPx, heightPx, widePx }: Lane): Band {
  return { topPx: topPx + widePx, heightPx: heightPx - widePx };
}

export function callBand(layout: Layout, { calls }: Detail, call: number): Band | undefined {
  const lane = laneOf(layout, calls.rank[call], calls.thread[call]);
  if (!lane || (lane.levels === 1 && lane.widePx === 0)) return lane;
  const heightPx = (lane.widePx || lane.heightPx) / lane.levels;
  const depth = calls.depth[call];
  return depth < lane.levels ? { topPx: lane.topPx + depth * heightPx, heightPx } : sharesBand(lane);
}

/** Where a call lies, or else the row that stands for it. */
export function nearestBand(layout: Layout, detail: Detail, call: number): Band | undefined {
  return callBand(layout, detail, call) ?? layout.rowOfRank.get(detail.calls.rank[call])?.lanes[0];
}

/** A folded phase covers all that lies below it in its row. */
export function phaseBand(row: Row, depth: number, folded: boolean): Band | undefined {
  const abovePx = Math.min(depth, row.phaseLevels) * phaseLevelPx;
  if (folded) return { topPx: row.topPx + abovePx, heightPx: row.heightPx - abovePx };
  return depth < row.phaseLevels ? { topPx: row.topPx + abovePx, heightPx: phaseLevelPx - 1 } : undefined;
}
