import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import {
  compile,
  generate,
  hashOf,
  open,
  record,
  repository,
  scratch,
  serve,
  settled,
  tables,
} from "./harness";
import { call, clickAt, enter, panelOf, plant, plantRelay, pointAt, press, statusOf, tipAt } from "./plot";

const timeline = "Timeline";
let relay: string;

beforeAll(async () => {
  relay = await serve(plantRelay());
});

/** The theme's name for the colour at shares of the plot's width and height. */
function colourAt(page, across: number, down: number): Promise<string> {
  return page.getByRole("img", { name: timeline }).evaluate(
    (canvas, [across, down]) => {
      const { data } = canvas
        .getContext("2d")
        .getImageData(112 + across * (canvas.width - 112), down * canvas.height, 1, 1);
      const colour = `#${[...data.slice(0, 3)].map((value) => value.toString(16).padStart(2, "0")).join("")}`;
      const { style } = document.documentElement;
      return [...style].find((name) => style.getPropertyValue(name) === colour) ?? colour;
    },
    [across, down],
  );
}

test("calls, waits and messages lie where the trace puts them", async () => {
  const page = await open(relay, "view=timeline");
  expect(await statusOf(page)).toContain("All 9 calls and 2 messages");
  expect(await colourAt(page, 0.38, 0.2)).toBe("--waiting");
  expect(await colourAt(page, 0.42, 0.2)).toBe("--point_to_point");
  expect(await tipAt(page, timeline, 0.2, 0.17)).toMatch(
    /^MPI_Recv.*Duration 40.0 us Late sender 30.0 us for rank 1/,
  );
  expect(await tipAt(page, timeline, 0.45, 0.333)).toMatch(
    /^Message from rank 1 to rank 0 Size 2.05 kB.*Tag 7/,
  );
  expect(await tipAt(page, timeline, 0.8, 0.5)).toMatch(/^<b>solve<\/b>/);
});

test("a selected call leads to its partner", async () => {
  const page = await open(relay, "view=timeline");
  await clickAt(page, timeline, 0.2, 0.17);
  expect(await panelOf(page)).toMatch(/^MPI_Recv.*Receives from rank 1/);
  await press(page, "rank 1: MPI_Send");
  expect(await panelOf(page)).toMatch(/^MPI_Send.*Sends to rank 0: MPI_Recv/);
  await page.keyboard.press("Escape");
  expect(await hashOf(page)).toEqual({ view: "timeline" });
});

test("a rank opens into threads and nested calls", async () => {
  const page = await open(relay, "view=timeline&ranks=1");
  expect(await statusOf(page)).toContain("only the main thread");
  await clickAt(page, timeline, -1, 0.5);
  expect(await statusOf(page)).not.toContain("only the main thread");
  expect(await tipAt(page, timeline, 0.75, 0.15)).toMatch(/^main/);
  expect(await tipAt(page, timeline, 0.75, 0.41)).toMatch(/^<b>solve/);
  expect(await tipAt(page, timeline, 0.75, 0.75)).toMatch(/^kernel/);
});

test("the critical path leaves a waiting rank for the one that it waits for", async () => {
  const page = await open(relay, "view=timeline");
  const rowsOnPath = () =>
    page.getByRole("img", { name: timeline }).evaluate((canvas) => {
      const { data } = canvas
        .getContext("2d")
        .getImageData(112 + 0.3 * (canvas.width - 112), 0, 1, canvas.height);
      const yellow = [...Array(canvas.height).keys()].filter(
        (yPx) => data[4 * yPx] > 200 && data[4 * yPx + 2] === 0,
      );
      return [...new Set(yellow.map((yPx) => Math.floor((3 * yPx) / canvas.height)))];
    });
  expect(await rowsOnPath()).toEqual([]);
  await press(page, "Critical path");
  expect(await rowsOnPath()).toEqual([1]);
});

test("a counter has a track", async () => {
  const page = await open(relay, "view=timeline");
  await page.getByLabel("Counters").selectOption("all");
  expect(await tipAt(page, "Counter memory", 0.5, 0.5)).toContain("Highest 20");
});

test("shift-drag, drag, keys and wheel move the window, and Back undoes them", async () => {
  const page = await open(relay, "view=timeline");
  const expectWindow = (from_us: number, to_us: number) =>
    expect
      .poll(async () => {
        const { from = 0, to = 1e-4 } = await hashOf(page);
        return [from, to].map((time_s) => Math.round(Number(time_s) * 1e6));
      })
      .toEqual([from_us, to_us]);
  const drag = async (from: number, to: number) => {
    await pointAt(page, timeline, from, 0.2);
    await page.mouse.down();
    await pointAt(page, timeline, to, 0.2);
    await page.mouse.up();
  };
  await page.keyboard.down("Shift");
  await drag(0.2, 0.7);
  await page.keyboard.up("Shift");
  await expectWindow(20, 70);
  await drag(0.7, 0.5);
  await expectWindow(30, 80);
  expect((await hashOf(page)).call).toBeUndefined();
  for (const [key, from_us, to_us] of [
    ["w", 35, 75],
    ["d", 39, 79],
    ["a", 35, 75],
    ["s", 30, 80],
  ]) {
    await page.keyboard.press(key);
    await expectWindow(from_us, to_us);
  }
  await page.mouse.wheel(0, 1000);
  await expectWindow(0, 100);
  await page.goBack();
  await expectWindow(30, 80);
  expect(await page.getByLabel("From").inputValue()).toMatch(/^0\.0000(30|29)/);
});

