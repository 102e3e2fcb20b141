// A box whose axis is moved by wheel, drag, shift-drag and WASD. Over the gutter, the wheel scrolls.
import type { ComponentChildren, RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import { useKeys } from "../shell/keys";
import { confine, pan, zoom, type Limits, type Span } from "../shell/span";
import { Axes, type AxisSpec } from "./axes";
import { axisHeightPx, gutterPx, makeScale } from "./plot";
import "./plot.css";
import { hideTooltip } from "./tooltip";

interface PanZoomProps {
  box: RefObject<HTMLDivElement>;
  span: Span;
  limits: Limits;
  onChange: (span: Span) => void;
  /** Names the length of a range while it is being selected. */
  formatLength: (length: number) => string;
  children: ComponentChildren;
}

const clickSlackPx = 4;
const wheelLinePx = 30;

/** Stays in sight above the rows, with any tracks that belong to it. */
export function AxisStrip({ axis, children }: { axis: AxisSpec; children?: ComponentChildren }) {
  return (
    <div class="axis">
      <div class="picture" style={{ height: axisHeightPx }}>
        <Axes axes={[axis]} widthPx={axis.scale.range()[1]} />
      </div>
      {children}
    </div>
  );
}

export function PanZoom({ box, span, limits, onChange, formatLength, children }: PanZoomProps) {
  const [brushPx, setBrushPx] = useState<[number, number]>();
  const anchor = useRef(0.5);
  const drag = useRef<{
    xPx: number;
    yPx: number;
    scrollPx: number;
    span: Span;
    selects: boolean;
    moved: boolean;
  }>();
  const scale = () => makeScale(span, box.current!.clientWidth);
  const xPxOf = (event: MouseEvent) => event.clientX - box.current!.getBoundingClientRect().left;
  const change = (next: Span) => {
    hideTooltip();
    onChange(next);
  };

  useKeys({
    w: () => change(zoom(span, 0.8, anchor.current, limits)),
    s: () => change(zoom(span, 1.25, anchor.current, limits)),
    a: () => change(pan(span, -0.1, limits)),
    d: () => change(pan(span, 0.1, limits)),
    0: () => change({ from: 0, to: limits.end }),
  });

  const onWheel = (event: WheelEvent) => {
    if (xPxOf(event) < gutterPx) return;
    event.preventDefault();
    const [acrossPx, downPx] = [event.deltaX, event.deltaY].map(
      (delta) => delta * (event.deltaMode ? wheelLinePx : 1),
    );
    if (event.shiftKey || Math.abs(acrossPx) > Math.abs(downPx))
      change(pan(span, (acrossPx || downPx) / scale().widthPx, limits));
    else change(zoom(span, Math.exp(downPx / 400), (xPxOf(event) - gutterPx) / scale().widthPx, limits));
  };

  const onPointerDown = (event: PointerEvent) => {
    const start = { xPx: xPxOf(event), yPx: event.clientY, scrollPx: box.current!.scrollTop };
    const inPlot = event.button === 0 && start.xPx >= gutterPx && start.xPx < box.current!.clientWidth;
    drag.current = inPlot ? { ...start, span, selects: event.shiftKey, moved: false } : undefined;
  };

  const onPointerMove = (event: PointerEvent) => {
    const xPx = Math.max(gutterPx, Math.min(xPxOf(event), box.current!.clientWidth));
    anchor.current = (xPx - gutterPx) / scale().widthPx;
    const start = drag.current;
    if (!start || !event.buttons) return;
    start.moved ||= Math.hypot(xPx - start.xPx, event.clientY - start.yPx) > clickSlackPx;
    if (!start.moved) return;
    // Once captured, the release is no longer a click on the canvas.
    box.current!.setPointerCapture(event.pointerId);
    if (start.selects) return setBrushPx([Math.min(start.xPx, xPx), Math.max(start.xPx, xPx)]);
    box.current!.scrollTop = start.scrollPx + start.yPx - event.clientY;
    change(pan(start.span, (start.xPx - xPxOf(event)) / scale().widthPx, limits));
  };

  const brushed = brushPx && { from: scale().fromPx(brushPx[0]), to: scale().fromPx(brushPx[1]) };
  const onPointerUp = () => {
    if (brushed) change(confine(brushed, limits));
    drag.current = undefined;
    setBrushPx(undefined);
  };

  return (
    <div ref={box} class="pan-zoom" {...{ onWheel, onPointerDown, onPointerMove, onPointerUp }}>
      {children}
      {brushed && (
        <div
          class="brush"
          style={{ left: brushPx[0], width: brushPx[1] - brushPx[0], top: box.current!.scrollTop }}
        >
          {formatLength(brushed.to - brushed.from)}
        </div>
      )}
    </div>
  );
}
