// Lays out and draws events by logical step, with a row for each thread that communicates.
import type { Detail, TraceInfo } from "../../shell/api";
import { collectiveInstances, indexes, partnersOf, threadName } from "../../shell/calls";
import { heatColour, inkOn } from "../../shell/theme";
import { fillAlong, type Point } from "../../widgets/canvas";
import type { Band, Painter, Scale } from "../../widgets/plot";
import {
  bandHolds,
  clipped,
  drawArrow,
  drawRowLabels,
  extentPx,
  gutterPx,
  middlePx,
} from "../../widgets/plot";
import { drawBlocks, drawLabelsAndFaults, type Overlay } from "../patterns/draw_marks";
import type { Cone, LogicalEvent, LogicalOrder } from "./order";

export interface Grid {
  rows: (Band & { label: string; events: LogicalEvent[] })[];
  rowOfCall: Map<number, Band>;
  /** That of its first thread. */
  rowOfRank: Map<number, Band>;
  heightPx: number;
}

export interface Picture {
  trace: TraceInfo;
  detail: Detail;
  order: LogicalOrder;
  grid: Grid;
  /** The lateness that gets the strongest colour. */
  latest_s: number;
  selected?: Cone & { call: number };
  overlay?: Overlay;
}

const tallestRowPx = 130;
const tallestCanvasPx = 8000;

/** Each thread of `order` has a row, with its events of `shown`. */
export function layOut(
  trace: TraceInfo,
  { calls }: Detail,
  order: LogicalOrder,
  shown: LogicalOrder,
  roomPx: number,
): Grid {
  const threads = new Map<string, LogicalEvent[]>();
  for (const event of order.events.values()) {
    const key = `${calls.rank[event.call]}:${calls.thread[event.call]}`;
    if (!threads.get(key)?.push(event)) threads.set(key, [event]);
  }
  const heightPx = Math.min(
    tallestRowPx,
    tallestCanvasPx / threads.size,
    Math.max(3, Math.floor(roomPx / threads.size)),
  );
  const rows = [...threads.values()].map((events, index) => {
    const [rank, thread] = [calls.rank[events[0].call], calls.thread[events[0].call]];
    const label = thread === 0 ? `Rank ${rank}` : `${rank}: ${threadName(trace, rank, thread)}`;
    return {
      label,
      rank,
      events: events.flatMap(({ call }) => shown.events.get(call) ?? []),
      topPx: index * heightPx,
      heightPx,
    };
  });
  const rowOfCall = new Map(rows.flatMap((row) => row.events.map(({ call }) => [call, row] as const)));
  const rowOfRank = new Map([...rows].reverse().map((row) => [row.rank, row]));
  return { rows, rowOfCall, rowOfRank, heightPx: rows.length * heightPx || 0 };
}

export function eventAt({ rows }: Grid, scale: Scale, { xPx, yPx }: Point): LogicalEvent | undefined {
  const step = Math.floor(scale.fromPx(xPx));
  const row = xPx < gutterPx ? undefined : rows.find((row) => bandHolds(row, yPx));
  return row?.events.findLast((event) => event.firstStep <= step && step <= event.step);
}

function boxPx(
  scale: Scale,
  row: Band,
  firstStep: number,
  lastStep: number,
): [number, number, number, number] {
  const roomy = scale.toPx(1) - scale.toPx(0) > 5;
  const [leftPx, widthPx] = extentPx(scale, firstStep + (roomy ? 0.1 : 0), lastStep + (roomy ? 0.9 : 1), 0.5);
  const heightPx = row.heightPx * (row.heightPx > 12 ? 0.62 : 0.85);
  return [leftPx, middlePx(row) - heightPx / 2, widthPx, heightPx];
}

function drawCone({ context, scale, theme }: Painter, { grid, selected }: Picture): void {
  if (!selected) return;
  for (const [calls, colour] of [
    [selected.past, theme.point_to_point],
    [selected.future, theme.collective],
  ] as const) {
    context.fillStyle = `${colour}48`;
    for (const row of grid.rows) {
      const inside = row.events.filter(({ call }) => calls.has(call));
      if (inside.length === 0) continue;
      const [leftPx, widthPx] = extentPx(scale, inside[0].firstStep, inside.at(-1)!.step + 1, 0);
      context.fillRect(leftPx, row.topPx, widthPx, row.heightPx);
    }
  }
}

