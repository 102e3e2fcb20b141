// The logical time view: the event graph by Lamport step, coloured by lateness. Its parameters are `steps`, the range
// on screen, and `patterns`.
import { useMemo, useRef } from "preact/hooks";
import { timeArgument, type Detail } from "../../shell/api";
import { describeCall, findCall, keyOf } from "../../shell/calls";
import { Loaded, Notice, useData } from "../../shell/data";
import { formatCount, formatMoment, formatSeconds } from "../../shell/format";
import { select, selectGradually } from "../../shell/navigation";
import { ownPatterns } from "../../shell/own_patterns";
import { hasFilter } from "../../shell/selection";
import { around, confine, selectedSpan, timeSelection, type Limits, type Span } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import { CallPanel, useChosenCall } from "../../widgets/call_panel";
import { Canvas, useSize } from "../../widgets/canvas";
import { HeatLegend, Legend, type LegendItem } from "../../widgets/legend";
import { AxisStrip, PanZoom } from "../../widgets/pan_zoom";
import { axisHeightPx, makeScale, topAxis } from "../../widgets/plot";
import type { Fact } from "../../widgets/tooltip";
import { PatternChoice, patternItems, patternStatus } from "../patterns/controls";
import { blockTip, placeMarks, withBlock } from "../patterns/draw_marks";
import { modeOf, type Marks } from "../patterns/marks";
import { applyPatterns } from "./collapse";
import { drawPicture, eventAt, layOut } from "./draw";
import { causalCone, logicalOrder, type LogicalEvent, type LogicalOrder } from "./order";

const stepsAtFirst = 32;

const graphItems: LegendItem[] = [
  { label: "Entered, not yet ended", colour: "var(--compute)" },
  { label: "Message", colour: "var(--text)", shape: "line" },
  { label: "Same collective", colour: "var(--collective)", shape: "dashes" },
];
const coneItems: LegendItem[] = [
  { label: "Causal past", colour: "color-mix(in srgb, var(--point_to_point) 40%, transparent)" },
  { label: "Causal future", colour: "color-mix(in srgb, var(--collective) 40%, transparent)" },
];

/** The range that the URL names, or else the page of steps that holds `step`. */
function shownSteps(parameter: string | undefined, step: number, limits: Limits): Span {
  const [from, to] = (parameter ?? "").split("_").map(Number);
  if (from < to) return confine({ from, to }, limits);
  const first = Math.floor(step / stepsAtFirst) * stepsAtFirst;
  return confine({ from: first, to: first + stepsAtFirst }, limits);
}

function eventFacts({ step, lateness_s }: LogicalEvent): Fact[] {
  return [
    ["Step", formatCount(step)],
    ["Lateness", formatSeconds(lateness_s)],
  ];
}

function isShortened({ trace, selection }: ViewProps, detail: Detail): boolean {
  const { from, to } = selectedSpan(selection, trace);
  return Math.abs(detail.from_s - from) < 2e-9 && detail.to_s < to - 2e-9;
}

/** Of the part of the selection that is not shown, only the server's list of breaks can tell. */
function AllExplained({ trace, selection, detail }: ViewProps & { detail: Detail }) {
  const rest = { from: timeArgument(detail.to_s), to: timeArgument(selection.to_s), ranks: selection.ranks };
  const body = ownPatterns.use();
  const shortened = isShortened({ trace, selection }, detail);
  const breaks = useData("instances", shortened ? { ...rest, body } : null).value?.breaks;
  if (!shortened) return <Notice>Patterns explain all of this selection.</Notice>;
  const first = breaks?.start_s.indexOf(Math.min(...breaks.start_s)) ?? -1;
  const showBreak = () =>
    select({
      ...timeSelection(around(breaks!.start_s[first], breaks!.end_s[first]), trace),
      call: undefined,
    });
  return (
    <Notice>
      Patterns explain the part that is shown, up to {formatMoment(detail.to_s, 1e-6)}. The rest of the
      selection is not shown.{" "}
      {first >= 0 && (
        <button class="link" onClick={showBreak}>
          Go to the next break, at {formatMoment(breaks!.start_s[first], 1e-6)}.
        </button>
      )}
    </Notice>
  );
}

function Status({
  trace,
  selection,
  detail,
  order,
  marks,
}: ViewProps & { detail: Detail; order: LogicalOrder; marks?: Marks }) {
  const moment = (time_s: number) => formatMoment(time_s, (detail.to_s - detail.from_s) / 1000);
  const showNext = () =>
    select({ from_s: detail.to_s, call: undefined, params: { ...selection.params, steps: "" } });
  return (
    <p class="status">
      {isShortened({ trace, selection }, detail) && (
        <>
          <strong>
            The selection has too many calls, so only {moment(detail.from_s)} to {moment(detail.to_s)} is
            shown.
          </strong>{" "}
          <button class="link controls" onClick={showNext}>
            Show what follows.
          </button>{" "}
        </>
      )}
      {formatCount(order.events.size)} calls that communicate, in {formatCount(order.steps)} steps.
      {marks && ` ${patternStatus(marks)}`}
      {(selection.ranks || hasFilter(selection.filter)) &&
        " Order that passes through calls outside the selection is not seen."}
      {order.cycles > 0 && " The trace's order has a cycle, so some steps are approximate."}
    </p>
  );
}

