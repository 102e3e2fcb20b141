// The spectrum, the cumulative occupancy and the histograms of holding times.
import { Notice } from "../../shell/data";
import { formatCount, formatMoment, formatNumber, formatSeconds, formatShare } from "../../shell/format";
import type { Theme } from "../../shell/theme";
import type { Point } from "../../widgets/canvas";
import { Chart, drawLine, nearest, type ChartAxis, type Scales } from "../../widgets/chart";
import type { Fact } from "../../widgets/tooltip";
import { Card, largest } from "../common/parts";
import { Swatch } from "./picking";
import { groupBy, type Scene, type Tables } from "./tables";

interface Sample {
  state: string;
  x: number;
  y: number;
}

interface CurvesProps {
  label: string;
  scene: Scene;
  x: ChartAxis;
  y: ChartAxis;
  samples: Sample[];
  /** Upright dashed lines. */
  marks: { x: number; text: string }[];
  facts: (sample: Sample) => Fact[];
}

const least = (values: number[]) => values.reduce((low, value) => Math.min(low, value), Infinity);
const percent = (share: number) => `${formatNumber(share * 100)}%`;

/** The picked states, or else all. */
function inFocus<Row extends { state: string }>({ picked }: Scene, rows: Row[]): Row[] {
  const chosen = rows.filter((row) => picked.states.includes(row.state));
  return chosen.length > 0 ? chosen : rows;
}

function Curves({ label, scene, x, y, samples, marks, facts }: CurvesProps) {
  const draw = (context: CanvasRenderingContext2D, scales: Scales, theme: Theme) => {
    for (const [state, curve] of [...groupBy(samples, (sample) => sample.state)].reverse()) {
      context.strokeStyle = scene.colour(state);
      drawLine(context, scales, curve);
    }
    context.setLineDash([2, 4]);
    context.lineWidth = 1;
    context.strokeStyle = context.fillStyle = theme.text;
    marks.forEach((mark, index) => {
      const [xPx, yPx] = [scales.x(mark.x), scales.y(y.to) + 14 * index];
      const side = xPx > scales.x.range()[1] - 90 ? -1 : 1;
      context.beginPath();
      context.moveTo(xPx, yPx);
      context.lineTo(xPx, scales.y(0));
      context.stroke();
      context.textAlign = side > 0 ? "left" : "right";
      context.fillText(mark.text, xPx + 4 * side, yPx + 6);
    });
  };
  const tip = ({ xPx, yPx }: Point, scales: Scales) => {
    const found = nearest(samples, (s) => Math.hypot(scales.x(s.x) - xPx, scales.y(s.y) - yPx));
    return found && { title: found.state, facts: facts(found) };
  };
  return <Chart heightPx={220} {...{ label, x, y, draw, tip }} />;
}

/** The states of one cycle all have its period, which is named once. */
function distinctPeriods(periods: Tables["periods"]): Tables["periods"] {
  return periods.filter(
    (row, index) =>
      !periods.slice(0, index).some((before) => Math.abs(row.period_s / before.period_s - 1) < 0.05),
  );
}

