// A track for one counter: the range of its values over the selected ranks, along time.
import { timeArgument, type TraceInfo } from "../../shell/api";
import { Loaded, useData } from "../../shell/data";
import { formatBytes, formatNumber, formatSeconds } from "../../shell/format";
import type { Span } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import { Canvas } from "../../widgets/canvas";
import { clipped, gutterPx, makeScale, type Painter } from "../../widgets/plot";

const counterHeightPx = 60;
const marginPx = 6;
const bins = 400;

type Metric = TraceInfo["metrics"][number];

function formatReading({ unit, accumulates }: Metric, value: number): string {
  const small = value !== 0 && Math.abs(value) < 1e-3 ? value.toExponential(2) : formatNumber(value);
  const text = /^(B|bytes?)$/.test(unit)
    ? formatBytes(value)
    : /^(s|seconds)$/.test(unit)
      ? formatSeconds(value)
      : `${small} ${unit}`;
  return text.trim() + (accumulates ? "/s" : "");
}

interface Readings {
  low: (number | null)[];
  high: (number | null)[];
  span: Span;
}

function drawCounter(painter: Painter, metric: Metric, { low, high, span }: Readings): void {
  const { context, scale, theme } = painter;
  const known = [...low, ...high].filter((value) => value !== null);
  const [least, most] = [Math.min(0, ...known), Math.max(0, ...known)];
  const plotHeightPx = counterHeightPx - marginPx;
  const yPx = (value: number) =>
    counterHeightPx - 2 - ((value - least) / (most - least || 1)) * (plotHeightPx - 4);
  const bin_s = (span.to - span.from) / high.length;
  context.fillStyle = theme.text;
  context.fillText(metric.name.slice(0, 24), 0, 24, gutterPx - 8);
  context.fillStyle = theme.muted;
  context.fillText(known.length ? `to ${formatReading(metric, most)}` : "no readings", 0, 42, gutterPx - 8);
  context.fillStyle = theme.panel;
  context.fillRect(gutterPx, marginPx, scale.widthPx, plotHeightPx);
  clipped(painter, scale.span, () =>
    high.forEach((top, bin) => {
      if (top === null) return;
      const [leftPx, rightPx] = [bin, bin + 1].map((edge) =>
        Math.round(scale.toPx(span.from + edge * bin_s)),
      );
      const widthPx = rightPx - leftPx;
      context.fillStyle = `${theme.accent}30`;
      context.fillRect(leftPx, yPx(top), widthPx, yPx(0) - yPx(top));
      context.fillStyle = theme.accent;
      context.fillRect(leftPx, yPx(top) - 0.75, widthPx, yPx(low[bin] ?? top) - yPx(top) + 1.5);
    }),
  );
}

export function CounterTrack({ trace, selection, index, span }: ViewProps & { index: number; span: Span }) {
  const metric = trace.metrics[index];
  const data = useData("counter", {
    metric: index,
    from: timeArgument(span.from),
    to: timeArgument(span.to),
    ranks: selection.ranks,
    bins,
  });
  const loaded = { from: parseFloat(`${data.query?.from}`), to: parseFloat(`${data.query?.to}`) };
  return (
    <Loaded data={data}>
      {({ low, high }) => (
        <Canvas
          label={`Counter ${metric.name}`}
          heightPx={counterHeightPx}
          draw={(context, { widthPx }, theme) =>
            drawCounter({ context, theme, scale: makeScale(span, widthPx) }, metric, {
              low,
              high,
              span: loaded,
            })
          }
          tip={({ xPx }, { widthPx }) => {
            const bin = Math.floor(
              ((makeScale(span, widthPx).fromPx(xPx) - loaded.from) / (loaded.to - loaded.from)) *
                high.length,
            );
            const show = (value?: number | null) =>
              typeof value === "number" ? formatReading(metric, value) : "no reading";
            return {
              title: metric.name,
              facts:
                xPx < gutterPx
                  ? []
                  : [
                      ["Highest", show(high[bin])],
                      ["Lowest", show(low[bin])],
                    ],
            };
          }}
        />
      )}
    </Loaded>
  );
}
