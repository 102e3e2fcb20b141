// The tracks under the timeline: each rank's page faults and its I/O. Many ranks share a row.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { TraceInfo } from "../../shell/api";
import { Notice, useCommand } from "../../shell/data";
import { formatBytes, formatCount } from "../../shell/format";
import { formatRanks, parseRanks } from "../../shell/selection";
import type { Span } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import { Legend, type LegendItem } from "../../widgets/legend";
import { drawRowLabels, gutterPx, type Band, type Painter } from "../../widgets/plot";
import { describeRanks } from "../common/links";
import { largest } from "../common/parts";
import { bandwidthBoxes, bandwidthOf, bar, BoxPlot, type Box } from "./boxes";
import "./resources.css";
import {
  binnedQuery,
  callFacts,
  colours,
  formatBandwidth,
  formatRate,
  sumBins,
  timeFact,
  type BandwidthBin,
  type IoCall,
  type SkylineBin,
} from "./tables";

const mostRows = 16;
const mostCalls = 3000;
const tallestRowPx = 24;
const thinnestRowPx = 5;

type Row = Band & { ranks: number[]; label: string };

interface Rows {
  all: Row[];
  ofRank: Map<number, Row>;
  heightPx: number;
  /** How many ranks share a row. */
  sharing: number;
}

function rowsFor(trace: TraceInfo, chosen: string, roomPx: number): Rows {
  const ranks = parseRanks(chosen, trace.ranks.length);
  const sharing = Math.max(
    1,
    Math.ceil(ranks.length / Math.min(mostRows, Math.floor(roomPx / thinnestRowPx))),
  );
  const length = Math.ceil(ranks.length / sharing);
  const pitchPx = Math.min(tallestRowPx, Math.floor(roomPx / length));
  const all = Array.from({ length }, (_, index): Row => {
    const members = ranks.slice(index * sharing, (index + 1) * sharing);
    const list = formatRanks(members);
    const label = members.length === 1 ? `Rank ${list}` : `Ranks ${list.replace(/,.*/, ", …")}`;
    return { ranks: members, label, topPx: index * pitchPx, heightPx: pitchPx - (pitchPx > 12 ? 3 : 1) };
  });
  const ofRank = new Map(all.flatMap((row) => row.ranks.map((rank) => [rank, row] as const)));
  return { all, ofRank, heightPx: length * pitchPx + 2, sharing };
}

interface TrackProps {
  rows: Rows;
  span: Span;
  ranks: string;
}

interface Contents {
  title: string;
  legend: LegendItem[];
  boxes: Box[];
  error?: string;
  children: ComponentChildren;
}

function Track({ rows, span, title, legend, boxes, error, children }: TrackProps & Contents) {
  const frame = (painter: Painter) => {
    painter.context.fillStyle = painter.theme.panel;
    for (const row of rows.all)
      painter.context.fillRect(gutterPx, row.topPx, painter.scale.widthPx, row.heightPx);
    drawRowLabels(painter, rows.all);
  };
  return (
    <section aria-label={title}>
      <div class="track-heading">
        <strong style={{ width: gutterPx }}>{title}</strong>
        {boxes.length > 0 && <Legend items={legend} />}
        <span class="muted">{children}</span>
      </div>
      {error && <Notice kind="error">{error}</Notice>}
      {!error && boxes.length > 0 && (
        <BoxPlot label={`${title} by rank`} heightPx={rows.heightPx} {...{ span, boxes, frame }} />
      )}
    </section>
  );
}

/** Where ranks share a row, a mean would hide the one that pages, so the highest is kept. */
function skylineBoxes(bins: SkylineBin[], rows: Rows, most: number): Box[] {
  const highest = new Map<string, [SkylineBin, Row]>();
  for (const bin of bins) {
    const row = rows.ofRank.get(bin.rank);
    if (!row || bin.rate === null) continue;
    const key = `${row.topPx} ${bin.start_s}`;
    if (bin.rate > (highest.get(key)?.[0].rate ?? -1)) highest.set(key, [bin, row]);
  }
  return [...highest.values()].map(([bin, row]) => ({
    start_s: bin.start_s,
    end_s: bin.end_s,
    colour: bin.is_peak ? colours.peak : colours.background,
    ...bar(row, 0, bin.rate! / most),
    tip: () => ({
      title: `${bin.is_peak ? "A peak of faults" : "Faults"} on rank ${bin.rank}`,
      facts: [
        ["Faults", formatRate(bin.rate)],
        ["Major", formatRate(bin.major_rate)],
        ["Resident", formatBytes(bin.resident_bytes)],
        timeFact(bin),
      ],
    }),
  }));
}