test("too many calls become shares, and zooming in brings them back", async () => {
  // A quarter of every 4 µs is in MPI.
  const calls = Array.from({ length: 25_000 }, (_, index) => call(0, "MPI_Comm_rank", 4 * index, 1));
  const address = await serve(plant("dense", calls));
  const page = await open(address, "view=timeline");
  expect(await statusOf(page)).toContain("shares");
  expect(await tipAt(page, timeline, 0.5, 0.5)).toMatch(/Compute 7[4-6]\.\d% Other MPI 2[4-6]\.\d%/);
  expect([await colourAt(page, 0.5, 0.5), await colourAt(page, 0.5, 0.77)]).toEqual([
    "--compute",
    "--other_mpi",
  ]);
  await page.goto(`${address}#view=timeline&from=0.000002&to=0.000042`);
  await settled(page);
  expect(await statusOf(page)).toContain("All 10 calls");
});

test("ranks share rows when they are many, and group by what they do", async () => {
  const calls = Array.from({ length: 1024 }, (_, rank) => [
    call(rank, "main", 0, 100),
    call(rank, "MPI_Comm_rank", 0, rank < 1000 ? 10 : 90),
  ]);
  const page = await open(await serve(plant("wide", calls)), "view=timeline");
  expect(await statusOf(page)).toMatch(/A row is the mean of up to \d+ ranks/);
  await press(page, "Group alike");
  expect(await tipAt(page, timeline, 0.5, 0.25)).toMatch(/^1,000 ranks: 0-999 .*Compute 100.0%/);
  expect(await tipAt(page, timeline, 0.5, 0.8)).toMatch(/^24 ranks: 1000-1023 .*Other MPI 100.0%/);
  await clickAt(page, timeline, -1, 0.8);
  expect((await hashOf(page)).ranks).toBe("1000-1023");
  expect(await statusOf(page)).toContain("All 48 calls");
});

test("a phase folds over its calls, and unfolds", async () => {
  const program = compile("phases");
  const trace = record("phases", 1, program);
  const barrier = tables("events", trace).events.find((event) => event.function === "MPI_Barrier");
  const page = await open(
    await serve(trace),
    `view=timeline&from=${barrier.start_s - 1e-4}&to=${barrier.start_s + 1e-4}`,
  );
  expect(await tipAt(page, timeline, 0.5, 0.7)).toMatch(/^MPI_Barrier/);
  await press(page, "Fold phases");
  expect(await tipAt(page, timeline, 0.5, 0.7)).toMatch(/^Phase solve/);
  await clickAt(page, timeline, 0.5, 0.7);
  expect(await tipAt(page, timeline, 0.5, 0.6)).toMatch(/^MPI_Barrier/);
});

test("a partner link takes one click at any zoom, and keeps the filter", async () => {
  // Rank 1 sends at 40 µs. The window and the filter both leave that call out, and so do the ranks.
  const page = await open(relay, "view=timeline&from=0.000012&to=0.000020&ranks=0&function=recv");
  await clickAt(page, timeline, 0.5, 0.5);
  await press(page, "rank 1: MPI_Send");
  expect(await panelOf(page)).toMatch(/^MPI_Send Rank 1/);
  const { to, ranks, function: name } = await hashOf(page);
  expect([ranks, name]).toEqual(["0-1", "recv"]);
  expect(Number(to)).toBeGreaterThan(45e-6);

  const wide = generate("far", "--shape", "ring", "--iterations", "6000");
  const [first] = tables("events", wide, "--function", "MPI_Sendrecv", "--limit", "1").events;
  const zoomedOut = await open(await serve(wide), "view=timeline");
  await enter(zoomedOut, "Search", first.function);
  await zoomedOut.keyboard.press("Escape");
  await zoomedOut.keyboard.press("0");
  await settled(zoomedOut);
  expect(await statusOf(zoomedOut)).toContain("shares");
  const [, sender] = /Receives from rank (\d)/.exec(await panelOf(zoomedOut));
  await zoomedOut.locator(".partners p", { hasText: "Receives from" }).getByRole("button").click();
  await settled(zoomedOut);
  expect(await panelOf(zoomedOut)).toContain(`Rank ${sender},`);
});

