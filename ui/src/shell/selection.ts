// The one selection that all views share, and its form in the URL and in requests.
import { encodeQuery, timeArgument, type Query } from "./api";

export const filterNames = [
  "function",
  "communicator",
  "tag",
  "min_bytes",
  "max_bytes",
  "min_duration",
  "max_duration",
  "file",
  "line",
] as const;

export type Filter = Partial<Record<(typeof filterNames)[number], string>>;

/** Names a call in a way that outlives any one answer. The site tells nested calls of one start apart. */
export interface CallKey {
  rank: number;
  thread: number;
  site: number;
  start_s: number;
}

export type Params = Record<string, string>;

export interface Selection {
  /** Which of several traces is shown, as an index; empty for the first. */
  run: string;
  /** A view's id; empty for the first. */
  view: string;
  from_s?: number;
  to_s?: number;
  /** As on the command line ("0-3,7"); empty for all. */
  ranks: string;
  phase: string;
  filter: Filter;
  call?: CallKey;
  /** The current view's own parameters. */
  params: Params;
  /** Those of the other views, as they were left. */
  parked: Record<string, Params>;
}

/** The parts of the selection that a view may or may not follow. */
export type Part = "time" | "ranks" | "phase" | "filter";

const unselected: Record<Part, Partial<Selection>> = {
  time: { from_s: undefined, to_s: undefined },
  ranks: { ranks: "" },
  phase: { phase: "" },
  filter: { filter: {} },
};

export const allParts = Object.keys(unselected) as Part[];

/** The change that selects everything in these respects. */
export function without(parts: Part[]): Partial<Selection> {
  return Object.assign({}, ...parts.map((part) => unselected[part]));
}

export function isNarrowed({ from_s, to_s, ranks, phase, filter }: Selection, part: Part): boolean {
  return Boolean(
    { time: from_s !== undefined || to_s !== undefined, ranks, phase, filter: hasFilter(filter) }[part],
  );
}

function finiteNumber(text: string | null | undefined): number | undefined {
  return text && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function parseCall(text: string | null): CallKey | undefined {
  const parts = (text ?? "").split("_").map(finiteNumber);
  if (parts.length !== 4 || !parts.every((part) => part !== undefined)) return undefined;
  const [rank, thread, site, start_s] = parts;
  return { rank, thread, site, start_s };
}

export function parseHash(hash: string): Selection {
  const fields = new URLSearchParams(hash.replace(/^#/, ""));
  const byView = new Map<string, Params>();
  for (const [key, value] of fields) {
    const [, view, name] = /^(\w+)\.(.*)$/.exec(key) ?? [];
    if (view) byView.set(view, { ...byView.get(view), [name]: value });
  }
  const { v: params = {}, ...parked } = Object.fromEntries(byView);
  return {
    run: fields.get("run") ?? "",
    view: fields.get("view") ?? "",
    from_s: finiteNumber(fields.get("from")),
    to_s: finiteNumber(fields.get("to")),
    ranks: fields.get("ranks") ?? "",
    phase: fields.get("phase") ?? "",
    filter: Object.fromEntries(
      filterNames.flatMap((name) => (fields.get(name) ? [[name, fields.get(name)]] : [])),
    ),
    call: parseCall(fields.get("call")),
    params,
    parked,
  };
}

export function formatHash(selection: Selection): string {
  const { run, view, from_s, to_s, ranks, phase, filter, call, params, parked } = selection;
  const own = Object.entries({ v: params, ...parked }).flatMap(([id, values]) =>
    Object.entries(values).map(([name, value]) => [`${id}.${name}`, value]),
  );
  return `#${encodeQuery({
    run,
    view,
    from: from_s?.toFixed(9),
    to: to_s?.toFixed(9),
    ranks,
    phase,
    ...filter,
    call: call && [call.rank, call.thread, call.site, call.start_s].join("_"),
    ...Object.fromEntries(own),
  })}`;
}

/** What the interface calls *selection*. Spread `selection.filter` beside it for *filter*. */
export function selectionQuery({ from_s, to_s, ranks, phase }: Selection): Query {
  return { from: timeArgument(from_s), to: timeArgument(to_s), ranks, phase };
}

/** The selection with its filter, for a command or a route whose own parameters have the filter's names. */
export function filteredQuery(selection: Selection): Query {
  const filter = Object.entries(selection.filter).map(([name, value]) => [`filter.${name}`, value]);
  return { ...selectionQuery(selection), ...Object.fromEntries(filter) };
}

export function hasFilter(filter: Filter): boolean {
  return Object.values(filter).some(Boolean);
}

/** The ranks below `count` that a list such as "0-3,7" names, in order. An empty list names all. */
export function parseRanks(text: string, count: number): number[] {
  const chosen = new Uint8Array(count).fill(text.trim() ? 0 : 1);
  for (const part of text.split(",")) {
    const range = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(part);
    if (range) chosen.fill(1, Number(range[1]), Number(range[2] ?? range[1]) + 1);
  }
  return [...chosen.keys()].filter((rank) => chosen[rank]);
}

export function formatRanks(ranks: readonly number[]): string {
  const runs: [number, number][] = [];
  for (const rank of [...new Set(ranks)].sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last?.[1] === rank - 1) last[1] = rank;
    else runs.push([rank, rank]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}
