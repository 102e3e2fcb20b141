import { expect, test } from "vitest";
import { groupRows, stackedPixels } from "./strips";

const [red, blue] = [
  [250, 0, 0],
  [0, 0, 250],
];

/** The pixels of one bin from top to bottom, with red stacked below blue. */
function column(shares: number[], heightPx: number) {
  const tile = { bins: 1, categories: 2, shares: Uint8Array.from(shares) };
  const pixels = stackedPixels({ tile, row: 0 }, heightPx, [0, 1], [red, blue]);
  return Array.from({ length: heightPx }, (_, yPx) => [...pixels.subarray(4 * yPx, 4 * yPx + 4)]);
}

test("shares are stacked from the bottom, and time outside the record stays clear", () => {
  expect(column([85, 85], 3)).toEqual([
    [0, 0, 0, 0],
    [...blue, 255],
    [...red, 255],
  ]);
});

test("a row of one pixel blends its shares", () => {
  expect(column([51, 204], 1)).toEqual([[50, 0, 200, 255]]);
});

test("grouping loses no rank, however many groups there are", () => {
  const ranks = [...Array(100).keys()];
  const rows = groupRows({ groups: ranks.map((rank) => ({ ranks: [rank] })) });
  expect(rows.length).toBeLessThan(40);
  expect(rows.flat()).toEqual(ranks);
});
