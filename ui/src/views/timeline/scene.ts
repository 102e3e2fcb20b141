// Loads all that the timeline shows for a selection, and decides between shares and single calls.
import { useMemo } from "preact/hooks";
import { encodeQuery, timeArgument, type Detail, type Routes } from "../../shell/api";
import { useData, useLoad } from "../../shell/data";
import { openRanks } from "../../shell/go_to";
import { ownPatterns } from "../../shell/own_patterns";
import { formatRanks, hasFilter, parseRanks, type Selection } from "../../shell/selection";
import { selectedSpan } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import type { Overlay } from "../patterns/draw_marks";
import { modeOf, unexplained } from "../patterns/marks";
import { slotsFor, type FunctionSlots } from "./function_colours";
import { layOut, thinnestRowPx, type Contents, type Layout } from "./layout";
import { overlayOf } from "./marks";
import { groupRows, loadStrips } from "./strips";

export interface Scene extends Contents {
  selection: Selection;
  layout: Layout;
  path?: Routes["path"];
  /** Names of phases. */
  folded: Set<string>;
  overlay?: Overlay;
  slots: FunctionSlots;
  /** The selected call and its partners. */
  chosen?: Detail;
  /** The time of the selected phase. */
  within?: Routes["marks"]["within"];
  /** The window has more instances or breaks than an answer holds. */
  lacksMarks: boolean;
}

const mostRanksWithPhases = 64;
const mostTileRows = 256;
const mostTileBins = 2048;
/** With less room than this for each call, shares give the truer picture. */
const leastPxForCall = 2;
const leastPxForWideCall = 4;

/** The `folded` parameter holds names of phases, one a line. */
export function foldedNames({ params }: Selection): string[] {
  return params.folded ? params.folded.split("\n") : [];
}

/** Each level of calls of an open thread has room of its own, and a closed row shows only the main thread's. */
function legible(
  detail: Routes["detail"] | undefined,
  rows: number,
  open: number[],
  widthPx: number,
): Detail | undefined {
  if (!detail || detail.too_many) return undefined;
  const { rank, thread, depth } = detail.calls;
  const levels = new Set<number>();
  let shown = 0;
  rank.forEach((number, call) => {
    const place = open.indexOf(number);
    if (place >= 0) levels.add((depth[call] * 2 ** 16 + thread[call]) * open.length + place);
    if (place >= 0 || thread[call] === 0) ++shown;
  });
  return shown * leastPxForCall <= (rows - open.length + levels.size) * widthPx ? detail : undefined;
}

export function useScene(
  props: ViewProps,
  plotWidthPx: number,
  roomPx: number,
): { scene?: Scene; error?: string } {
  const { trace, selection } = props;
  const { params, filter } = selection;
  const span = selectedSpan(selection, trace);
  const ranks = useMemo(() => parseRanks(selection.ranks, trace.ranks.length), [selection.ranks]);
  const open = useMemo(
    () => openRanks(trace, params).filter((rank) => ranks.includes(rank)),
    [params.open, ranks],
  );
  const measured = plotWidthPx > 1;
  const time = { from: timeArgument(span.from), to: timeArgument(span.to) };
  const bins = Math.min(mostTileBins, Math.round(plotWidthPx * 1.4));
  const rows = Math.max(1, Math.min(mostTileRows, Math.floor(roomPx / thinnestRowPx)));
  const tileQuery = {
    ...time,
    ...filter,
    ranks: selection.ranks,
    bins,
    rows: Math.min(rows, ranks.length) || 1,
    functions: hasFilter(filter) ? undefined : 1,
  };

  const groups = useData("groups", params.group ? { ranks: selection.ranks, phase: selection.phase } : null);
  const grouped = useMemo(() => groups.value && groupRows(groups.value), [groups.value]);
  const strips = useLoad(
    measured ? `${encodeQuery(tileQuery)} ${grouped?.map(formatRanks).join(" ")}` : null,
    (signal) =>
      grouped
        ? Promise.all(
            grouped.map(
              async (group) =>
                (await loadStrips({ ...tileQuery, ranks: formatRanks(group), rows: 1 }, group, signal))[0],
            ),
          )
        : loadStrips(tileQuery, ranks, signal),
  );
  const threadQuery = { ...tileQuery, ranks: formatRanks(open), rows: mostTileRows, threads: 1 };
  const threads = useLoad(measured && open.length ? encodeQuery(threadQuery) : null, (signal) =>
    loadStrips(threadQuery, open, signal),
  );

  const rowForEachRank = grouped ? grouped.length === ranks.length : ranks.length <= rows;
  const [mode, text] = [modeOf(selection), ownPatterns.use()];
  const calls = useData(
    "detail",
    measured && rowForEachRank
      ? { ...time, ...filter, ranks: selection.ranks, patterns: mode && 1, body: mode && text }
      : null,
  );
  const phaseRanks = ranks.length <= mostRanksWithPhases ? selection.ranks : formatRanks([ranks[0], ...open]);
  const phases = useData(
    "phases",
    measured && trace.phases.length ? { ...time, ranks: phaseRanks, bins: Math.ceil(bins / 4) } : null,
  );
  const path = useData("path", measured && params.path ? { ...time, bins } : null);

  const all = useMemo(
    () => legible(calls.value, ranks.length, open, plotWidthPx),
    [calls.value, open, plotWidthPx],
  );
  const lacksCalls = !all && (calls.value !== undefined || !rowForEachRank);
  const wideQuery = {
    ...time,
    ...filter,
    ranks: formatRanks(open),
    bins: Math.ceil(plotWidthPx / leastPxForWideCall),
  };
  const widest = useData("detail", measured && lacksCalls && open.length && !params.flat ? wideQuery : null);
  const wide = widest.value?.too_many ? undefined : widest.value;
  const detail = useMemo(
    () => (all?.patterns && mode && mode !== "mark" ? unexplained(all, all.patterns) : all),
    [all, mode],
  );
  const instances = useData(
    "instances",
    measured && mode ? { ...time, ranks: selection.ranks, bins: Math.ceil(bins / 4), body: text } : null,
  );
  const contents = strips.value && {
    trace,
    strips: strips.value,
    threadStrips: threads.value ?? [],
    detail,
    wide,
    phases: phases.value,
    isFlat: Boolean(params.flat),
  };
  const layout = useMemo(
    () => contents && layOut(contents, roomPx),
    [strips.value, threads.value, detail, wide, phases.value, params.flat, roomPx],
  );
  const overlay = useMemo(
    () => layout && mode && overlayOf(layout, mode, all, instances.value),
    [layout, mode, all, instances.value],
  );
  const slots = useMemo(
    () => slotsFor(layout?.rows.flatMap((row) => row.lanes.map((lane) => lane.strip)) ?? []),
    [layout],
  );
  const lacksMarks = !all && instances.value?.complete === false;
  const folded = new Set(foldedNames(selection));
  return {
    scene: contents &&
      layout && { ...contents, selection, layout, folded, path: path.value, overlay, lacksMarks, slots },
    error: [strips, groups, threads, calls, widest, phases, path, instances].find((data) => data.error)
      ?.error,
  };
}
