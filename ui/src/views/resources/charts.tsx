// The charts of the whole job along time: one file's offsets, the bandwidth, and the cumulative profile.
import { useMemo, useRef } from "preact/hooks";
import { Loaded, useCommand } from "../../shell/data";
import {
  formatBytes,
  formatCount,
  formatMoment,
  formatName,
  formatNumber,
  formatSeconds,
} from "../../shell/format";
import { selectGradually } from "../../shell/navigation";
import { selectionQuery } from "../../shell/selection";
import { selectedSpan, timeLimits, timeSelection, type Span } from "../../shell/span";
import { heatColour, seriesColours, useTheme, type Theme } from "../../shell/theme";
import type { ViewProps } from "../../shell/view";
import { HeatLegend, Legend } from "../../widgets/legend";
import { PanZoom } from "../../widgets/pan_zoom";
import {
  axisHeightPx,
  gutterPx,
  leftAxis,
  topAxis,
  type Band,
  type Painter,
  type Scale,
} from "../../widgets/plot";
import { baseName } from "../common/links";
import { Card, largest } from "../common/parts";
import { bandwidthBoxes, bandwidthOf, bar, BoxPlot, type Box } from "./boxes";
import {
  requestFacts,
  binnedQuery,
  colours,
  formatBandwidth,
  formatRate,
  sumBins,
  type Access,
  type BandwidthBin,
  type Load,
} from "./tables";

const topPx = axisHeightPx + 8;
const offsetBand = { topPx, heightPx: 190 };
const bandwidthBand = { topPx, heightPx: 190 };
const heightFor = (band: Band) => band.topPx + band.heightPx + 8;

const timeAxis = (scale: Scale) => topAxis(scale, "Time", formatMoment);

function axesOf(band: Band, levels: Span, label: (value: number) => string) {
  return (scale: Scale) => [timeAxis(scale), leftAxis(levels, band, label, scale.widthPx)];
}

function plotOffsets(accesses: Access[], theme: Theme) {
  const ranks = [...new Set(accesses.map((access) => access.rank))].sort((a, b) => a - b);
  const few = ranks.length <= seriesColours.length;
  // The scale's palest end would be lost on the background.
  const heat = (rank: number) =>
    heatColour(theme, 0.15 + (0.85 * (rank - ranks[0])) / (ranks.at(-1)! - ranks[0]));
  const colourOf = new Map(ranks.map((rank, index) => [rank, few ? seriesColours[index] : heat(rank)]));
  const low = accesses.reduce((least, access) => Math.min(least, access.offset), Infinity);
  const range = Math.max(1, largest(accesses.map((access) => access.end_offset)) - low);
  const boxes = accesses.map((access): Box => {
    const from = (access.offset - low) / range;
    const { topPx, heightPx } = bar(offsetBand, from, (access.end_offset - low) / range);
    return {
      start_s: access.start_s,
      end_s: access.end_s,
      topPx,
      heightPx: Math.max(2, heightPx),
      // Ranks whose requests interleave show through each other.
      colour: `${colourOf.get(access.rank)}b0`,
      tip: () => ({
        title: `${formatName(access.action)} by rank ${access.rank}`,
        facts: requestFacts(access, access.calls),
      }),
    };
  });
  const legend = few ? (
    <Legend items={ranks.map((rank) => ({ label: `Rank ${rank}`, colour: colourOf.get(rank)! }))} />
  ) : (
    <HeatLegend label="Rank" low={`${ranks[0]}`} high={`${ranks.at(-1)}`} />
  );
  const axes = axesOf(
    offsetBand,
    { from: low, to: low + range },
    range < low / 10 ? formatCount : formatBytes,
  );
  return { boxes, legend, axes: boxes.length > 0 ? axes : (scale: Scale) => [timeAxis(scale)] };
}

export function Offsets({ trace, selection, path }: ViewProps & { path: string }) {
  const query = { ...selectionQuery(selection), file: path, table: "offsets" };
  const data = useCommand<{ offsets: Access[] }>("io", query);
  const accesses = data.value?.tables.offsets ?? [];
  const theme = useTheme();
  const { boxes, legend, axes } = useMemo(() => plotOffsets(accesses, theme), [data.value, theme]);
  const box = useRef<HTMLDivElement>(null);
  const span = selectedSpan(selection, trace);
  const note = accesses.some((access) => access.calls > 1)
    ? "some boxes span several calls; zoom and drag as in the timeline"
    : boxes.length > 0 || data.loading
      ? "zoom and drag as in the timeline"
      : "no request with a known offset here";
  const zoomTo = (next: Span) =>
    selectGradually({ ...timeSelection(next, trace), params: { ...selection.params, path } });
  return (
    <Card title="Offsets" note={`${baseName(path)}; ${note}`} aside={legend}>
      <Loaded data={data}>
        {() => (
          <PanZoom
            box={box}
            span={span}
            limits={timeLimits(trace)}
            formatLength={formatSeconds}
            onChange={zoomTo}
          >
            <BoxPlot
              label="Offsets against time"
              heightPx={heightFor(offsetBand)}
              {...{ span, boxes, axes }}
            />
          </PanZoom>
        )}
      </Loaded>
    </Card>
  );
}

