// The timeline view: a row for each rank along time. Its parameters are `open` (ranks), `flat`, `folded` (phases),
// `counters`, `loop`, `path`, `group`, `patterns`, `hideLinks` and `hideResources`.
import { useRef } from "preact/hooks";
import { keyOf, otherWaits } from "../../shell/calls";
import { Notice } from "../../shell/data";
import { counted, formatCount, formatMoment, formatSeconds, tailOf } from "../../shell/format";
import { mostOpenRanks, openParameter, openRanks } from "../../shell/go_to";
import { select, selectGradually, setParams } from "../../shell/navigation";
import { formatRanks, hasFilter } from "../../shell/selection";
import { selectedSpan, timeLimits, timeSelection } from "../../shell/span";
import { useTheme, type Theme } from "../../shell/theme";
import type { ViewProps } from "../../shell/view";
import { CallPanel, useChosenCall } from "../../widgets/call_panel";
import { Canvas, useSize } from "../../widgets/canvas";
import { categoryItems, Legend, type LegendItem } from "../../widgets/legend";
import { AxisStrip, PanZoom } from "../../widgets/pan_zoom";
import { axisHeightPx, makeScale, topAxis } from "../../widgets/plot";
import { PatternChoice, patternItems, patternStatus } from "../patterns/controls";
import { blockTip, withBlock } from "../patterns/draw_marks";
import { ResourceTracks } from "../resources/tracks";
import { CounterTrack } from "./counter";
import { drawScene } from "./draw";
import { useFollowing } from "./following";
import { functionColour } from "./function_colours";
import { targetAt, tipFor, type Target } from "./pointing";
import { foldedNames, useScene, type Scene } from "./scene";
import { bandPx, Bands, Stepper, useBands, useMarks } from "./structure";

/** Of the window's height, for each track of faults or I/O. */
const trackShare = 0.05;
const clickZoom = 8;

