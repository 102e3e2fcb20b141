// Loads all that the timeline shows for a selection, and decides between shares and single calls.
import { useMemo } from "preact/hooks";
import { encodeQuery, timeArgument, type Detail, type Routes } from "../../shell/api";
import { useData, useLoad } from "../../shell/data";
import { ownPatterns } from "../../shell/own_patterns";
import { formatRanks, parseRanks, type Selection } from "../../shell/selection";
import { selectedSpan } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import type { Overlay } from "../patterns/draw_marks";
import { modeOf, unexplained } from "../patterns/marks";
import { layOut, thinnestRowPx, type Contents, type Layout } from "./layout";
import { overlayOf } from "./marks";
import { groupRows, loadGroupStrip, loadStrips } from "./strips";

export interface Scene extends Contents {
  selection: Selection;
  layout: Layout;
  path?: Routes["path"];
  /** Names of phases. */
  folded: Set<string>;
  overlay?: Overlay;
  /** The window has more instances or breaks than an answer holds. */
  lacksMarks: boolean;
}

export const mostOpenRanks = 32;
export const mostRanksWithPhases = 64;
const mostTileRows = 256;
const mostTileBins = 2048;
/** With less room than this for each call, shares give the truer picture. */
const leastPxForCall = 2;

/** The `folded` parameter holds names of phases, one a line. */
export function foldedNames({ params }: Selection): string[] {
  return params.folded ? params.folded.split("\n") : [];
}

/** The last part of the selected phase's path, if the program marked it and so its visits are known. */
export function markedPhase({ selection, phases }: Scene): string | undefined {
  return phases?.names.find((name) => `/${selection.phase}`.endsWith(`/${name}`));
}

export function openRanks({ trace, selection }: ViewProps): number[] {
  return selection.params.open
    ? parseRanks(selection.params.open, trace.ranks.length).slice(0, mostOpenRanks)
    : [];
}

function legible(detail: Routes["detail"] | undefined, rows: number, widthPx: number): Detail | undefined {
  return detail && !detail.too_many && detail.calls.rank.length * leastPxForCall <= rows * widthPx
    ? detail
    : undefined;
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
  const open = openRanks(props);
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
  };

  const groups = useData("groups", params.group ? { ranks: selection.ranks, phase: selection.phase } : null);
  const grouped = useMemo(() => groups.value && groupRows(groups.value), [groups.value]);
  const strips = useLoad(
    measured ? `${encodeQuery(tileQuery)} ${grouped?.map(formatRanks).join(" ")}` : null,
    (signal) =>
      grouped
        ? Promise.all(grouped.map((group) => loadGroupStrip(tileQuery, group, signal)))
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
    measured && rowForEachRank ? { ...time, ...filter, ranks: selection.ranks, patterns: mode && 1 } : null,
    mode && text,
  );
  const phaseRanks = ranks.length <= mostRanksWithPhases ? selection.ranks : formatRanks([ranks[0], ...open]);
  const phases = useData(
    "phases",
    measured && trace.phases.length ? { ...time, ranks: phaseRanks, bins: Math.ceil(bins / 4) } : null,
  );
  const path = useData("path", measured && params.path ? { ...time, bins } : null);

  const all = legible(calls.value, ranks.length, plotWidthPx);
  const detail = useMemo(
    () => (all?.patterns && mode && mode !== "mark" ? unexplained(all, all.patterns) : all),
    [all, mode],
  );
  const instances = useData(
    "instances",
    measured && mode ? { ...time, ranks: selection.ranks, bins: Math.ceil(bins / 4) } : null,
    text,
  );
  const contents = strips.value && {
    trace,
    strips: strips.value,
    threadStrips: threads.value ?? [],
    detail,
    phases: phases.value,
  };
  const layout = useMemo(
    () => contents && layOut(contents, roomPx),
    [strips.value, threads.value, detail, phases.value, roomPx],
  );
  const overlay = useMemo(
    () => layout && mode && overlayOf(layout, mode, all, instances.value),
    [layout, mode, all, instances.value],
  );
  const lacksMarks = !all && instances.value?.complete === false;
  const folded = new Set(foldedNames(selection));
  return {
    scene: contents &&
      layout && { ...contents, selection, layout, folded, path: path.value, overlay, lacksMarks },
    error: [strips, groups, threads, calls, phases, path, instances].find((data) => data.error)?.error,
  };
}