function Graph({ detail, ...props }: ViewProps & { detail: Detail }) {
  const { trace, selection } = props;
  const box = useRef<HTMLDivElement>(null);
  const { widthPx, heightPx } = useSize(box);
  const mode = modeOf(selection);
  const chosen = useChosenCall(selection);
  const whole = useMemo(() => logicalOrder(detail), [detail]);
  const { shown: order, marks } = useMemo(() => applyPatterns(detail, whole, mode), [whole, mode]);
  const grid = useMemo(() => layOut(trace, detail, whole, order, heightPx - axisHeightPx), [order, heightPx]);
  const overlay = useMemo(() => {
    const blocks = marks?.blocks.filter(({ broken }) => broken || mode !== "hide") ?? [];
    return marks && placeMarks({ ...marks, blocks }, (rank) => grid.rowOfRank.get(rank));
  }, [marks, grid]);
  const event = order.events.get(findCall(detail, selection.call) ?? -1);
  const selected = useMemo(() => event && { call: event.call, ...causalCone(whole, event.call) }, [event]);
  const limits = { end: Math.max(order.steps, 8), shortest: 4 };
  const span = shownSteps(selection.params.steps, event?.step ?? marks?.faults[0]?.from.at ?? 0, limits);
  const scale = makeScale(span, widthPx);
  const onScreen = [...order.events.values()].filter(({ step }) => step + 1 > span.from && step < span.to);
  const latest_s = onScreen.reduce((most, { lateness_s }) => Math.max(most, lateness_s), 0);
  const stepsParameter = ({ from, to }: Span) => ({
    ...selection.params,
    steps: `${from.toFixed(2)}_${to.toFixed(2)}`,
  });
  const coneFacts: Fact[] = selected
    ? [["Past, future", `${formatCount(selected.past.size)} and ${formatCount(selected.future.size)} calls`]]
    : [];
  return (
    <>
      <PanZoom
        box={box}
        span={span}
        limits={limits}
        formatLength={(steps) => `${Math.round(steps)} steps`}
        onChange={(next) => selectGradually({ params: stepsParameter(next) })}
      >
        <AxisStrip
          axis={topAxis(scale, order.steps < whole.steps ? "Steps left" : "Logical step", formatCount, true)}
        />
        {whole.events.size === 0 && <Notice>No call in this selection communicates.</Notice>}
        {whole.events.size > 0 && order.steps === 0 && <AllExplained {...props} detail={detail} />}
        <Canvas
          label="Logical time"
          heightPx={grid.heightPx}
          draw={(context, _, theme) =>
            drawPicture(
              { context, scale, theme },
              { trace, detail, order, grid, latest_s, selected, overlay },
            )
          }
          tip={(point) => {
            const pointed = eventAt(grid, scale, point);
            const tip = pointed && describeCall(trace, detail, pointed.call);
            return withBlock(
              tip && { ...tip, facts: [...eventFacts(pointed), ...tip.facts] },
              blockTip(overlay, scale, point),
            );
          }}
          onPick={(point) => {
            const picked = eventAt(grid, scale, point);
            select({ call: picked && keyOf(detail, picked.call), params: stepsParameter(span) });
          }}
        />
      </PanZoom>
      <footer>
        <div class="legend">
          <HeatLegend label="Lateness" low="0" high={formatSeconds(latest_s)} />
          <Legend items={[...graphItems, ...(selected ? coneItems : []), ...patternItems(marks)]} />
        </div>
        <Status {...props} detail={detail} order={whole} marks={marks} />
      </footer>
      <CallPanel {...props} chosen={chosen} extra={event && [...eventFacts(event), ...coneFacts]} />
    </>
  );
}

export function LogicalTime(props: ViewProps) {
  const { ranks, filter } = props.selection;
  const { from, to } = selectedSpan(props.selection, props.trace);
  const [patterns, text] = [modeOf(props.selection) && 1, ownPatterns.use()];
  const query = { from: timeArgument(from), to: timeArgument(to), ranks, ...filter, fit: 1, patterns };
  const data = useData("detail", { ...query, body: patterns && text });
  return (
    <div class="plot-view">
      <div class="toolbar">
        <span class="controls">
          <PatternChoice selection={props.selection} />
        </span>
      </div>
      <Loaded data={data}>
        {(detail) =>
          detail.too_many ? (
            <Notice>Even one moment holds too many calls. Select fewer ranks.</Notice>
          ) : (
            <Graph {...props} detail={detail} />
          )
        }
      </Loaded>
    </div>
  );
}
