// The rows of the `io` and `paging` commands that the viewer draws, and how it asks for them.
import { timeArgument, type Query } from "../../shell/api";
import { formatBytes, formatCount, formatMoment, formatNumber, formatSeconds } from "../../shell/format";
import type { Span } from "../../shell/span";
import type { Fact } from "../../widgets/tooltip";
import { baseName, type Placed } from "../common/links";

export interface Timed {
  start_s: number;
  end_s: number;
}

export interface Moved {
  bytes_read: number;
  bytes_written: number;
}

export interface SkylineBin extends Timed {
  rank: number;
  rate: number | null;
  major_rate: number | null;
  resident_bytes: number | null;
  is_peak: boolean;
}

export interface Load {
  time_s: number;
  resident_bytes: number | null;
  fault_rate: number | null;
  faults: number | null;
  storage_read_bytes: number | null;
  storage_written_bytes: number | null;
}

export type BandwidthBin = Timed & Moved & { rank: number };

interface Request extends Timed {
  path: string;
  rank: number;
  action: string;
  offset: number | null;
  bytes: number;
}

/** Where there are many, it joins requests that follow each other in time. */
export interface Access extends Request {
  offset: number;
  end_offset: number;
  calls: number;
}

export interface IoCall extends Request, Placed {
  function: string;
  layer: string;
  count: number;
  parent: string | null;
}

export const colours = {
  background: "#8a97a8",
  peak: "#d55e00",
  read: "#2f8fd0",
  write: "#a35cc0",
  metadata: "#8a97a8",
};

const mostBins = 300;
const fewestBins = 12;
const mostRows = 50_000;

/** A table with a row for each rank and bin gets fewer bins as ranks grow, so that its answer stays small. */
export function binnedQuery(span: Span, ranks: string, rankCount: number): Query {
  const points = Math.max(fewestBins, Math.min(mostBins, Math.floor(mostRows / rankCount)));
  return { from: timeArgument(span.from), to: timeArgument(span.to), ranks, points };
}

export const formatRate = (rate: number | null) => `${formatNumber(rate)}/s`;
export const formatBandwidth = (rate: number | null) => `${formatBytes(rate)}/s`;
export const perSecond = (amount: number, { start_s, end_s }: Timed) => amount / (end_s - start_s) || 0;

export function timeFact({ start_s, end_s }: Timed): Fact {
  return ["Time", `${formatSeconds(end_s - start_s)} from ${formatMoment(start_s, (end_s - start_s) / 10)}`];
}

export function requestFacts(access: Request, calls: number): Fact[] {
  return [
    ["File", access.path],
    ["Size", formatBytes(access.bytes) + (calls > 1 ? ` in ${formatCount(calls)} calls` : "")],
    ["Offset", formatCount(access.offset)],
    timeFact(access),
  ];
}

export function callFacts(call: IoCall): Fact[] {
  const facts: (Fact | false)[] = [
    ["Line", call.site ? baseName(call.site) : "unknown"],
    call.parent !== null && ["Within", call.parent],
  ];
  return [...requestFacts(call, call.count), ...facts.filter((fact) => fact !== false)];
}

/** The sum of the bins that have the same key. */
export function sumBins(bins: BandwidthBin[], keyOf: (bin: BandwidthBin) => string): BandwidthBin[] {
  const sums = new Map<string, BandwidthBin>();
  for (const bin of bins) {
    const sum = sums.get(keyOf(bin));
    if (!sum) sums.set(keyOf(bin), { ...bin });
    else {
      sum.bytes_read += bin.bytes_read;
      sum.bytes_written += bin.bytes_written;
    }
  }
  return [...sums.values()];
}
