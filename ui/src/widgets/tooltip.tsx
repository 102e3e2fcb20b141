// The page's one tooltip, which follows the pointer.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { createStore } from "../shell/store";

export type Fact = [label: string, value: ComponentChildren];

export interface Tip {
  title: string;
  facts?: Fact[];
}

const gapPx = 14;
const store = createStore<{ tip: Tip; clientX: number; clientY: number } | undefined>(undefined);

export function showTooltip({ clientX, clientY }: MouseEvent, tip: Tip | undefined): void {
  store.set(tip && { tip, clientX, clientY });
}

export function hideTooltip(): void {
  store.set(undefined);
}

/** Spread these on an element to give it a tooltip. */
export function withTooltip(tip: Tip) {
  return { onMouseMove: (event: MouseEvent) => showTooltip(event, tip), onMouseLeave: hideTooltip };
}

export function Facts({ facts }: { facts: Fact[] }) {
  return <dl class="facts">{facts.flatMap(([label, value]) => [<dt>{label}</dt>, <dd>{value}</dd>])}</dl>;
}

export function Tooltip() {
  const shown = store.use();
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!shown || !box.current) return;
    const beside = (pointerPx: number, sizePx: number, limitPx: number) =>
      `${Math.max(0, pointerPx + gapPx + sizePx < limitPx ? pointerPx + gapPx : pointerPx - gapPx - sizePx)}px`;
    box.current.style.left = beside(shown.clientX, box.current.offsetWidth, innerWidth);
    box.current.style.top = beside(shown.clientY, box.current.offsetHeight, innerHeight);
  });
  if (!shown) return null;
  return (
    <div ref={box} class="tooltip" role="tooltip">
      <strong>{shown.tip.title}</strong>
      <Facts facts={shown.tip.facts ?? []} />
    </div>
  );
}
