// Rows of tiles: the shares of activity of some ranks, or of one thread, along time.
import { get, type Query, type Routes, type Tile } from "../../shell/api";

export interface Strip {
  tile: Tile;
  /** An index of the tile's rows. */
  row: number;
  /** In rising order. */
  ranks: number[];
  thread: number;
}

const mostGroups = 32;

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

/** Out of 255, by category. */
export function sharesOf({ tile, row }: Strip, bin: number): Uint8Array {
  const start = (row * tile.bins + bin) * tile.categories;
  return tile.shares.subarray(start, start + tile.categories);
}

export function isBlank({ tile, row }: Strip): boolean {
  const size = tile.bins * tile.categories;
  return !tile.shares.subarray(row * size, (row + 1) * size).some(Boolean);
}

/** For each bin: 1 + an index of the tile's `functions`, or 0. Empty if it has none. */
export function functionsOf({ tile, row }: Strip): Uint8Array {
  const start = (tile.rows.length * tile.categories + row) * tile.bins;
  return tile.shares.subarray(start, start + tile.bins);
}

export function functionAt(strip: Strip, bin: number): string | undefined {
  return strip.tile.functions[functionsOf(strip)[bin] - 1];
}

/**
 * RGBA pixels with a column for each bin, in which the categories are stacked from the bottom in `order`. A pixel that several
 * share is their blend, so a thin row still shows every category. `tints` replace the first category's colour, by function.
 */
export function stackedPixels(
  strip: Strip,
  heightPx: number,
  order: number[],
  colours: number[][],
  tints: (number[] | undefined)[] = [],
): Uint8ClampedArray {
  const { bins, categories, shares } = strip.tile;
  const functions = tints.length > 0 ? functionsOf(strip) : undefined;
  const pixels = new Uint8ClampedArray(bins * heightPx * 4);
  for (let bin = 0, at = strip.row * bins * categories; bin < bins; ++bin, at += categories) {
    let sum = 0;
    for (let category = 0; category < categories; ++category) sum += shares[at + category];
    if (sum === 0) continue;
    // Rounding each share up to at least 1 can take their sum past 255.
    const pxPerShare = heightPx / Math.max(255, sum);
    let yPx = 0,
      cover = 0,
      red = 0,
      green = 0,
      blue = 0;
    for (let place = 0; place <= order.length; ++place) {
      const isLast = place === order.length;
      const category = isLast ? 0 : order[place];
      const colour = (category === 0 && functions && tints[functions[bin] - 1]) || colours[category];
      let leftPx = isLast ? 0 : shares[at + category] * pxPerShare;
      while (yPx < heightPx && (leftPx > 1e-6 || (isLast && cover > 0))) {
        const part = Math.min(leftPx, 1 - cover);
        leftPx -= part;
        cover += part;
        red += part * colour[0];
        green += part * colour[1];
        blue += part * colour[2];
        if (cover < 1 - 1e-6 && !isLast) continue;
        const pixel = ((heightPx - 1 - yPx++) * bins + bin) * 4;
        pixels[pixel] = red / cover;
        pixels[pixel + 1] = green / cover;
        pixels[pixel + 2] = blue / cover;
        pixels[pixel + 3] = cover * 255;
        cover = red = green = blue = 0;
      }
    }
  }
  return pixels;
}