export function Bandwidth({ trace, selection }: ViewProps) {
  const span = selectedSpan(selection, trace);
  const query = { ...binnedQuery(span, selection.ranks, trace.ranks.length), phase: selection.phase };
  const data = useCommand<{ bandwidth: BandwidthBin[] }>("io", { ...query, table: "bandwidth" });
  const bins = useMemo(
    () => sumBins(data.value?.tables.bandwidth ?? [], (bin) => `${bin.start_s}`),
    [data.value],
  );
  const most = largest(bins.map(bandwidthOf));
  const legend = [
    { label: "Read", colour: colours.read },
    { label: "Write", colour: colours.write },
  ];
  return (
    <Card title="Bandwidth" note="All files, summed over ranks" aside={<Legend items={legend} />}>
      <Loaded data={data} empty={() => most === 0 && "Nothing was read or written here."}>
        {() => (
          <BoxPlot
            label="Bandwidth over time"
            heightPx={heightFor(bandwidthBand)}
            span={span}
            boxes={bins.flatMap((bin) => bandwidthBoxes(bin, bandwidthBand, most, "All files"))}
            axes={axesOf(bandwidthBand, { from: 0, to: most }, formatBandwidth)}
          />
        )}
      </Loaded>
    </Card>
  );
}

const loadPitchPx = 41;
const loads = [
  { id: "resident_bytes" as const, title: "Resident", colour: seriesColours[2], format: formatBytes },
  { id: "fault_rate" as const, title: "Fault rate", colour: colours.peak, format: formatRate },
  { id: "faults" as const, title: "Faults so far", colour: seriesColours[1], format: formatNumber },
  { id: "storage_read_bytes" as const, title: "Read so far", colour: colours.read, format: formatBytes },
  {
    id: "storage_written_bytes" as const,
    title: "Written so far",
    colour: colours.write,
    format: formatBytes,
  },
].map((load, index) => ({
  ...load,
  band: { topPx: axisHeightPx + 4 + index * loadPitchPx, heightPx: loadPitchPx - 5 },
}));

function LoadPlot({ rows, span }: { rows: Load[]; span: Span }) {
  const highest = loads.map(({ id }) => largest(rows.map((row) => row[id] ?? 0)));
  const boxes = rows.flatMap((row, index) => {
    const start_s = rows[index - 1]?.time_s ?? span.from;
    const tip = () => ({
      title: `At ${formatMoment(row.time_s, row.time_s - start_s)}`,
      facts: loads.map(({ id, title, format }): [string, string] => [title, format(row[id])]),
    });
    return loads.map(({ id, colour, band }, load): Box => {
      return { start_s, end_s: row.time_s, colour, tip, ...bar(band, 0, (row[id] ?? 0) / highest[load]) };
    });
  });
  const frame = (painter: Painter) => {
    const { context, scale, theme } = painter;
    loads.forEach(({ title, format, band }, load) => {
      context.fillStyle = theme.panel;
      context.fillRect(gutterPx, band.topPx, scale.widthPx, band.heightPx);
      context.fillStyle = theme.text;
      context.fillText(title, 0, band.topPx + 10);
      context.fillStyle = theme.muted;
      context.fillText(`to ${format(highest[load])}`, 0, band.topPx + 26);
    });
  };
  return (
    <BoxPlot
      label="The job's load over time"
      heightPx={heightFor(bandwidthBand)}
      axes={(scale) => [timeAxis(scale)]}
      {...{ span, boxes, frame }}
    />
  );
}

export function CumulativeProfile({ trace, selection }: ViewProps) {
  const span = selectedSpan(selection, trace);
  const data = useCommand<{ load: Load[] }>("paging", {
    ...binnedQuery(span, selection.ranks, trace.ranks.length),
    table: "load",
  });
  return (
    <Card title="Cumulative profile" note="Memory and storage, summed over ranks">
      <Loaded data={data} empty={({ tables }) => !tables.load?.length && "No counter was read here."}>
        {({ tables }) => <LoadPlot rows={tables.load} span={span} />}
      </Loaded>
    </Card>
  );
}
