// The small charts beside the mesh: imbalance by step, and load by part.
import type { MeshPicture } from "../../shell/api";
import { formatShare } from "../../shell/format";
import type { Theme } from "../../shell/theme";
import { Canvas, type Point, type Size } from "../../widgets/canvas";
import { Legend } from "../../widgets/legend";
import { largest } from "../common/parts";
import { costFormat, partColour } from "./colours";

export interface Curve {
  label: string;
  colour: string;
  values: number[];
}

const [leftPx, topPx, bottomPx] = [56, 8, 18];

/** Draws the axes of `count` slots side by side, with values up to `most`. */
function drawFrame(
  context: CanvasRenderingContext2D,
  size: Size,
  theme: Theme,
  count: number,
  most: number,
  labels: string[],
) {
  const floorPx = size.heightPx - bottomPx;
  const slotPx = (size.widthPx - leftPx) / count;
  context.fillStyle = theme.border;
  for (const yPx of [topPx, floorPx]) context.fillRect(leftPx, yPx, size.widthPx, 1);
  context.fillStyle = theme.muted;
  context.fillText(labels[1], leftPx, floorPx + 11);
  context.textAlign = "right";
  context.fillText(labels[2], size.widthPx, floorPx + 11);
  context.fillText(labels[0], leftPx - 6, topPx);
  context.fillText("0", leftPx - 6, floorPx);
  return {
    slotPx,
    floorPx,
    xPx: (slot: number) => leftPx + (slot + 0.5) * slotPx,
    yPx: (value: number) => floorPx - ((floorPx - topPx) * value) / (most || 1),
  };
}

function slotAt({ xPx }: Point, { widthPx }: Size, count: number): number {
  return Math.min(count - 1, Math.max(0, Math.floor(((xPx - leftPx) / (widthPx - leftPx)) * count)));
}

interface ImbalanceProps {
  curves: Curve[];
  steps: number;
  step: number;
  heightPx: number;
  onStep: (step: number) => void;
}

export function ImbalanceChart({ curves, steps, step, heightPx, onStep }: ImbalanceProps) {
  const most = largest(curves.map((curve) => largest(curve.values)));
  const draw = (context: CanvasRenderingContext2D, size: Size, theme: Theme) => {
    const labels = [formatShare(most), "First step", `Last of ${steps}`];
    const { xPx, yPx, floorPx } = drawFrame(context, size, theme, steps, most, labels);
    context.fillRect(xPx(step), topPx, 1, floorPx - topPx);
    context.lineWidth = 1.5;
    for (const { colour, values } of curves) {
      context.strokeStyle = context.fillStyle = colour;
      context.beginPath();
      values.forEach((value, index) => context.lineTo(xPx(index), yPx(value)));
      context.stroke();
      if (step < values.length) context.fillRect(xPx(step) - 2, yPx(values[step]) - 2, 5, 5);
    }
  };
  return (
    <>
      <Canvas
        label="Imbalance by step"
        heightPx={heightPx}
        draw={draw}
        tip={(point, size) => {
          const at = slotAt(point, size, steps);
          return {
            title: `Imbalance in step ${at + 1} of ${steps}`,
            facts: curves.map(({ label, values }) => [label, formatShare(values[at])]),
          };
        }}
        onPick={(point, size) => onStep(slotAt(point, size, steps))}
      />
      <Legend items={curves.map(({ label, colour }) => ({ label, colour, shape: "line" }))} />
    </>
  );
}

export function LoadBars({ picture: { loads }, metric }: { picture: MeshPicture; metric: unknown }) {
  const format = costFormat(metric);
  const mean = loads.reduce((sum, load) => sum + load, 0) / loads.length;
  const draw = (context: CanvasRenderingContext2D, size: Size, theme: Theme) => {
    const labels = [format(largest(loads)), "Part 0", `Part ${loads.length - 1}`];
    const { xPx, yPx, floorPx, slotPx } = drawFrame(
      context,
      size,
      theme,
      loads.length,
      largest(loads),
      labels,
    );
    const widthPx = Math.max(1, slotPx * 0.8);
    loads.forEach((load, part) => {
      context.fillStyle = loads.length <= 16 ? partColour(part) : theme.point_to_point;
      context.fillRect(xPx(part) - widthPx / 2, yPx(load), widthPx, floorPx - yPx(load));
    });
    context.fillStyle = theme.text;
    context.fillRect(leftPx, yPx(mean), size.widthPx, 1);
  };
  const tip = (point: Point, size: Size) => {
    const part = slotAt(point, size, loads.length);
    return { title: `Part ${part}: ${format(loads[part])}; the mean is ${format(mean)}` };
  };
  return <Canvas label="Load by part" draw={draw} tip={tip} />;
}
