// Rows of tiles: the shares of activity of some ranks, or of one thread, along time.
import { get, type Query, type Routes, type Tile } from "../../shell/api";
import { formatRanks } from "../../shell/selection";

export interface Strip {
  tile: Tile;
  /** An index of the tile's rows. */
  row: number;
  /** In rising order. */
  ranks: number[];
  thread: number;
}

const mostGroups = 32;
const mostRunsInUrl = 400;

/** `ranks` are those that the query selects. */
export async function loadStrips(query: Query, ranks: number[], signal: AbortSignal): Promise<Strip[]> {
  const tile = await get("tile", query, signal);
  const position = new Map(ranks.map((rank, index) => [rank, index]));
  return tile.rows.map(({ first, last, thread }, row) => ({
    tile,
    row,
    ranks: ranks.slice(position.get(first), position.get(last)! + 1),
    thread,
  }));
}

/** The ranks of each row when grouping. Past `mostGroups`, the smallest groups share the last row. */
export function groupRows({ groups }: Routes["groups"]): number[][] {
  const largestFirst = groups.map((group) => group.ranks).sort((a, b) => b.length - a.length);
  const rest = largestFirst
    .slice(mostGroups)
    .flat()
    .sort((a, b) => a - b);
  return [...largestFirst.slice(0, mostGroups).sort((a, b) => a[0] - b[0]), ...(rest.length ? [rest] : [])];
}

/** The mean of strips of the same bins, by their numbers of ranks. As in a tile, a share that is not 0 is at least 1. */
export function meanStrip(parts: Strip[]): Strip {
  const ranks = parts.flatMap((part) => part.ranks);
  const shares = parts[0].tile.shares.map((_, at) => {
    const sum = parts.reduce((sum, part) => sum + part.tile.shares[at] * part.ranks.length, 0);
    return sum && Math.max(1, Math.round(sum / ranks.length));
  });
  return { ...parts[0], ranks, tile: { ...parts[0].tile, shares } };
}

/** The mean of all of a group's members. One whose list of ranks is too long for a URL is asked for in parts. */
export async function loadGroupStrip(query: Query, group: number[], signal: AbortSignal): Promise<Strip> {
  const partSize = formatRanks(group).split(",").length > mostRunsInUrl ? mostRunsInUrl : group.length;
  const parts = Array.from({ length: Math.ceil(group.length / partSize) }, (_, part) =>
    group.slice(part * partSize, (part + 1) * partSize),
  );
  const loads = parts.map((ranks) =>
    loadStrips({ ...query, ranks: formatRanks(ranks), rows: 1 }, ranks, signal),
  );
  return meanStrip((await Promise.all(loads)).flat());
}

/** Out of 255, by category. */
export function sharesOf({ tile, row }: Strip, bin: number): Uint8Array {
  const start = (row * tile.bins + bin) * tile.categories;
  return tile.shares.subarray(start, start + tile.categories);
}

/**
 * RGBA pixels with a column for each bin, in which the categories are stacked from the bottom in `order`. A pixel that several
 * share is their blend, so a thin row still shows every category.
 */
export function stackedPixels(
  strip: Strip,
  heightPx: number,
  order: number[],
  colours: number[][],
): Uint8ClampedArray {
  const { bins } = strip.tile;
  const pixels = new Uint8ClampedArray(bins * heightPx * 4);
  const column = new Float32Array(heightPx * 4);
  for (let bin = 0; bin < bins; ++bin) {
    const shares = sharesOf(strip, bin);
    // Rounding each share up to at least 1 can take their sum past 255.
    const pxPerShare =
      heightPx /
      Math.max(
        255,
        shares.reduce((sum, share) => sum + share, 0),
      );
    let lowPx = 0;
    column.fill(0);
    for (const category of order) {
      const highPx = Math.min(heightPx, lowPx + shares[category] * pxPerShare);
      for (let yPx = Math.floor(lowPx); yPx < highPx; ++yPx) {
        const cover = Math.min(highPx, yPx + 1) - Math.max(lowPx, yPx);
        for (let channel = 0; channel < 3; ++channel)
          column[yPx * 4 + channel] += cover * colours[category][channel];
        column[yPx * 4 + 3] += cover;
      }
      lowPx = highPx;
    }
    for (let yPx = 0; yPx < lowPx; ++yPx) {
      const [at, cover] = [((heightPx - 1 - yPx) * bins + bin) * 4, column[yPx * 4 + 3]];
      for (let channel = 0; channel < 3; ++channel) pixels[at + channel] = column[yPx * 4 + channel] / cover;
      pixels[at + 3] = cover * 255;
    }
  }
  return pixels;
}