test("a loop without a source line is named by its call and its caller", async () => {
  copyFileSync(join(repository, "examples/heat/heat.c"), join(scratch, "heat.c"));
  const trace = record("lineless", 2, compile(join(scratch, "heat"), "-lm"), "--steps", "40");
  const page = await open(await serve(trace), "view=timeline");
  const loops = (await page.getByLabel("Loop").locator("option").allInnerTexts()).slice(1);
  expect(loops).not.toEqual([]);
  for (const loop of loops) expect(loop).toMatch(/trips to MPI_\w+ in \w+$/);
});

test("at 900 pixels a partner with a long name can still be followed", async () => {
  const name = "a_kernel_with_a_long_name_".repeat(8);
  const flow = [
    { ph: "s", pid: 0, tid: 0, cat: "launch", id: 1, ts: 20 },
    { ph: "f", pid: 0, tid: 7, cat: "launch", id: 1, ts: 60, bp: "e" },
  ];
  const page = await open(
    await serve(plant("launch", [call(0, "launch", 0, 40), call(0, name, 60, 40, 7), flow])),
  );
  await page.setViewportSize({ width: 900, height: 650 });
  await enter(page, "Search", "launch");
  const [link, panel] = await Promise.all(
    [".partners button", ".call-panel"].map((part) => page.locator(part).boundingBox()),
  );
  expect(link.x + link.width).toBeLessThan(panel.x + panel.width);
  await page.locator(".partners button").click({ position: { x: 10, y: 8 } });
  await settled(page);
  expect(await panelOf(page)).toMatch(/^a_kernel/);
});

test("a match on another thread opens its row, and scrolls to it", async () => {
  const threads = Array.from({ length: 40 }, (_, thread) =>
    call(2, thread === 39 ? "needle" : "hay", 10, 50, thread + 1),
  );
  const page = await open(
    await serve(plant("threads", [[0, 1, 2].map((rank) => call(rank, "main", 0, 100)), threads])),
  );
  await enter(page, "Search", "needle");
  expect((await hashOf(page))["v.open"]).toBe("2");
  const { x, y, width, height } = await page.locator(".pan-zoom").boundingBox();
  await page.mouse.move(x + 112 + 0.3 * (width - 112), y + height - 18);
  expect(await page.getByRole("tooltip").innerText()).toMatch(/^needle/);
});

test("an open thread with too many calls to draw still names its wide ones, which can be clicked", async () => {
  const short = Array.from({ length: 25_000 }, (_, index) => call(0, "aten::add", 4 * index, 3));
  const kernels = [call(0, "step", 0, 100_000), call(0, "gemm_kernel", 20_000, 40_000, 7)];
  const page = await open(await serve(plant("gpu", [kernels, short])), "view=timeline");
  expect(await statusOf(page)).toContain("shares");
  expect(await tipAt(page, timeline, 0.5, 0.05)).toMatch(/^step/);
  expect(await tipAt(page, timeline, 0.5, 0.3)).toMatch(/Computing in aten::add/);
  await clickAt(page, timeline, 0.4, 0.54);
  expect(await panelOf(page)).toMatch(/^gemm_kernel/);
});

test("iterations and regions are marked, and the buttons step through the iterations", async () => {
  // Twelve steps of 100 µs, each with two regions and a reduction at its end.
  const steps = Array.from({ length: 12 }, (_, step) => [
    call(0, "forces", 100 * step, 50),
    call(0, "move", 100 * step + 50, 30),
    call(0, "MPI_Allreduce", 100 * step + 90, 10),
  ]);
  const page = await open(await serve(plant("steps", steps)), "view=timeline");
  const marks = "Iterations and regions";
  expect(await tipAt(page, marks, 4.4 / 12, 0.25)).toMatch(/^Iteration 5 of 12 Duration 100 us/);
  expect(await tipAt(page, marks, 4.65 / 12, 0.75)).toMatch(/^move Duration 30.0 us/);
  await clickAt(page, marks, 4.4 / 12, 0.25);
  await press(page, "Next iteration");
  await page.keyboard.press("]");
  await settled(page);
  await press(page, "Previous iteration");
  const { from, to } = await hashOf(page);
  expect([from, to].map((time_s) => Math.round(1e6 * Number(time_s)))).toEqual([495, 605]);
  expect(await page.getByRole("group", { name: "Iterations" }).locator("output").innerText()).toBe("6 of 12");
  await page.getByLabel("Loop").selectOption("1");
  await settled(page);
  expect(await tipAt(page, marks, 0.5, 0.5)).toMatch(/^Trip 6 of 12/);

  await page.getByLabel("Phase").selectOption("move");
  await settled(page);
  const opacityAt = (across) =>
    colourAt(page, across, 0.7).then((colour) => parseInt(colour.slice(1, 3), 16));
  // The veil pales `forces`, and leaves `move` as it is.
  expect(await opacityAt(0.25)).toBeGreaterThan(225);
  expect(await opacityAt(0.65)).toBeLessThan(225);
});