export function Spectrum({ scene }: { scene: Scene }) {
  const rows = inFocus(scene, scene.tables.spectrum).filter((row) => row.frequency_hz > 0);
  const samples = rows.map((row) => ({ state: row.state, x: row.frequency_hz, y: row.power }));
  const periods = distinctPeriods(scene.tables.periods).slice(0, 3);
  const frequencies = samples.map((sample) => sample.x);
  const most = largest(samples.map((sample) => sample.y));
  return (
    <Card title="Spectrum" note="Of being in each state or not">
      {most === 0 ? (
        <Notice>No state comes and goes.</Notice>
      ) : (
        <Curves
          label="Spectrum"
          scene={scene}
          x={{
            title: "Frequency (Hz)",
            from: least(frequencies),
            to: largest(frequencies),
            log: true,
            label: formatNumber,
          }}
          y={{ title: "Power", from: 0, to: most * (1.1 + 0.1 * periods.length), label: percent }}
          samples={samples}
          marks={periods.map(({ period_s }) => ({ x: 1 / period_s, text: formatSeconds(period_s) }))}
          facts={({ x, y }) => [
            ["Period", formatSeconds(1 / x)],
            ["Frequency (Hz)", formatNumber(x)],
            ["Power", percent(y)],
          ]}
        />
      )}
      <ul class="legend" aria-label="Dominant periods">
        <li class="muted">{periods.length > 0 ? "Dominant periods:" : "No period stands out."}</li>
        {periods.map(({ period_s, power, state }) => (
          <li>
            <strong>{formatSeconds(period_s)}</strong> in <Swatch scene={scene} state={state} />, power{" "}
            {formatShare(power)}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Occupancy({ scene }: { scene: Scene }) {
  const { start_s, end_s, warm_up_s } = scene.about;
  const samples = inFocus(scene, scene.tables.occupancy).map((row) => ({
    ...row,
    x: row.time_s,
    y: row.share,
  }));
  const most = Math.min(1, 1.1 * largest(samples.map((sample) => sample.y))) || 1;
  return (
    <Card title="Cumulative occupancy" note="Level curves mean a steady run">
      <Curves
        label="Cumulative occupancy"
        scene={scene}
        x={{ title: "Time", from: start_s, to: end_s, label: formatMoment }}
        y={{ title: "Share of the time so far", from: 0, to: most, label: percent }}
        samples={samples}
        marks={warm_up_s ? [{ x: warm_up_s, text: "warm-up ends" }] : []}
        facts={({ x, y }) => [
          ["Up to", formatSeconds(x)],
          ["Share", formatShare(y)],
        ]}
      />
    </Card>
  );
}

function Histogram({ scene, state, bins }: { scene: Scene; state: string; bins: Tables["holding"] }) {
  const from = least(bins.map((bin) => bin.low_s)) / 1.2;
  const to = largest(bins.map((bin) => bin.high_s)) * 1.2;
  const x: ChartAxis = { title: "Holding time", from, to, log: true, label: formatSeconds };
  const most = largest(bins.map((bin) => bin.count));
  const y: ChartAxis = { title: "Visits", from: 0, to: most, whole: true, label: formatNumber };
  const draw = (context: CanvasRenderingContext2D, scales: Scales) => {
    context.fillStyle = scene.colour(state);
    for (const { low_s, high_s, count } of bins) {
      const [leftPx, floorPx] = [scales.x(low_s), scales.y(0)];
      const heightPx = Math.max(1.5, floorPx - scales.y(count));
      context.fillRect(leftPx, floorPx - heightPx, Math.max(2, scales.x(high_s) - leftPx - 1), heightPx);
    }
  };
  const tip = ({ xPx }: Point, scales: Scales) => {
    const bin = nearest(bins, (b) => Math.abs(scales.x(b.low_s) + scales.x(b.high_s) - 2 * xPx))!;
    const facts: Fact[] = [
      ["Held", `${formatSeconds(bin.low_s)} to ${formatSeconds(bin.high_s)}`],
      ["Visits", formatCount(bin.count)],
    ];
    return { title: state, facts };
  };
  return <Chart label={`Holding times of ${state}`} heightPx={130} {...{ x, y, draw, tip }} />;
}

export function Holding({ scene }: { scene: Scene }) {
  const { holding } = scene.tables;
  const bins = groupBy(holding, (bin) => bin.state);
  // A logarithmic axis has no place for visits of no length, so they are counted in words.
  const lasting = groupBy(
    holding.filter((bin) => bin.low_s > 0),
    (bin) => bin.state,
  );
  const instants = (state: string) => bins.get(state)?.find((bin) => bin.low_s === 0)?.count;
  const states = inFocus(
    scene,
    scene.states.filter((row) => bins.has(row.state)),
  );
  const note = bins.size < scene.states.length ? `Of the ${bins.size} largest states` : "";
  return (
    <Card title="Holding times" note={note}>
      <div class="state-histograms">
        {states.map(({ state, mean_holding_s, visits }) => (
          <div key={state}>
            <Swatch scene={scene} state={state} />{" "}
            <span class="muted">
              mean {formatSeconds(mean_holding_s)}, visits {formatCount(visits)}
              {instants(state) && ` (${formatCount(instants(state))} of no length)`}
            </span>
            {lasting.has(state) && <Histogram scene={scene} state={state} bins={lasting.get(state)!} />}
          </div>
        ))}
      </div>
    </Card>
  );
}
