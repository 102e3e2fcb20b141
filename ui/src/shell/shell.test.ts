import { expect, test } from "vitest";
import { formatBytes, formatMoment, formatSeconds } from "./format";
import { formatHash, formatRanks, parseHash, parseRanks } from "./selection";
import { pan, zoom } from "./span";
import { optionsOf, shellWords } from "./command_line";

test("a selection survives the URL", () => {
  const selection = {
    run: "1",
    view: "source",
    from_s: 0,
    to_s: 1234.000000001,
    ranks: "0-3,7",
    phase: "a&b=#c/d",
    filter: { function: "MPI_Send", tag: "0" },
    call: { rank: 3, thread: 0, site: 9, start_s: 1.5e-7 },
    params: { file: "0", view: "é" },
    parked: { states: { recipe: "keep states=a.b\nclip to=1s" } },
  };
  expect(parseHash(formatHash(selection))).toEqual(selection);
});

test("what cannot be read from a URL is left unselected", () => {
  expect(parseHash("#from=soon&to=Infinity&call=1_2_x_4")).toEqual(parseHash(""));
});

test("lists of ranks", () => {
  expect(parseRanks("7,0-2,9-99999999999", 11)).toEqual([0, 1, 2, 7, 9, 10]);
  expect(parseRanks("", 3)).toEqual([0, 1, 2]);
  expect(formatRanks([10, 2, 1, 0, 7, 9, 9])).toBe("0-2,7,9-10");
});

test("zooming keeps its anchor still, and nothing leaves the limits", () => {
  const limits = { end: 100, shortest: 1 };
  expect(zoom({ from: 20, to: 60 }, 0.5, 0.25, limits)).toEqual({ from: 25, to: 45 });
  expect(zoom({ from: 20, to: 60 }, 0, 0.5, limits)).toEqual({ from: 39.5, to: 40.5 });
  expect(zoom({ from: 20, to: 60 }, 9, 0.5, limits)).toEqual({ from: 0, to: 100 });
  expect(pan({ from: 50, to: 90 }, 1, limits)).toEqual({ from: 60, to: 100 });
});

test("quantities are shown with units", () => {
  expect([0, 1.234e-6, 0.9999, 7200, null].map(formatSeconds)).toEqual([
    "0 s",
    "1.23 us",
    "1.00 s",
    "7200 s",
    "–",
  ]);
  expect([999, 1536, 2 ** 30].map(formatBytes)).toEqual(["999 B", "1.54 kB", "1.07 GB"]);
  expect(formatMoment(1.23456, 0.002)).toBe("1.235 s");
});

test("a suggested command line is read as a shell would", () => {
  const words = shellWords(`rankscope io 'my run.trace' --file 'it'\\''s' --each --ranks=0-3`);
  expect(words).toEqual(["rankscope", "io", "my run.trace", "--file", "it's", "--each", "--ranks=0-3"]);
  expect(Object.fromEntries(optionsOf(words))).toEqual({ file: ["it's"], each: ["1"], ranks: ["0-3"] });
});
