// A typed client for the routes in docs/viewer-api.md. Times are seconds, and -1 means none.

export type Columns<Name extends string> = Record<Name, number[]>;
/** A list repeats its parameter. */
export type Query = Record<string, string | string[] | number | undefined>;

export interface Site {
  function: string;
  /** An index of `categories`. */
  category: number;
  site: string | null;
  caller: string | null;
  file: number;
  line: number;
}

export interface TraceInfo {
  name: string;
  traces: string[];
  duration_s: number;
  complete: boolean;
  has_calls: boolean;
  has_mesh: boolean;
  has_io: boolean;
  has_paging: boolean;
  has_probes: boolean;
  warnings: string[];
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
}

export type Row = Record<string, string | number | boolean | number[] | null>;

export interface Report<Tables = Record<string, Row[]>> {
  command: string;
  tables: Tables;
  summary: string[];
  findings: Finding[];
  warnings: string[];
}

export interface Tile {
  from_s: number;
  bin_s: number;
  bins: number;
  categories: number;
  rows: { first: number; last: number; count: number; thread: number }[];
  /** Out of 255, for each row, bin and category. */
  shares: Uint8Array;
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
  search: { total: number; calls: Columns<CallColumn> };
  matrix: { size: number; block: number; count: number[]; bytes: number[]; wait_s: number[] };
  groups: { groups: { ranks: number[]; calls: number; useful_s: number }[] };
  source: {
    path: string;
    text: string | null;
    problem?: string;
    lines: Columns<"line" | "calls" | "mpi_s" | "wait_s" | "sampled_s">;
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
  [command: `command/${string}`]: Report;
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

export async function get<Route extends keyof Routes>(
  route: Route,
  query: Query,
  signal?: AbortSignal,
  patternText = "",
): Promise<Routes[Route]> {
  const headers = { "X-Rankscope-Token": new URLSearchParams(location.search).get("token") ?? "" };
  const post = patternText ? { method: "POST", body: patternText } : {};
  const response = await fetch(`api/${route}?${encodeQuery(query)}`, { headers, signal, ...post }).catch(
    () => {
      throw new Error("The server does not answer. Is 'rankscope view' still running?");
    },
  );
  if (response.status === 414)
    throw new Error("The list of ranks or transforms is too long to send. Select fewer.");
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw new Error(body.error ?? `The server answered ${response.status} ${response.statusText}.`);
  }
  const field = binaryFields[route];
  return field ? decodeBinary<Routes[Route]>(await response.arrayBuffer(), field) : response.json();
}
