// A file's text with its costs in the margin. Only the lines in sight are in the page.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Routes } from "../../shell/api";
import { formatCount, formatSeconds } from "../../shell/format";
import { useSize } from "../../widgets/canvas";
import { withTooltip, type Fact } from "../../widgets/tooltip";
import { largest } from "../common/parts";
import { highlight } from "./highlight";

export type LineCost = Record<keyof Routes["source"]["lines"], number>;

const allMargins = [
  { id: "sampled_s", title: "Sampled", meaning: "Sampled computation", colour: "var(--collective)" },
  { id: "region_s", title: "Region", meaning: "In the region itself", colour: "var(--collective)" },
  { id: "mpi_s", title: "In MPI", meaning: "In MPI", colour: "var(--point_to_point)" },
  {
    id: "runtime_s",
    title: "In calls",
    meaning: "In calls of threads, devices and files",
    colour: "var(--other_mpi)",
  },
  { id: "wait_s", title: "Waiting", meaning: "Of that, waiting", colour: "var(--waiting)" },
] as const;

type Margins = (typeof allMargins)[number][];

/** Those in which some line has a cost. */
export function marginsFor(costs: LineCost[]): Margins {
  return allMargins.filter(({ id }) => costs.some((cost) => cost[id] > 0));
}

export function timeOf(cost: LineCost): number {
  return cost.mpi_s + cost.sampled_s + cost.region_s + cost.runtime_s;
}

const linePx = 19;
const marginPx = 68;
const spareLines = 20;

function Margin({ cost, most_s, margins }: { cost: LineCost | undefined; most_s: number; margins: Margins }) {
  if (!cost) return <span class="margin" style={{ width: marginPx * margins.length + 1 }} />;
  const times = margins.map(({ id, meaning }): Fact => [meaning, formatSeconds(cost[id])]);
  const facts: Fact[] = [["Calls", formatCount(cost.calls)], ...times];
  return (
    <span class="margin" {...withTooltip({ title: `Line ${cost.line}, summed over ranks`, facts })}>
      {margins.map(({ id, colour }) => (
        <span style={{ "--bar": colour, "--share": `${(100 * cost[id]) / most_s || 0}%` }}>
          {cost[id] > 0 && formatSeconds(cost[id])}
        </span>
      ))}
    </span>
  );
}

interface ListingProps {
  path: string;
  text: string;
  costs: LineCost[];
  current: number | undefined;
  /** The other end of a range that begins or ends at `current`. */
  other?: number;
  classOf?: (line: number) => string;
  onPick: (line: number, extend: boolean) => void;
}

export function Listing({ path, text, costs, current, other = current, classOf, onPick }: ListingProps) {
  const lines = useMemo(() => highlight(path, text), [path, text]);
  const byLine = useMemo(() => new Map(costs.map((cost) => [cost.line, cost])), [costs]);
  const box = useRef<HTMLDivElement>(null);
  const { heightPx } = useSize(box);
  const [scrollPx, setScrollPx] = useState(0);
  useLayoutEffect(() => {
    const [element, topPx] = [box.current!, ((current ?? 1) - 1) * linePx];
    if (topPx < element.scrollTop || topPx + linePx > element.scrollTop + element.clientHeight)
      element.scrollTop = linePx * Math.round((topPx - element.clientHeight / 2) / linePx);
    setScrollPx(element.scrollTop);
  }, [path, current]);

  const first = Math.max(0, Math.floor(scrollPx / linePx) - spareLines);
  const shown = lines.slice(first, first + Math.ceil(heightPx / linePx) + 2 * spareLines);
  const most_s = largest(costs.map(timeOf));
  const margins = marginsFor(costs);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const edge = (step > 0 ? Math.max : Math.min)(current ?? 0, other ?? 0);
    onPick(Math.min(lines.length, Math.max(1, edge + step)), event.shiftKey);
  };
  return (
    <>
      <div class="line heading">
        <span class="margin">
          {margins.map(({ title, colour }) => (
            <span style={{ borderBottom: `2px solid ${colour}` }}>{title}</span>
          ))}
        </span>
        <span class="path">{path.replace(/.*\//, "")}</span>
      </div>
      <div
        ref={box}
        class="listing code"
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={() => setScrollPx(box.current!.scrollTop)}
      >
        <div style={{ height: `${lines.length * linePx}px`, paddingTop: `${first * linePx}px` }}>
          {shown.map((pieces, index) => {
            const line = first + index + 1;
            return (
              <div
                key={line}
                class={`line ${classOf?.(line) ?? ""}`}
                aria-current={(line - current!) * (line - other!) <= 0}
                onMouseDown={(event) => event.shiftKey && classOf && event.preventDefault()}
                onClick={(event) => onPick(line, event.shiftKey)}
              >
                <Margin cost={byLine.get(line)} most_s={most_s} margins={margins} />
                <span class="line-number">{line}</span>
                <span class="text">
                  {pieces.map(({ text, kind }) => (kind ? <span data-token={kind}>{text}</span> : text))}
                </span>
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}