function FaultTrack(props: TrackProps) {
  const { rows, span, ranks } = props;
  const query = { ...binnedQuery(span, ranks, rows.ofRank.size), table: "skyline" };
  const { value, error } = useCommand<{ skyline: SkylineBin[] }>("paging", query);
  const { most, boxes } = useMemo(() => {
    const bins = value?.tables.skyline ?? [];
    const most = largest(bins.map((bin) => bin.rate ?? 0));
    return { most, boxes: most > 0 ? skylineBoxes(bins, rows, most) : [] };
  }, [value, rows]);
  const legend = [
    { label: "Peak", colour: colours.peak },
    { label: "Background", colour: colours.background },
  ];
  return (
    <Track {...props} title="Page faults" {...{ legend, boxes, error }}>
      {value && (most > 0 ? `A full row is ${formatRate(most)}` : "None here")}
      {most > 0 && rows.sharing > 1 && `; each shows the highest of ${formatCount(rows.sharing)} ranks`}
    </Track>
  );
}

function callBoxes(calls: IoCall[], rows: Rows): Box[] {
  const colourOf = ({ action }: IoCall) =>
    action === "read" || action === "write" ? colours[action] : colours.metadata;
  const parents = new Set(calls.map((call) => call.parent));
  return calls.flatMap((call) => {
    const row = rows.ofRank.get(call.rank);
    if (!row) return [];
    const [from, to] = call.parent !== null ? [0, 0.35] : parents.has(call.function) ? [0.42, 1] : [0, 1];
    const { topPx, heightPx } = bar(row, from, to);
    const tip = () => ({ title: `${call.function} on rank ${call.rank}`, facts: callFacts(call) });
    return { start_s: call.start_s, end_s: call.end_s, topPx, heightPx, colour: colourOf(call), tip };
  });
}

function rateBoxes(bins: BandwidthBin[], rows: Rows): { most: number; boxes: Box[] } {
  const known = bins.filter((bin) => rows.ofRank.has(bin.rank));
  const sums = sumBins(known, (bin) => `${rows.ofRank.get(bin.rank)!.topPx} ${bin.start_s}`);
  const most = largest(sums.map(bandwidthOf));
  const titles = new Map(rows.all.map((row) => [row, describeRanks(row.ranks)]));
  const boxes = sums.flatMap((bin) => {
    const row = rows.ofRank.get(bin.rank)!;
    return bandwidthBoxes(bin, row, most, titles.get(row)!);
  });
  return { most, boxes };
}

function IoTrack(props: TrackProps) {
  const { rows, span, ranks } = props;
  const query = binnedQuery(span, ranks, rows.ofRank.size);
  const listed = useCommand<{ calls: IoCall[] }>("io", {
    ...query,
    table: "calls",
    "page.rows": mostCalls + 1,
  });
  const calls = listed.value?.tables.calls ?? [];
  const tooMany = calls.length > mostCalls;
  const binned = useCommand<{ bandwidth: BandwidthBin[] }>(
    "io",
    tooMany ? { ...query, table: "bandwidth" } : null,
  );
  const { most, boxes } = useMemo(
    () =>
      tooMany
        ? rateBoxes(binned.value?.tables.bandwidth ?? [], rows)
        : { most: 0, boxes: callBoxes(calls, rows) },
    [listed.value, binned.value, rows],
  );
  const legend = [
    { label: "Read", colour: colours.read },
    { label: "Write", colour: colours.write },
    ...(tooMany ? [] : [{ label: "Metadata", colour: colours.metadata }]),
  ];
  const summed = rows.sharing > 1 ? `, summed over ${formatCount(rows.sharing)} ranks` : "";
  const nested = calls.some((call) => call.parent !== null) ? "; those made within MPI-IO lie lower" : "";
  return (
    <Track {...props} title="I/O" {...{ legend, boxes }} error={listed.error ?? binned.error}>
      {binned.value && `A full row is ${formatBandwidth(most)}${summed}; zoom in for calls`}
      {listed.value && !tooMany && (calls.length > 0 ? `Every call${nested}` : "None here")}
    </Track>
  );
}

/** Each takes at most `roomPx` below its heading, and none while it is empty. */
export function ResourceTracks({
  trace,
  selection,
  span,
  roomPx,
}: ViewProps & { span: Span; roomPx: number }) {
  const { ranks, params } = selection;
  const rows = useMemo(
    () => rowsFor(trace, ranks, Math.max(2 * thinnestRowPx, roomPx)),
    [trace, ranks, roomPx],
  );
  if (params.hideResources) return null;
  return (
    <>
      {trace.has_paging && <FaultTrack {...{ rows, span, ranks }} />}
      {trace.has_io && <IoTrack {...{ rows, span, ranks }} />}
    </>
  );
}
