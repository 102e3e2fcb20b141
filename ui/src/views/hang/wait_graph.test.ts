import { expect, test } from "vitest";
import { mostNodes, waitGraph } from "./wait_graph";

const place = (ranks, waits_for) => ({ ranks, waits_for, state: "blocked" });

test("an arrow from one deadlock to another is part of neither", () => {
  const places = [place([0], [1]), place([1], [0, 2]), place([2, 3], [2, 3]), place([4], [0])];
  const { edges } = waitGraph(places, [
    [0, 1],
    [2, 3],
  ]);
  expect(edges.map(({ from, to, inCycle }) => `${from}${inCycle ? "=>" : "->"}${to}`)).toEqual([
    "0=>1",
    "1=>0",
    "1->2",
    "2=>2",
    "3->0",
  ]);
});

test("places that do not fit are merged, and those of the cycle are kept", () => {
  const places = Array.from({ length: 50 }, (_, rank) => place([rank], [rank === 49 ? 48 : 49]));
  const { nodes } = waitGraph(places, [[48, 49]]);
  expect(nodes.length).toBe(mostNodes);
  expect(nodes.filter((node) => node.inCycle).map((node) => node.ranks)).toEqual([[48], [49]]);
  expect(new Set(nodes.flatMap((node) => node.ranks)).size).toBe(50);
});

test("an awaited rank outside the selection still has a node", () => {
  expect(waitGraph([place([0], [7])], []).nodes.map((node) => node.ranks)).toEqual([[0], [7]]);
});