function toggled<T>(list: T[], item: T): T[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

function pick(scene: Scene, target: Target | undefined): void {
  const { trace, phases, selection, detail = scene.wide } = scene;
  if (target?.kind === "label") {
    const { ranks } = target.row;
    if (ranks.length > 1) select({ ranks: formatRanks(ranks), params: { ...selection.params, group: "" } });
    else setParams({ open: openParameter(toggled(openRanks(trace, selection.params), ranks[0])), flat: "" });
  } else if (target?.kind === "phase") {
    setParams({
      folded: toggled(foldedNames(selection), phases!.names[phases!.visits.phase[target.index]]).join("\n"),
    });
  } else if (target?.kind === "call") {
    select({ call: keyOf(detail!, target.index) });
  } else if (target?.kind === "message") {
    const call = Math.max(detail!.messages.send[target.index], detail!.messages.receive[target.index]);
    if (call >= 0) select({ call: keyOf(detail!, call) });
  } else if (target?.kind === "shares" && !scene.detail) {
    const { from, to } = selectedSpan(selection, trace);
    const half_s = (to - from) / clickZoom / 2;
    select(timeSelection({ from: target.time_s - half_s, to: target.time_s + half_s }, trace));
  } else select({ call: undefined });
}

/** Says what the picture is, and what it leaves out. */
function status(scene: Scene): string {
  const { trace, strips, layout, detail, path, selection, overlay } = scene;
  const widest = Math.max(...strips.map((strip) => strip.ranks.length));
  const hidesThreads = layout.rows.some(
    (row) => !row.open && row.ranks.some((rank) => trace.ranks[rank].threads.length > 1),
  );
  const next =
    widest > 1
      ? `A row is the mean of up to ${formatCount(widest)} ranks; click its label to select them.`
      : `${scene.wide ? "Above them lie the widest calls of open threads. " : ""}Click or zoom in for all calls and messages.`;
  return [
    detail
      ? `All ${counted(detail.calls.rank.length, "call")} and ${counted(detail.messages.send.length, "message")} of this window${overlay && overlay.mode !== "mark" ? " that no pattern explains" : ""}.`
      : `Each column shows the shares of ${formatSeconds(strips[0]?.tile.bin_s)}. ${next}`,
    overlay && patternStatus(overlay),
    overlay &&
      overlay.mode !== "mark" &&
      !detail &&
      "An instance covers all else that its ranks do meanwhile.",
    scene.lacksMarks && "There are too many to show all; select less.",
    hasFilter(selection.filter) && "Only calls that pass the filter count.",
    detail && selection.ranks && "Messages with other ranks are not drawn.",
    hidesThreads && "Closed rows show only the main thread.",
    selection.phase && widest > 1 && "Select fewer ranks to see the phase marked.",
    scene.slots.size > 0 &&
      trace.sample_period_s > 0 &&
      `Functions are from a sample every ${formatSeconds(trace.sample_period_s)}.`,
    path && !path.exact && "The critical path is shown on the rank that holds most of each column.",
  ]
    .filter(Boolean)
    .join(" ");
}

function functionItems(scene: Scene | undefined, theme: Theme): LegendItem[] {
  return [...(scene?.slots.keys() ?? [])].map((name) => ({
    label: tailOf(name),
    colour: functionColour(theme, scene!.slots, name)!,
  }));
}

function lineItems(scene: Scene | undefined): LegendItem[] {
  const links = scene?.selection.params.hideLinks ? undefined : scene?.detail;
  const lines: [unknown, LegendItem][] = [
    [links?.messages.send.length, { label: "Message", colour: "var(--text)", shape: "line" }],
    [
      links?.collectives.call.length,
      { label: "Same collective", colour: "var(--collective)", shape: "dashes" },
    ],
    [links && otherWaits(links).length, { label: "End of a wait", colour: "var(--text)", shape: "dashes" }],
    [links?.flows.from.length, { label: "Flow", colour: "var(--text)", shape: "dashes" }],
    [scene?.path, { label: "Critical path", colour: "var(--path)", shape: "line" }],
  ];
  return [...lines.filter(([shown]) => shown).map(([, item]) => item), ...patternItems(scene?.overlay)];
}

function Controls({ trace, selection, scene }: ViewProps & { scene?: Scene }) {
  const { params } = selection;
  const toggle = (label: string, name: string, value = "1", pressed = Boolean(params[name])) => (
    <button aria-pressed={pressed} onClick={() => setParams({ [name]: params[name] ? "" : value })}>
      {label}
    </button>
  );
  const single = scene?.strips.flatMap(({ ranks }) => (ranks.length === 1 ? ranks : [])) ?? [];
  const isOpen = openRanks(trace, params).some((rank) => single.includes(rank));
  return (
    <span class="controls">
      {toggle("Messages", "hideLinks", "1", !params.hideLinks)}
      {toggle("Critical path", "path")}
      {toggle("Group alike", "group")}
      {(trace.has_io || trace.has_paging) &&
        toggle("Faults and I/O", "hideResources", "1", !params.hideResources)}
      {single.length > 0 && single.length <= mostOpenRanks && (
        <button
          aria-pressed={isOpen}
          onClick={() => setParams({ open: openParameter(isOpen ? [] : single), flat: "" })}
        >
          Threads
        </button>
      )}
      {isOpen && params.flat && toggle("Unfold calls", "flat", "1", false)}
      {scene?.phases &&
        scene.phases.names.length > 0 &&
        toggle("Fold phases", "folded", scene.phases.names.join("\n"))}
      <PatternChoice selection={selection} />
      {trace.metrics.length > 0 && (
        <select
          aria-label="Counters"
          class="short"
          value={params.counters ?? ""}
          onChange={(event) => setParams({ counters: event.currentTarget.value })}
        >
          <option value="">No counters</option>
          <option value="all">All counters</option>
          {trace.metrics.map(({ name }, index) => (
            <option value={index}>{name.slice(0, 32)}</option>
          ))}
        </select>
      )}
    </span>
  );
}

export function Timeline(props: ViewProps) {
  const { trace, selection } = props;
  const box = useRef<HTMLDivElement>(null);
  const { widthPx, heightPx } = useSize(box);
  const span = selectedSpan(selection, trace);
  const scale = makeScale(span, widthPx);
  const counters = [...trace.metrics.keys()].filter((index) =>
    ["all", `${index}`].includes(selection.params.counters),
  );
  const below = useRef<HTMLDivElement>(null);
  const marks = useMarks(props, scale.widthPx);
  const bands = useBands(props, marks.value);
  const roomPx =
    heightPx - axisHeightPx - bands.length * bandPx - Math.min(heightPx / 2, useSize(below).heightPx);
  const chosen = useChosenCall(selection);
  const rows = useScene(props, scale.widthPx, roomPx);
  const scene = rows.scene && {
    ...rows.scene,
    chosen: chosen.value,
    within: marks.query?.within ? marks.value?.within : undefined,
  };
  useFollowing(box, scene, axisHeightPx + bands.length * bandPx);
  const error = rows.error ?? marks.error;
  const functions = functionItems(scene, useTheme());
  return (
    <div class="plot-view">
      <div class="toolbar">
        <Stepper {...props} marks={marks.value} />
        <span class="spacer" />
        <Controls {...props} scene={scene} />
      </div>
      <PanZoom
        box={box}
        span={span}
        limits={timeLimits(trace)}
        formatLength={formatSeconds}
        onChange={(next) => selectGradually(timeSelection(next, trace))}
      >
        <AxisStrip axis={topAxis(scale, formatSeconds(span.to - span.from), formatMoment)}>
          <Bands trace={trace} bands={bands} scale={scale} slots={scene?.slots} />
        </AxisStrip>
        {error && <Notice kind="error">{error}</Notice>}
        {!error && !scene && <Notice kind="loading">Loading…</Notice>}
        {scene && (
          <Canvas
            label="Timeline"
            heightPx={scene.layout.heightPx}
            draw={(context, _, theme) => drawScene({ context, scale, theme }, scene)}
            tip={(point) =>
              withBlock(tipFor(scene, targetAt(scene, scale, point)), blockTip(scene.overlay, scale, point))
            }
            onPick={(point) => pick(scene, targetAt(scene, scale, point))}
          />
        )}
        <div ref={below}>
          {counters.map((index) => (
            <CounterTrack key={index} {...props} index={index} span={span} />
          ))}
          <ResourceTracks {...props} span={span} roomPx={Math.round(trackShare * innerHeight)} />
        </div>
      </PanZoom>
      <footer>
        <Legend items={[...categoryItems(trace), ...lineItems(scene)]} />
        {functions.length > 0 && <Legend label="Functions" items={functions} />}
        <p class="status">{scene && status(scene)}</p>
      </footer>
      <CallPanel {...props} chosen={chosen} />
    </div>
  );
}
