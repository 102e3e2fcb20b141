// What the selected ranks did over time, as stacked shares.
import { timeArgument, type Tile, type TraceInfo } from "../../shell/api";
import { Loaded, useData } from "../../shell/data";
import { formatMoment, formatShare } from "../../shell/format";
import { select } from "../../shell/navigation";
import { selectedSpan } from "../../shell/span";
import { categories, categoryLabel, type Category } from "../../shell/theme";
import type { ViewProps } from "../../shell/view";
import { Canvas } from "../../widgets/canvas";
import { categoryItems, Legend } from "../../widgets/legend";
import {
  axisHeightPx,
  gutterPx,
  leftAxis,
  makeScale,
  topAxis,
  type Painter,
  type Scale,
} from "../../widgets/plot";
import type { Tip } from "../../widgets/tooltip";
import { Card } from "../common/parts";

const plotPx = 110;
const bottomPx = axisHeightPx + 6 + plotPx;
/** From the bottom up, so that waiting stands on the edge, where it is easiest to read. */
const stacking: Category[] = ["waiting", "point_to_point", "collective", "other_mpi", "compute"];

function shareOf(tile: Tile, bin: number, category: Category): number {
  return tile.shares[bin * tile.categories + categories.indexOf(category)] / 255;
}

function binAt(tile: Tile, scale: Scale, xPx: number): number | undefined {
  const bin = Math.floor((scale.fromPx(xPx) - tile.from_s) / tile.bin_s);
  return xPx >= gutterPx && bin >= 0 && bin < tile.bins ? bin : undefined;
}

function draw(tile: Tile, painter: Painter): void {
  const { context, scale, theme } = painter;
  for (let xPx = gutterPx; xPx < gutterPx + scale.widthPx; ++xPx) {
    const bin = binAt(tile, scale, xPx + 0.5);
    if (bin === undefined) continue;
    let below = 0;
    for (const category of stacking) {
      const above = Math.min(1, below + shareOf(tile, bin, category));
      context.fillStyle = theme[category];
      context.fillRect(xPx, bottomPx - plotPx * above, 1, plotPx * (above - below));
      below = above;
    }
  }
}

function tip(trace: TraceInfo, tile: Tile, bin: number | undefined): Tip | undefined {
  if (bin === undefined) return undefined;
  const edges = [bin, bin + 1].map((edge) => formatMoment(tile.from_s + edge * tile.bin_s, tile.bin_s));
  return {
    title: edges.join(" to "),
    facts: categories.map((category) => [
      categoryLabel(trace, category),
      formatShare(shareOf(tile, bin, category)),
    ]),
  };
}

function lookCloser({ span, fromPx }: Scale, xPx: number): void {
  if (xPx < gutterPx) return;
  const margin_s = (span.to - span.from) / 40;
  select({
    view: "timeline",
    from_s: Math.max(span.from, fromPx(xPx) - margin_s),
    to_s: Math.min(span.to, fromPx(xPx) + margin_s),
  });
}

export function Activity({ trace, selection }: ViewProps) {
  const { ranks, phase } = selection;
  const span = selectedSpan(selection, trace);
  const data = useData("tile", {
    from: timeArgument(span.from),
    to: timeArgument(span.to),
    ranks,
    bins: 400,
    rows: 1,
  });
  const note = `Share of the ranks' time${phase && ", in all phases"}; click to look closer`;
  return (
    <Card title="Activity" note={note} aside={<Legend items={categoryItems(trace)} />}>
      <Loaded data={data} empty={(tile) => !tile.shares.some(Boolean) && "Nothing was recorded here."}>
        {(tile) => (
          <Canvas
            label="Activity over time"
            heightPx={bottomPx + 8}
            draw={(context, { widthPx }, theme) =>
              draw(tile, { context, scale: makeScale(span, widthPx), theme })
            }
            axes={({ widthPx }) => [
              topAxis(makeScale(span, widthPx), "Time", formatMoment),
              leftAxis(
                { from: 0, to: 1 },
                { topPx: bottomPx - plotPx, heightPx: plotPx },
                (share) => `${Math.round(100 * share)}%`,
              ),
            ]}
            tip={({ xPx }, { widthPx }) => tip(trace, tile, binAt(tile, makeScale(span, widthPx), xPx))}
            onPick={({ xPx }, { widthPx }) => lookCloser(makeScale(span, widthPx), xPx)}
          />
        )}
      </Loaded>
    </Card>
  );
}
