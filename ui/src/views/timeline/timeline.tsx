// The timeline view: a row for each rank along time. Its parameters are `open` (ranks), `folded` (phases),
// `counters`, `path`, `group`, `patterns`, `hideLinks` and `hideResources`.
import { useRef } from "preact/hooks";
import { keyOf, otherWaits } from "../../shell/calls";
import { Notice } from "../../shell/data";
import { formatCount, formatMoment, formatSeconds } from "../../shell/format";
import { select, selectGradually, setParams } from "../../shell/navigation";
import { formatRanks, hasFilter } from "../../shell/selection";
import { selectedSpan, timeLimits, timeSelection } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import { CallPanel } from "../../widgets/call_panel";
import { Canvas, useSize } from "../../widgets/canvas";
import { categoryItems, Legend, type LegendItem } from "../../widgets/legend";
import { PanZoom } from "../../widgets/pan_zoom";
import { axisHeightPx, drawAxis, makeScale } from "../../widgets/plot";
import { PatternChoice, patternItems, patternStatus } from "../patterns/controls";
import { blockTip, withBlock } from "../patterns/draw_marks";
import { ResourceTracks, tracksHeightPx } from "../resources/tracks";
import { counterHeightPx, CounterTrack } from "./counter";
import { drawScene } from "./draw";
import { targetAt, tipFor, type Target } from "./pointing";
import {
  foldedNames,
  markedPhase,
  mostOpenRanks,
  mostRanksWithPhases,
  openRanks,
  useScene,
  type Scene,
} from "./scene";

function toggled<T>(list: T[], item: T): T[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

function pick(scene: Scene, target: Target | undefined): void {
  const { detail, phases, selection } = scene;
  if (target?.kind === "label") {
    const { ranks } = target.row;
    if (ranks.length > 1) select({ ranks: formatRanks(ranks), params: { ...selection.params, group: "" } });
    else setParams({ open: formatRanks(toggled(openRanks(scene), ranks[0]).slice(-mostOpenRanks)) });
  } else if (target?.kind === "phase") {
    setParams({
      folded: toggled(foldedNames(selection), phases!.names[phases!.visits.phase[target.index]]).join("\n"),
    });
  } else if (target?.kind === "call") {
    select({ call: keyOf(detail!, target.index) });
  } else if (target?.kind === "message") {
    const call = Math.max(detail!.messages.send[target.index], detail!.messages.receive[target.index]);
    if (call >= 0) select({ call: keyOf(detail!, call) });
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
      : "Zoom in for calls and messages.";
  return [
    detail
      ? `All ${formatCount(detail.calls.rank.length)} calls and ${formatCount(detail.messages.send.length)} messages of this window${overlay && overlay.mode !== "mark" ? " that no pattern explains" : ""}.`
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
    selection.phase && !markedPhase(scene) && "The selected phase does not narrow the timeline.",
    markedPhase(scene) &&
      (widest > 1 || strips.length > mostRanksWithPhases) &&
      "Select fewer ranks to see the phase marked.",
    path && !path.exact && "The critical path is shown on the rank that holds most of each column.",
  ]
    .filter(Boolean)
    .join(" ");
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
  return (
    <span class="controls">
      {toggle("Messages", "hideLinks", "1", !params.hideLinks)}
      {toggle("Critical path", "path")}
      {toggle("Group alike", "group")}
      {(trace.has_io || trace.has_paging) &&
        toggle("Faults and I/O", "hideResources", "1", !params.hideResources)}
      {single.length > 0 && single.length <= mostOpenRanks && toggle("Threads", "open", formatRanks(single))}
      {scene?.phases &&
        scene.phases.names.length > 0 &&
        toggle("Fold phases", "folded", scene.phases.names.join("\n"))}
      <PatternChoice selection={selection} />
      {trace.metrics.length > 0 && (
        <select
          aria-label="Counters"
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
  const belowPx = counters.length * counterHeightPx + tracksHeightPx(trace, selection);
  const roomPx = heightPx - axisHeightPx - Math.min(heightPx * 0.6, belowPx);
  const { scene, error } = useScene(props, scale.widthPx, roomPx);
  return (
    <div class="plot-view">
      <div class="toolbar">
        <Legend items={categoryItems} />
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
        <div class="axis">
          <Canvas
            label="Time axis"
            heightPx={axisHeightPx}
            draw={(context, _, theme) =>
              drawAxis({ context, scale, theme }, formatSeconds(span.to - span.from), formatMoment)
            }
          />
        </div>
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
        {counters.map((index) => (
          <CounterTrack key={index} {...props} index={index} span={span} />
        ))}
        <ResourceTracks {...props} span={span} />
      </PanZoom>
      <footer>
        <p class="status">{scene && status(scene)}</p>
        <Legend items={lineItems(scene)} />
      </footer>
      <CallPanel {...props} detail={scene?.detail} />
    </div>
  );
}
