// A typed client for the routes in docs/viewer-api.md. Times are seconds, and -1 means none.

export type Columns<Name extends string> = Record<Name, number[]>;
/** A list repeats its parameter. */
export type Query = Record<string, string | string[] | number | undefined>;

export interface Site {
  function: string;
  /** Its short name; for a parallel region, that of the function around it. */
  label: string;
  /** An index of `categories`. */
  category: number;
  site: string | null;
  caller: string | null;
  file: number;
  line: number;
}

export interface Unseen {
  kind: string;
  ranks: number[];
  detail: string;
}

export interface TraceInfo {
  name: string;
  traces: string[];
  duration_s: number;
  complete: boolean;
  has_calls: boolean;
  has_streams: boolean;
  has_mesh: boolean;
  has_io: boolean;
  has_paging: boolean;
  has_probes: boolean;
  warnings: string[];
  unseen: Unseen[];
  sample_period_s: number;
  ranks: { host: string; threads: string[] }[];
  phases: string[];
  metrics: { name: string; unit: string; accumulates: boolean }[];
  files: string[];
  communicators: number;
  categories: string[];
  wait_kinds: string[];
  sites: Site[];
}

export interface Finding {
  kind: string;
  title: string;
  message: string;
  seconds: number | null;
  share: number | null;
  ranks: number[];
  site: string | null;
  caller: string | null;
  next: string | null;
  start_s: number | null;
  end_s: number | null;
  /** The index of a finding whose cost includes this one's. */
  part_of: number | null;
}

export type Row = Record<string, string | number | boolean | number[] | null>;

export interface Report<Tables = Record<string, Row[]>> {
  command: string;
  tables: Tables;
  summary: string[];
  findings: Finding[];
  warnings: string[];
}

export interface Field {
  name: string;
  unit: string;
  in_text: boolean;
  is_named_by_user: boolean;
  /** Of all rows, if the server holds them. */
  largest: number | null;
}

export interface TableLayout {
  title: string;
  /** How many there are in all. */
  rows: number;
  in_text: boolean;
  is_record: boolean;
  when_empty: string;
  fields: Field[];
}

export interface CommandInfo {
  name: string;
  help: string;
  options: { name: string; value: string; help: string }[];
}

/** A call, or with a `site` of -1 a stretch of time. */
export interface Instance {
  rank: number;
  thread: number;
  site: number;
  start_s: number;
  end_s: number;
}

type Found = { found: false } | (Instance & { found: true; cause_rank: number; cause_thread: number });

export interface Trips {
  total: number;
  /** The last to begin before the window's middle; 0 for none. */
  current: number;
  marks: Columns<"first" | "last" | "start_s" | "end_s">;
}

export interface Tile {
  from_s: number;
  bin_s: number;
  bins: number;
  categories: number;
  rows: { first: number; last: number; count: number; thread: number }[];
  /** Out of 255, for each row, bin and category. */
  shares: Uint8Array;
  /** If there are any, `shares` ends with a byte for each row and bin: 1 + an index of these, or 0. */
  functions: string[];
}

type CallColumn = "rank" | "thread" | "site" | "start_s" | "end_s";
type EnvelopeColumn = "tag" | "communicator" | "bytes";

/** A pattern with its parameters, on one group. */
export interface Variant {
  pattern: string;
  title: string;
  parameters: string;
  ranks: number[];
}

export type BreakKind = "missing" | "extra" | "misdirected";
type Breaks<Name extends string> = Columns<Name | "source" | "destination" | "intended"> & {
  kind: BreakKind[];
};

/** `calls`, `messages` and `collectives` give a row of `instances` for each row of a detail answer. */
export interface Owners {
  variants: Variant[];
  instances: Columns<"variant" | "broken">;
  calls: number[];
  messages: number[];
  collectives: number[];
  breaks: Breaks<"instance" | "message">;
}

export interface Detail {
  too_many?: false;
  from_s: number;
  to_s: number;
  calls: Columns<CallColumn | EnvelopeColumn | "depth" | "count" | "open" | "peer">;
  waits: Columns<"call" | "kind" | "start_s" | "end_s" | "cause" | "release">;
  messages: Columns<"source" | "destination" | "send" | "receive" | "start_s" | "end_s" | EnvelopeColumn>;
  collectives: Columns<"call" | "post" | "communicator" | "instance" | "kind" | "root">;
  flows: Columns<"from" | "to">;
  patterns?: Owners;
}

export interface MeshPicture {
  width: number;
  height: number;
  /** The step's, as its source counts. */
  number: number;
  dimensions: number;
  elements: number;
  /** The value that colour 255 stands for. */
  high: number;
  cut: number;
  halo_bytes: number;
  migrated: number;
  loads: number[];
  imbalances: number[];
  /** A count of pixels, their colour and their look, for each run. */
  runs: Uint8Array;
}

