// Places patterns on the timeline: by their calls when it has them, and else by the server's blocks.
import type { Detail, Routes } from "../../shell/api";
import { indexes } from "../../shell/calls";
import type { Band } from "../../widgets/plot";
import { placeMarks, type Overlay } from "../patterns/draw_marks";
import { marksOf, type Marks, type Mode } from "../patterns/marks";
import type { Layout } from "./layout";

function coarseMarks({ variants, blocks, breaks }: Routes["instances"], mode: Mode): Marks {
  return {
    mode,
    blocks: blocks.variant.map((variant, row) => ({
      variant: variants[variant],
      count: blocks.count[row],
      broken: blocks.broken[row] === 1,
      parts: [{ ranks: variants[variant].ranks, from: blocks.start_s[row], to: blocks.end_s[row] }],
    })),
    faults: indexes(breaks.source).map((row) => ({
      kind: breaks.kind[row],
      from: { rank: breaks.source[row], at: breaks.start_s[row] },
      to: { rank: breaks.destination[row], at: breaks.end_s[row] },
      absent: breaks.kind[row] === "missing",
    })),
  };
}

/** Rows with the gaps between them shared out, so that a block over several is one shape. */
function touchingBands({ rows }: Layout): Map<number, Band> {
  const gapPx = rows.length > 1 ? rows[1].topPx - rows[0].topPx - rows[0].heightPx : 0;
  return new Map(
    rows.flatMap(({ ranks, topPx, heightPx }) => {
      const band = { topPx: topPx - Math.floor(gapPx / 2), heightPx: heightPx + gapPx };
      return ranks.map((rank) => [rank, band] as const);
    }),
  );
}

export function overlayOf(
  layout: Layout,
  mode: Mode,
  detail: Detail | undefined,
  instances: Routes["instances"] | undefined,
): Overlay | undefined {
  const marks = detail?.patterns
    ? marksOf(detail, detail.patterns, mode, {
        start: (call) => detail.calls.start_s[call],
        end: (call) => detail.calls.end_s[call],
        inset: 0,
      })
    : instances && coarseMarks(instances, mode);
  const bands = touchingBands(layout);
  return marks && placeMarks(marks, (rank) => bands.get(rank));
}
