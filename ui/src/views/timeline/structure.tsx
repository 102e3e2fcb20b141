// The program's structure above the timeline's rows: iterations, a chosen loop, and regions; and stepping through trips.
import { useRef } from "preact/hooks";
import { get, timeArgument, type Routes, type TraceInfo, type Trips } from "../../shell/api";
import { indexes } from "../../shell/calls";
import { useData, whileBusy } from "../../shell/data";
import { counted, formatCount, formatSeconds, tailOf } from "../../shell/format";
import { remark } from "../../shell/go_to";
import { useKeys } from "../../shell/keys";
import { select, setParams } from "../../shell/navigation";
import { around, selectedSpan, timeSelection } from "../../shell/span";
import { inkOn, mixColours } from "../../shell/theme";
import type { ViewProps } from "../../shell/view";
import { Canvas, fillFitted, type Point } from "../../widgets/canvas";
import { clipped, drawRowLabels, extentPx, gutterPx, type Scale } from "../../widgets/plot";
import type { Tip } from "../../widgets/tooltip";
import { baseName } from "../common/links";
import { functionColour, type FunctionSlots } from "./function_colours";

type Marks = Routes["marks"];

interface Mark {
  start_s: number;
  end_s: number;
  text: string;
  tip: Tip;
  /** Of a region, whose colour it takes. */
  name?: string;
}

export interface MarkBand {
  label: string;
  marks: Mark[];
}

export const bandPx = 17;
const tripMargin = 0.04;

export function useMarks({ trace, selection }: ViewProps, widthPx: number) {
  const { from, to } = selectedSpan(selection, trace);
  const { ranks, phase, params } = selection;
  const query = { from: timeArgument(from), to: timeArgument(to), ranks, within: phase, loop: params.loop };
  return useData("marks", widthPx > 1 ? { ...query, bins: Math.ceil(widthPx / 7) } : null);
}

function tripMarks({ marks: { first, last, start_s, end_s }, total }: Trips, noun: string): Mark[] {
  return indexes(first).map((row) => {
    const isOne = first[row] === last[row];
    const text = isOne ? formatCount(first[row]) : `${formatCount(first[row])}–${formatCount(last[row])}`;
    const tip: Tip = {
      title: `${noun}${isOne ? "" : "s"} ${text} of ${formatCount(total)}`,
      facts: [["Duration", formatSeconds(end_s[row] - start_s[row])]],
    };
    return { start_s: start_s[row], end_s: end_s[row], text, tip };
  });
}

function regionMarks(trace: TraceInfo, { site, start_s, end_s, whole }: Marks["regions"]): Mark[] {
  return indexes(site).map((row) => {
    const region = trace.sites[site[row]];
    const facts: Tip["facts"] = [
      whole[row]
        ? ["Duration", formatSeconds(end_s[row] - start_s[row])]
        : ["Duration", "too short to see; zoom in"],
    ];
    if (region.site) facts.push(["Site", baseName(region.site)]);
    if (region.label !== region.function) facts.push(["Region", region.function]);
    return {
      start_s: start_s[row],
      end_s: end_s[row],
      text: region.label,
      name: region.label,
      tip: { title: region.label, facts },
    };
  });
}

export function useBands({ trace, selection }: ViewProps, marks: Marks | undefined): MarkBand[] {
  // The band of regions stays once it has come, so that the rows do not jump.
  const hasRegions = useRef(false);
  if (!marks) return [];
  hasRegions.current ||= marks.regions.site.length > 0;
  const bands = [
    marks.iterations.total > 0 && { label: "Iterations", marks: tripMarks(marks.iterations, "Iteration") },
    marks.trips.total > 0 && {
      label: `Loop ${selection.params.loop}`,
      marks: tripMarks(marks.trips, "Trip"),
    },
    hasRegions.current && {
      label: trace.ranks.length > 1 ? `Regions of ${marks.rank}` : "Regions",
      marks: regionMarks(trace, marks.regions),
    },
  ];
  return bands.filter((band) => band !== false);
}

