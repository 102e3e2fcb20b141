// Drives the views of `replay` and `scaling` over generated runs, whose times follow from their work.
import { expect, test } from "vitest";
import { generate, open, printed, serve, settled } from "./harness";
import { card, click, enter, expectWhole, textOf } from "./plot";

async function choose(page, label: string, example: string): Promise<void> {
  await page.getByLabel(`Examples of ${label}`).selectOption({ value: example });
  await settled(page);
}

async function tipNear(page, name: string, across: number): Promise<string> {
  const chart = page.getByRole("img", { name, exact: true });
  await chart.hover({ position: { x: across * (await chart.boundingBox()).width, y: 50 } });
  return textOf(page.getByRole("tooltip"));
}

test("a what-if and a sweep are chosen with the mouse, and a wrong value keeps the form", async () => {
  // A hundred iterations, in each of which the slowest rank computes for 4 ms and the mean one for 1.75.
  const trace = generate("uneven", "--shape", "collectives", "--work", "1ms", "--imbalance", "3");
  const page = await open(await serve(trace), "view=replay", /status of 400/);
  await choose(page, "Balance", "all");
  expect(await textOf(page.locator(".summary"))).toMatch(/Prediction: 17\d ms/);
  await expectWhole(
    page.locator("main"),
    printed(...(await page.locator(".command-line").innerText()).split(" ").slice(1)),
  );

  await choose(page, "Balance", "");
  await choose(page, "Sweep", "cpu_speed=0.5,1,2,4,8");
  expect(await tipNear(page, "Predicted time against cpu_speed", 0.5)).toMatch(
    /^cpu_speed = 2 Predicted 20\d ms/,
  );
  await enter(page, "Latency", "soon");
  expect(await page.getByRole("alert").innerText()).toContain("soon");
  await click(page, page.getByRole("button", { name: "Clear" }));
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("runs at several sizes give a law, which is drawn and predicts", async () => {
  // 64 ms of work an iteration are shared by the ranks, ten times.
  const traces = [2, 4, 8, 16, 32].map((ranks) =>
    generate(
      `n${ranks}`,
      "--shape",
      "ring",
      "--ranks",
      `${ranks}`,
      "--iterations",
      "10",
      "--work",
      `${64 / ranks}ms`,
    ),
  );
  const page = await open(await serve(...traces), "view=scaling");
  await expectWhole(page.locator("main"), printed("scaling", ...traces));
  expect(await tipNear(page, "Law", 0.1)).toMatch(/^ranks=2 Measured 32\d ms/);
  await choose(page, "Predict at", "ranks=64");
  await click(page, page.getByRole("cell", { name: "computation", exact: true }).first());
  expect(await card(page, "computation").count()).toBe(1);
  expect(await tipNear(page, "Law", 0.95)).toMatch(/^ranks=64 Predicted (10\.\d|9\.9\d) ms/);
});