export interface MeshElement {
  id: string;
  centre: number[];
  cost: number;
  halo_bytes: number;
  part: number;
  level: number;
  moved: boolean;
}

export interface Routes {
  mesh: { metrics: string[]; metric: string; methods: string[]; steps: Columns<"start_s" | "end_s"> };
  "mesh/picture": MeshPicture;
  "mesh/element": MeshElement | { id: null };
  trace: TraceInfo;
  tile: Tile;
  detail: Detail | { too_many: true };
  phases: { names: string[]; visits: Columns<"rank" | "phase" | "depth" | "start_s" | "end_s" | "count"> };
  counter: { low: (number | null)[]; high: (number | null)[] };
  path: { steps: Columns<"rank" | "thread" | "start_s" | "end_s">; exact: boolean };
  call: Detail;
  marks: {
    rank: number;
    iterations: Trips;
    trips: Trips;
    regions: Columns<"site" | "start_s" | "end_s" | "whole">;
    within: Columns<"rank" | "start_s" | "end_s">;
  };
  loops: { loops: { site: number; trips: number }[] };
  trip: { start_s: number; end_s: number };
  longest: Found;
  instance: Found;
  value: { problem: string } | { problem?: undefined; value: number | null; shown: string };
  commands: { commands: CommandInfo[]; machines: string[] };
  search: { total: number; calls: Columns<CallColumn> };
  matrix: { size: number; block: number; count: number[]; bytes: number[]; wait_s: number[] };
  groups: { groups: { ranks: number[]; calls: number; useful_s: number }[] };
  source: {
    path: string;
    text: string | null;
    problem?: string;
    state?: "same" | "changed" | "newer" | "unknown";
    lines: Columns<"line" | "calls" | "mpi_s" | "wait_s" | "sampled_s" | "region_s" | "runtime_s">;
    continued: Columns<"first" | "last">;
  };
  "probe-lines": { lines: number[] };
  "probe-variables": { variables: Record<"variable" | "kind" | "type" | "null_because", string[]> };
  instances: {
    variants: Variant[];
    blocks: Columns<"variant" | "start_s" | "end_s" | "count" | "broken">;
    breaks: Breaks<"start_s" | "end_s">;
    complete: boolean;
  };
  library:
    | { patterns: { name: string; title: string; source: string; builtin: boolean; part: boolean }[] }
    | { size: number; parameters: string; drawing: string };
  [command: `result/${string}`]: {
    report: Report;
    layouts: Record<string, TableLayout>;
    short_names: { name: string; short: string }[];
    listings: { title: string; text: string }[];
  };
}

/** Leaves out what is undefined or empty. */
export function encodeQuery(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return new URLSearchParams(
    given.flatMap(([name, value]) => [value].flat().map((each) => [name, String(each)])),
  ).toString();
}

/** A time as the command line takes it. */
export function timeArgument(seconds: number | undefined): string | undefined {
  return seconds === undefined ? undefined : `${seconds.toFixed(9)}s`;
}

/** For each binary answer, the name of the bytes that follow its JSON. */
const binaryFields: Partial<Record<keyof Routes, string>> = { tile: "shares", "mesh/picture": "runs" };

function decodeBinary<Answer>(buffer: ArrayBuffer, field: string): Answer {
  const length = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  return { ...header, [field]: new Uint8Array(buffer, 4 + length) };
}

const longestUrl = 4000;
let shownRun = "";

/** Says which of the server's traces a request is about, unless it names its own. */
export function askAboutRun(run: string): void {
  shownRun = run;
}

export async function get<Route extends keyof Routes>(
  route: Route,
  query: Query,
  signal?: AbortSignal,
): Promise<Routes[Route]> {
  const headers = { "X-Rankscope-Token": new URLSearchParams(location.search).get("token") ?? "" };
  const body = encodeQuery({ trace: shownRun || 0, ...query });
  const posted = { ...headers, "Content-Type": "application/x-rankscope-parameters" };
  const response = await (
    body.length < longestUrl
      ? fetch(`api/${route}?${body}`, { headers, signal })
      : fetch(`api/${route}`, { headers: posted, signal, method: "POST", body })
  ).catch(() => {
    throw new Error("The server does not answer. Is 'rankscope view' still running?");
  });
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw new Error(body.error ?? `The server answered ${response.status} ${response.statusText}.`);
  }
  const field = binaryFields[route];
  return field ? decodeBinary<Routes[Route]>(await response.arrayBuffer(), field) : response.json();
}