function drawEvents({ context, scale, theme }: Painter, { trace, detail, grid, latest_s }: Picture): void {
  for (const row of grid.rows) {
    for (const { call, firstStep, step, lateness_s } of row.events) {
      if (step + 1 < scale.span.from || firstStep > scale.span.to) continue;
      const [leftPx, topPx, widthPx, heightPx] = boxPx(scale, row, step, step);
      const fill = heatColour(theme, lateness_s / latest_s);
      context.fillStyle = theme.compute;
      if (firstStep < step) context.fillRect(...boxPx(scale, row, firstStep, step));
      context.fillStyle = fill;
      context.fillRect(leftPx, topPx, widthPx, heightPx);
      context.strokeStyle = `${theme.muted}80`;
      if (widthPx > 5 && heightPx > 5) context.strokeRect(leftPx, topPx, widthPx, heightPx);
      context.fillStyle = inkOn(fill);
      const name = trace.sites[detail.calls.site[call]].function.replace(/^MPI_/, "");
      if (Math.min(widthPx, heightPx) > 13 && Math.max(widthPx, heightPx) > 40)
        fillAlong(context, name, boxPx(scale, row, step, step));
    }
  }
}

function drawLinks({ context, scale, theme }: Painter, { detail, order, grid, selected }: Picture): void {
  const stepPx = scale.toPx(1) - scale.toPx(0);
  const pointOf = (call: number, end: "firstStep" | "step") => {
    const event = order.events.get(call);
    return event && { xPx: scale.toPx(event[end] + 0.5), yPx: middlePx(grid.rowOfCall.get(call)!) };
  };
  const arrow = (fromCall: number, toCall: number, end: "firstStep" | "step") => {
    const [from, to] = [pointOf(fromCall, "firstStep"), pointOf(toCall, end)];
    if (!from || !to || to.xPx < gutterPx || from.xPx > gutterPx + scale.widthPx) return;
    const picked = fromCall === selected?.call || toCall === selected?.call;
    context.globalAlpha = picked ? 1 : Math.min(0.55, stepPx / 30);
    context.lineWidth = picked ? 2.5 : 1;
    drawArrow(context, from, to, picked ? 10 : stepPx > 12 ? 6 : 0);
  };
  context.strokeStyle = theme.text;
  for (const row of indexes(detail.messages.send))
    arrow(detail.messages.send[row], detail.messages.receive[row], "step");
  for (const row of indexes(detail.flows.from))
    arrow(detail.flows.from[row], detail.flows.to[row], "firstStep");
  Object.assign(context, {
    strokeStyle: theme.collective,
    lineWidth: 2,
    globalAlpha: Math.min(1, stepPx / 10),
  });
  context.setLineDash([2, 2]);
  for (const rows of collectiveInstances(detail)) {
    const points = rows.flatMap((row) => pointOf(detail.collectives.call[row], "step") ?? []);
    if (
      points.every(({ xPx }) => xPx < gutterPx) ||
      points.every(({ xPx }) => xPx > gutterPx + scale.widthPx)
    )
      continue;
    context.beginPath();
    for (const { xPx, yPx } of points.sort((a, b) => a.yPx - b.yPx)) context.lineTo(xPx, yPx);
    context.stroke();
  }
  context.setLineDash([]);
  context.globalAlpha = 1;
}

function drawSelected({ context, scale, theme }: Painter, { detail, order, grid, selected }: Picture): void {
  if (!selected) return;
  context.strokeStyle = theme.text;
  for (const call of [selected.call, ...partnersOf(detail, selected.call).map((partner) => partner.call)]) {
    const event = order.events.get(call);
    context.lineWidth = call === selected.call ? 3.5 : 1.75;
    if (event) context.strokeRect(...boxPx(scale, grid.rowOfCall.get(call)!, event.firstStep, event.step));
  }
}

export function drawPicture(painter: Painter, picture: Picture): void {
  drawRowLabels(painter, picture.grid.rows);
  clipped(painter, painter.scale.span, () => {
    const { context, scale, theme } = painter;
    const { grid, overlay } = picture;
    context.fillStyle = theme.border;
    for (const row of grid.rows) context.fillRect(gutterPx, middlePx(row), scale.widthPx, 1);
    if (overlay) drawBlocks(painter, overlay);
    for (const draw of [drawCone, drawEvents, drawLinks, drawSelected]) draw(painter, picture);
    if (overlay) drawLabelsAndFaults(painter, overlay);
  });
}
