// A canvas that fills its box and is sharp on any screen. Drawing and pointing are in CSS pixels.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { leastPixelRatio } from "../shell/image";
import { useTheme, type Theme } from "../shell/theme";
import { Axes, canvasFont, type AxisSpec } from "./axes";
import { hideTooltip, showTooltip, type Tip } from "./tooltip";

export interface Size {
  widthPx: number;
  heightPx: number;
}

export interface Point {
  xPx: number;
  yPx: number;
}

interface CanvasProps {
  /** What the picture is, for screen readers. */
  label: string;
  /** By default, that of the parent. */
  heightPx?: number;
  /** Called after every render. */
  draw: (context: CanvasRenderingContext2D, size: Size, theme: Theme) => void;
  axes?: (size: Size) => AxisSpec[];
  tip?: (point: Point, size: Size) => Tip | undefined;
  onPick?: (point: Point, size: Size) => void;
}

export function useSize(element: RefObject<HTMLElement>): Size {
  const [size, setSize] = useState({ widthPx: 0, heightPx: 0 });
  useLayoutEffect(() => {
    const box = element.current!;
    const measure = () => setSize({ widthPx: box.clientWidth, heightPx: box.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(box);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** Writes `text`, cut short with an ellipsis to fit, or nothing if too little would be left. */
export function fillFitted(
  context: CanvasRenderingContext2D,
  text: string,
  xPx: number,
  yPx: number,
  roomPx: number,
) {
  if (roomPx < 16) return;
  const widthPx = context.measureText(text).width;
  const kept = Math.floor((text.length * (roomPx - 12)) / widthPx);
  if (widthPx <= roomPx) context.fillText(text, xPx, yPx);
  else if (kept >= 3) context.fillText(`${text.slice(0, kept)}…`, xPx, yPx, roomPx);
}

/** Writes along the box's longer side, and clear of its middle, where lines end. */
export function fillAlong(
  context: CanvasRenderingContext2D,
  text: string,
  [leftPx, topPx, widthPx, heightPx]: number[],
): void {
  if (widthPx >= heightPx) return fillFitted(context, text, leftPx + 3, topPx + 8, widthPx - 5);
  context.save();
  context.translate(leftPx + 7, topPx + heightPx - 3);
  context.rotate(-Math.PI / 2);
  fillFitted(context, text, 0, 0, heightPx - 5);
  context.restore();
}

export function Canvas({ label, heightPx, draw, axes, tip, onPick }: CanvasProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const theme = useTheme();
  const pixelRatio = Math.max(devicePixelRatio, leastPixelRatio.use());
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || size.widthPx === 0 || size.heightPx === 0) return;
    const [width, height] = [size.widthPx, size.heightPx].map((px) => Math.round(px * pixelRatio));
    context.canvas.width = width;
    if (context.canvas.height !== height) context.canvas.height = height;
    context.scale(pixelRatio, pixelRatio);
    context.font = canvasFont;
    context.textBaseline = "middle";
    draw(context, size, theme);
  });
  const pointOf = (event: MouseEvent) => ({ xPx: event.offsetX, yPx: event.offsetY });
  return (
    <div class="picture" style={{ height: heightPx === undefined ? "100%" : `${heightPx}px` }}>
      <canvas
        ref={canvas}
        role="img"
        aria-label={label}
        style={{ width: "100%", height: "100%" }}
        onMouseMove={(event) => showTooltip(event, event.buttons ? undefined : tip?.(pointOf(event), size))}
        onMouseLeave={hideTooltip}
        onClick={(event) => {
          if (onPick) hideTooltip();
          onPick?.(pointOf(event), size);
        }}
      />
      {axes && size.widthPx > 0 && <Axes axes={axes(size)} widthPx={size.widthPx} />}
    </div>
  );
}
