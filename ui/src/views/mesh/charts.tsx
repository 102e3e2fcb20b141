// The small charts beside the mesh: imbalance by step, and load by part.
import type { MeshPicture } from "../../shell/api";
import { formatShare } from "../../shell/format";
import { Chart, drawLine, type Scales } from "../../widgets/chart";
import { Legend } from "../../widgets/legend";
import { largest } from "../common/parts";
import { costFormat, partColour } from "./colours";

export interface Curve {
  label: string;
  colour: string;
  values: number[];
}

const slots = (count: number) => ({ from: -0.5, to: count - 0.5, whole: true });
const slotAt = (xPx: number, { x }: Scales, count: number) =>
  Math.min(count - 1, Math.max(0, Math.round(x.invert(xPx))));

export interface StepProps {
  /** Of the steps, as `mesh` gives them. */
  numbers: number[];
  step: number;
  onStep: (step: number) => void;
}

export function ImbalanceChart({
  curves,
  numbers,
  step,
  heightPx,
  onStep,
}: StepProps & { curves: Curve[]; heightPx: number }) {
  return (
    <>
      <Chart
        label="Imbalance by step"
        heightPx={heightPx}
        x={{ ...slots(numbers.length), title: "Step", label: (index) => `${numbers[index]}` }}
        y={{ from: 0, to: 1.05 * largest(curves.map((curve) => largest(curve.values))), label: formatShare }}
        draw={(context, scales, theme) => {
          const { x, y } = scales;
          context.fillStyle = theme.muted;
          context.fillRect(x(step), y.range()[1], 1, y(0) - y.range()[1]);
          for (const { colour, values } of curves) {
            context.strokeStyle = context.fillStyle = colour;
            drawLine(
              context,
              scales,
              values.map((y, x) => ({ x, y })),
            );
            if (step < values.length) context.fillRect(x(step) - 2, y(values[step]) - 2, 5, 5);
          }
        }}
        tip={({ xPx }, scales) => {
          const at = slotAt(xPx, scales, numbers.length);
          return {
            title: `Imbalance in step ${numbers[at]}`,
            facts: curves.map(({ label, values }) => [label, formatShare(values[at])]),
          };
        }}
        onPick={({ xPx }, scales) => onStep(slotAt(xPx, scales, numbers.length))}
      />
      <Legend items={curves.map(({ label, colour }) => ({ label, colour, shape: "line" }))} />
    </>
  );
}

/** `most` tops the scale, so that two pictures can share one. */
export function LoadBars({
  picture: { loads },
  metric,
  most,
}: {
  picture: MeshPicture;
  metric: unknown;
  most: number;
}) {
  const format = costFormat(metric);
  const mean = loads.reduce((sum, load) => sum + load, 0) / loads.length;
  return (
    <Chart
      label="Load by part"
      x={{ ...slots(loads.length), label: (part) => `Part ${part}` }}
      y={{ from: 0, to: most, ticks: [0, most], label: format }}
      draw={(context, { x, y }, theme) => {
        const widthPx = Math.max(1, 0.8 * (x(0.5) - x(-0.5)));
        loads.forEach((load, part) => {
          context.fillStyle = loads.length <= 16 ? partColour(part) : theme.point_to_point;
          context.fillRect(x(part) - widthPx / 2, y(load), widthPx, y(0) - y(load));
        });
        context.fillStyle = theme.text;
        context.fillRect(x.range()[0], y(mean), x.range()[1] - x.range()[0], 1);
      }}
      tip={({ xPx }, scales) => {
        const part = slotAt(xPx, scales, loads.length);
        return { title: `Part ${part}: ${format(loads[part])}; the mean is ${format(mean)}` };
      }}
    />
  );
}
