// The first view says all that `report` says, and each finding leads on.
import { beforeAll, expect, test } from "vitest";
import { generate, hashOf, open, printed, recordWith, serve, settled, tables } from "./harness";
import { call, card, click, column, expectWhole, figure, panelOf, plant, press, tab, textOf } from "./plot";

let uneven, viewer;

beforeAll(async () => {
  // Three ranks compute for 1 ms and one for 4, a hundred times.
  uneven = generate("uneven", "--shape", "collectives", "--work", "1ms", "--imbalance", "3");
  viewer = await serve(uneven);
});

test("it comes first, with the time budget and the tree of efficiencies", async () => {
  const page = await open(viewer);
  await expectWhole(page.locator("main"), printed("report", uneven));
  // The mean is 7/16 of the longest.
  expect(parseFloat(await figure(page, "Load balance"))).toBeCloseTo(43.75, 0);
  expect(parseFloat(await figure(page, "Computation"))).toBeCloseTo(43.75, -0.3);
  expect(parseFloat(await figure(page, "Waiting"))).toBeCloseTo(56.25, -0.3);
  await page.getByRole("img", { name: "Activity over time" }).hover();
  expect(await page.getByRole("tooltip").innerText()).toContain("Waiting");
  await press(page, "Split communication by replay");
  expect(parseFloat(await figure(page, "Serialisation"))).toBeGreaterThan(99);
});

test("where there is nothing to find, it says why", async () => {
  const page = await open(viewer, "to=0.000000050");
  expect(await textOf(page.locator("main"))).toContain("Nothing was recorded in this selection.");
  const regions = await open(
    await serve(plant("regions", [call(0, "main", 0, 100), call(0, "solve", 10, 70)])),
  );
  expect(await textOf(regions.locator("main"))).toContain("The trace has no MPI calls");
  await click(regions, regions.getByRole("row", { name: "solve" }));
  expect(await panelOf(regions)).toMatch(/^solve/);
});

test("what a recording could not see is named", async () => {
  const trace = recordWith(["--only", "p2p"], "partial", 2, "examples/heat", "--steps", "20");
  const report = printed("report", trace);
  expect(report.tables.unseen).not.toEqual([]);
  const page = await open(await serve(trace));
  await expectWhole(page.locator("main"), report, printed("info", trace).warnings);
  await tab(page, "Timeline");
  expect(await page.locator(".warnings").textContent()).toContain(report.tables.unseen[0].detail);
});

test("a finding can be asked for its gain", async () => {
  const page = await open(viewer);
  await click(page, page.getByRole("button", { name: "What would a fix gain?" }).first());
  // Shared evenly, an iteration takes 1.75 ms of 4; without the extra work, 1.
  const gains = /Gain: (\S+)% or (\S+)%/.exec(await page.locator(".finding").first().innerText()).slice(1);
  expect(gains.map(Number)).toEqual([expect.closeTo(56.25, -0.5), expect.closeTo(75, -0.5)]);
});

test("a finding opens with a margin, the waiting and the late rank in sight, and the call selected", async () => {
  const trace = generate(
    "many",
    "--shape",
    "collectives",
    "--ranks",
    "300",
    "--iterations",
    "10",
    "--work",
    "1ms",
    "--imbalance",
    "3",
  );
  const [{ start_s, end_s }] = printed("report", trace).findings;
  const page = await open(await serve(trace));
  const finding = page.locator(".finding").first();
  await finding.locator("p").dblclick({ position: { x: 10, y: 8 } });
  await settled(page);
  expect([await page.evaluate(() => `${getSelection()}`.trim()), await hashOf(page)]).toEqual(["Rank", {}]);

  await click(page, finding.locator("h3 button"));
  const { view, from, to, ranks, call } = await hashOf(page);
  expect(view).toBe("timeline");
  expect([start_s - from, to - end_s].map((margin_s) => margin_s > 0.0003 && margin_s < 0.003)).toEqual([
    true,
    true,
  ]);
  expect([call.split("_")[0], ranks]).toEqual(["0", "0-1,298-299"]);
  expect(await panelOf(page)).toMatch(/ms for rank 299 .*Waits for rank 299/);
});

test("a finding's next step opens as a view, whose table the server sorts and pages", async () => {
  const page = await open(viewer);
  await click(page, page.getByRole("button", { name: /^Next: causes/ }).first());
  expect(await hashOf(page)).toMatchObject({ view: "analyses", "v.command": "causes" });
  await expectWhole(page.locator("main"), printed("causes", uneven));

  await page.goto(`${viewer}#view=analyses&v.command=events`);
  await settled(page);
  const events = tables("events", uneven).events;
  const table = page.locator(".card").first();
  const starts = async () => column(table, (await table.locator("th").allInnerTexts()).indexOf("Start") + 1);
  await click(page, table.getByRole("button", { name: "Start", exact: true }));
  await click(page, table.getByRole("button", { name: "Next rows" }));
  const latest = events.map((event) => event.start_s).sort((a, b) => b - a);
  expect(await starts()).toEqual(latest.slice(25, 50).map((start_s) => `${start_s.toFixed(6)} s`));
  expect(await card(page, "Findings").count()).toBe(0);
});
