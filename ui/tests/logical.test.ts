import { expect, test } from "vitest";
import { hashOf, open, serve } from "./harness";
import { call, clickAt, message, panelOf, plant, plantRelay, press, statusOf, tipAt } from "./plot";

const logical = "Logical time";

test("a relay takes a step for each call, and a selected call shows its partner and its cone", async () => {
  const page = await open(await serve(plantRelay()), "view=logical");
  const step = (number: number) => (number + 0.5) / 8;
  expect(await statusOf(page)).toContain("4 calls that communicate, in 4 steps");
  expect(await tipAt(page, logical, step(3), 0.83)).toMatch(/^MPI_Recv Step 3 Lateness 0 s Rank 2/);
  await clickAt(page, logical, step(1), 0.17);
  expect(await panelOf(page)).toMatch(
    /^MPI_Recv.*Past, future 1 and 2 calls.*Receives from rank 1: MPI_Send/,
  );
  expect(await page.locator(".legend").allInnerTexts()).toContainEqual(
    expect.stringContaining("Causal past"),
  );
});

test("a window with too many calls is shortened, and says so", async () => {
  const rounds = Array.from({ length: 12_000 }, (_, round) => [
    call(0, "MPI_Send", 10 * round, 2),
    call(1, "MPI_Recv", 10 * round, 4),
    ...message(round, [0, 10 * round + 1], [1, 10 * round + 3]),
  ]);
  const page = await open(await serve(plant("long", rounds)), "view=logical");
  const [, end_s] = /too many calls, so only 0\.0+ s to (\S+) s is shown/.exec(await statusOf(page));
  // 20,000 calls take 0.1 s.
  expect(Number(end_s)).toBeCloseTo(0.095, 2);
  await press(page, "Show what follows.");
  expect(Number((await hashOf(page)).from)).toBeCloseTo(Number(end_s), 4);
  expect(await statusOf(page)).not.toContain("too many");
});
