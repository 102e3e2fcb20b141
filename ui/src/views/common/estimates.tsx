// Predictions against a setting, with their intervals, and what was measured.
import { Chart, drawLine, nearest, type ChartAxis } from "../../widgets/chart";
import { Legend, type LegendItem } from "../../widgets/legend";
import type { Fact } from "../../widgets/tooltip";
import { largest } from "./parts";

export interface Estimate {
  x: number;
  /** The setting, in words. */
  at: string;
  measured?: number | null;
  predicted?: number | null;
  low?: number | null;
  high?: number | null;
}

interface EstimatesProps {
  label: string;
  points: Estimate[];
  x: Pick<ChartAxis, "title" | "label">;
  y: Pick<ChartAxis, "title"> & { label: (value: number) => string };
}

const known = (value: unknown): value is number => typeof value === "number";

export function Estimates({ label, points: unsorted, x, y }: EstimatesProps) {
  const points = [...unsorted].sort((a, b) => a.x - b.x);
  const [first, last] = [points[0].x, points.at(-1)!.x];
  const log = first > 0 && last >= 8 * first;
  const margin = log ? (last / first) ** 0.04 : (last - first || 1) * 0.04;
  const span = log
    ? { from: first / margin, to: last * margin }
    : { from: first - margin, to: last + margin };
  const values = points.flatMap((point) =>
    [point.measured, point.predicted, point.low, point.high].filter(known),
  );
  const items: LegendItem[] = [
    { label: "Predicted, with its interval", colour: "var(--accent)", shape: "line" },
  ];
  if (points.some((point) => known(point.measured))) items.push({ label: "Measured", colour: "var(--text)" });
  return (
    <>
      <Chart
        label={label}
        heightPx={240}
        x={{ ...x, ...span, log, ticks: [...new Set(points.map((point) => point.x))] }}
        y={{ ...y, from: Math.min(0, ...values), to: 1.05 * largest(values) }}
        draw={(context, scales, theme) => {
          context.strokeStyle = theme.accent;
          drawLine(
            context,
            scales,
            points.flatMap(({ x, predicted }) => (known(predicted) ? { x, y: predicted } : [])),
          );
          for (const { x, measured, predicted, low, high } of points) {
            const xPx = scales.x(x);
            context.fillStyle = `${theme.accent}50`;
            if (known(low) && known(high))
              context.fillRect(xPx - 4, scales.y(high), 8, scales.y(low) - scales.y(high));
            context.fillStyle = theme.accent;
            if (known(predicted)) context.fillRect(xPx - 4, scales.y(predicted) - 1.5, 8, 3);
            context.fillStyle = theme.text;
            if (known(measured)) context.fillRect(xPx - 3, scales.y(measured) - 3, 6, 6);
          }
        }}
        tip={({ xPx }, scales) => {
          const { at, measured, predicted, low, high } = nearest(points, (point) =>
            Math.abs(scales.x(point.x) - xPx),
          )!;
          const facts = Object.entries({ Measured: measured, Predicted: predicted, Low: low, High: high });
          return {
            title: at,
            facts: facts.flatMap(([name, value]): Fact[] => (known(value) ? [[name, y.label(value)]] : [])),
          };
        }}
      />
      <Legend items={items} />
    </>
  );
}