export function Bands({
  trace,
  bands,
  scale,
  slots,
}: {
  trace: TraceInfo;
  bands: MarkBand[];
  scale: Scale;
  slots?: FunctionSlots;
}) {
  const markAt = ({ xPx, yPx }: Point) =>
    bands[xPx < gutterPx ? -1 : Math.floor(yPx / bandPx)]?.marks.find(
      ({ start_s, end_s }) => start_s <= scale.fromPx(xPx) && scale.fromPx(xPx) <= end_s,
    );
  if (bands.length === 0) return null;
  return (
    <Canvas
      label="Iterations and regions"
      heightPx={bands.length * bandPx}
      draw={(context, _, theme) => {
        const painter = { context, scale, theme };
        drawRowLabels(
          painter,
          bands.map(({ label }, index) => ({ label, topPx: index * bandPx, heightPx: bandPx })),
        );
        const plain = mixColours(theme.background, theme.accent, 0.18);
        clipped(painter, scale.span, () =>
          bands.forEach(({ marks }, index) => {
            for (const { start_s, end_s, text, name } of marks) {
              const [leftPx, widthPx] = extentPx(scale, start_s, end_s);
              const fill =
                name === undefined ? plain : ((slots && functionColour(theme, slots, name)) ?? theme.compute);
              context.fillStyle = fill;
              context.fillRect(leftPx, index * bandPx + 1, Math.max(1, widthPx - 1), bandPx - 2);
              const textPx = Math.max(leftPx, gutterPx) + 3;
              context.fillStyle = inkOn(fill);
              const roomPx = leftPx + widthPx - textPx - 2;
              const brief = name === undefined ? text.replace(/–.*/, "–") : tailOf(text, 1);
              const label = context.measureText(text).width <= roomPx ? text : brief;
              if (name !== undefined || context.measureText(label).width <= roomPx)
                fillFitted(context, label, textPx, (index + 0.5) * bandPx + 1, roomPx);
            }
          }),
        );
      }}
      tip={(point) => markAt(point)?.tip}
      onPick={(point) => {
        const mark = markAt(point);
        if (mark) select(timeSelection(around(mark.start_s, mark.end_s, tripMargin), trace));
      }}
    />
  );
}

/** A line, or else names, since an address tells the program's author nothing. */
function placeOf({ sites }: TraceInfo, index: number): string {
  const { file, site, label, caller } = sites[index];
  if (file < 0 && caller) return `${label} in ${tailOf(caller.replace(/\(.*/, ""))}`;
  return baseName(site ?? label);
}

export function Stepper({ trace, selection, marks }: ViewProps & { marks?: Marks }) {
  const { loop = "" } = selection.params;
  const loops = useData("loops", marks?.iterations.total ? {} : null).value?.loops ?? [];
  const trips = loop ? marks?.trips : marks?.iterations;
  const total = trips?.total ?? 0;
  const isWhole = selection.from_s === undefined && selection.to_s === undefined;
  const current = isWhole ? 0 : (trips?.current ?? 0);
  const goTo = async (number: number) => {
    if (number < 1 || number > total) return;
    try {
      const { start_s, end_s } = await whileBusy(get("trip", { loop, number, ranks: selection.ranks }));
      select({ ...timeSelection(around(start_s, end_s, tripMargin), trace), call: undefined });
    } catch (error) {
      remark.set((error as Error).message);
    }
  };
  useKeys({ "[": () => goTo(current - 1), "]": () => goTo(current + 1) });
  if (!marks?.iterations.total) return null;
  return (
    <span class="controls" role="group" aria-label="Iterations">
      <select
        aria-label="Loop"
        class="short"
        value={loop}
        onChange={(event) => setParams({ loop: event.currentTarget.value })}
      >
        <option value="">Iteration</option>
        {loops.map(({ site, trips }, index) => (
          <option value={index + 1}>
            Loop {index + 1}: {counted(trips, "trip")} to {placeOf(trace, site)}
          </option>
        ))}
      </select>
      <button aria-label="Previous iteration" disabled={current <= 1} onClick={() => goTo(current - 1)}>
        ‹
      </button>
      <output>
        {current ? formatCount(current) : "–"} of {formatCount(total)}
      </output>
      <button aria-label="Next iteration" disabled={current >= total} onClick={() => goTo(current + 1)}>
        ›
      </button>
    </span>
  );
}
