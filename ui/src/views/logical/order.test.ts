import { expect, test } from "vitest";
import { causalCone, logicalOrder } from "./order";

const columns = (names: string, rows: number[][]) =>
  Object.fromEntries(names.split(" ").map((name, index) => [name, rows.map((row) => row[index] ?? 0)]));

/** Calls are [rank, end], by rank and time; the rest refer to them by index. */
function orderOf(calls, { messages = [], collectives = [], flows = [] }) {
  return logicalOrder({
    calls: columns("rank end_s thread depth start_s", calls),
    messages: columns("send receive", messages),
    collectives: columns("post call kind root instance communicator", collectives),
    flows: columns("from to", flows),
  });
}

const steps = (order) => [...order.events.values()].map((event) => event.step);
const cone = (order, call) => Object.values(causalCone(order, call)).map((calls) => [...calls]);

test("a message takes a step, and so does each call of a rank", () => {
  const order = orderOf(
    [
      [0, 1],
      [1, 2],
      [1, 3],
      [2, 4],
    ],
    {
      messages: [
        [0, 1],
        [2, 3],
      ],
    },
  );
  expect(steps(order)).toEqual([0, 1, 2, 3]);
  expect(order.steps).toBe(4);
});

test("calls that do not communicate take no step", () => {
  const order = orderOf(
    [
      [0, 1],
      [0, 2],
      [1, 3],
    ],
    { messages: [[1, 2]] },
  );
  expect([...order.events.keys()]).toEqual([1, 2]);
  expect(steps(order)).toEqual([0, 1]);
});

test("lateness is the end less the earliest end in the step", () => {
  const order = orderOf(
    [
      [0, 1],
      [1, 2],
      [2, 5],
      [3, 9],
    ],
    {
      messages: [
        [0, 1],
        [2, 3],
      ],
    },
  );
  expect([...order.events.values()].map((event) => event.lateness_s)).toEqual([0, 0, 4, 7]);
});

test("an exchange within one call on each side is no cycle", () => {
  const order = orderOf(
    [
      [0, 1],
      [1, 1],
    ],
    {
      messages: [
        [0, 1],
        [1, 0],
      ],
    },
  );
  expect(steps(order)).toEqual([1, 1]);
  expect(order.cycles).toBe(0);
});

test("a partner outside the window orders nothing", () => {
  expect(
    steps(
      orderOf(
        [
          [0, 1],
          [1, 1],
        ],
        {
          messages: [
            [0, -1],
            [-1, 1],
          ],
        },
      ),
    ),
  ).toEqual([0, 0]);
});

test("a flow orders the starts of its calls", () => {
  expect(
    steps(
      orderOf(
        [
          [0, 1],
          [1, 1],
        ],
        { flows: [[1, 0]] },
      ),
    ),
  ).toEqual([1, 0]);
});

// Rank 1 sends to the outside before the collective, and so enters it a step after ranks 0 and 2.
test.each([
  ["barrier", 4, -1, [1, 1, 1]],
  ["broadcast from rank 0", 5, 0, [0, 1, 0]],
  ["broadcast from rank 1", 5, 1, [1, 1, 1]],
  ["reduce to rank 0", 6, 0, [1, 1, 0]],
  ["all-reduce", 7, -1, [1, 1, 1]],
  ["scan", 8, -1, [0, 1, 1]],
  ["constructor", 10, -1, [0, 1, 0]],
])("a %s holds back only those that need the late rank", (_, kind, root, expected) => {
  const collectives = [0, 2, 3].map((call) => [call, call, kind, root]);
  const order = orderOf(
    [
      [0, 1],
      [1, 1],
      [1, 2],
      [2, 1],
    ],
    { messages: [[1, -1]], collectives },
  );
  expect([0, 2, 3].map((call) => order.events.get(call).step)).toEqual(expected);
});

test("a non-blocking collective holds back the call that completes it", () => {
  const order = orderOf(
    [
      [0, 1],
      [0, 2],
      [1, 1],
      [1, 2],
      [1, 3],
      [1, 4],
    ],
    {
      messages: [
        [2, -1],
        [3, -1],
      ],
      collectives: [
        [0, 1, 4],
        [4, 5, 4],
      ],
    },
  );
  expect(steps(order)).toEqual([0, 2, 0, 1, 2, 3]);
});

test("the cone follows chains of messages and leaves out what is concurrent", () => {
  const calls = [
    [0, 1],
    [0, 2],
    [1, 2],
    [1, 3],
    [2, 1],
    [2, 4],
  ];
  const order = orderOf(calls, {
    messages: [
      [0, 2],
      [3, 5],
      [1, -1],
      [4, -1],
    ],
  });
  expect(cone(order, 2)).toEqual([[0], [3, 5]]);
  expect(cone(order, 5)).toEqual([[0, 2, 3, 4], []]);
});

test("a trace that contradicts itself still gets steps, and the cycle is counted", () => {
  const order = orderOf(
    [
      [0, 1],
      [0, 2],
      [1, 1],
      [1, 2],
    ],
    {
      messages: [
        [1, 2],
        [3, 0],
      ],
    },
  );
  expect(steps(order)).toEqual([0, 1, 2, 3]);
  expect(order.cycles).toBe(1);
});
