// Drives the views other than the two timelines, and checks them against the command line and planted faults.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { generate, hashOf, open, record, repository, scratch, serve, settled, tables } from "./harness";
import { card, click, column, figure, tab } from "./plot";

const markup = "<img src=x onerror=alert(1)>";
const heatLines = readFileSync(join(repository, "examples/heat/heat.c"), "utf8").split("\n");
let heat, recorded, viewer;

const currentLine = (page) => page.locator('.line[aria-current="true"]');

beforeAll(async () => {
  heat = record("heat", 2, "examples/heat", "--steps", "150");
  const balanced = record("balanced", 2, "examples/heat", "--steps", "50", "--balanced");
  recorded = tables("profile", heat).sites[0].site.replace(/\/heat\.c:\d+$/, "");
  viewer = await serve(heat, balanced, "--source-map", `${recorded}=${join(repository, "examples/heat")}`);
});

test("a site leads to its line, the line to its calls, and a call back to the line", async () => {
  const page = await open(viewer, "view=profile&v.table=sites");
  await click(page, page.getByRole("row", { name: "MPI_Waitall" }).getByRole("button"));
  const text = heatLines.find((line) => line.includes("MPI_Waitall("));
  expect(await currentLine(page).locator(".text").textContent()).toBe(text);
  expect(await currentLine(page).locator('[data-token="function"]').innerText()).toBe("MPI_Waitall");
  const [line, listing] = [
    await currentLine(page).boundingBox(),
    await page.locator(".listing").boundingBox(),
  ];
  expect(line.y - listing.y).toBeGreaterThan(0);
  expect(line.y - listing.y).toBeLessThan(listing.height);
  await currentLine(page).locator(".margin").hover();
  expect(await page.getByRole("tooltip").innerText()).toMatch(/Calls\s+300\b/);

  await click(page, page.locator(".line-events tbody tr").first());
  expect(await hashOf(page)).toMatchObject({ view: "timeline", call: expect.any(String) });
  await click(page, page.getByRole("tab", { name: "Source" }));
  expect(await currentLine(page).locator(".text").textContent()).toBe(text);
  await click(page, page.locator(".line", { hasText: "MPI_Irecv(" }).first());
  expect(await page.locator(".line-events").innerText()).toContain("MPI_Irecv");
});

test("a long source with markup in it is shown as text, and a missing one is explained", async () => {
  const moved = join(scratch, markup);
  mkdirSync(moved);
  const address = await serve(heat, "--source-map", `${recorded}=${moved}`);
  const missing = await open(address, "view=source");
  expect(await missing.getByRole("alert").innerText()).toMatch(/<img src=x.*--source-map/);

  writeFileSync(join(moved, "heat.c"), `puts("${markup}");\n`.repeat(5000));
  const page = await open(address, "view=source");
  expect(await currentLine(page).innerText()).toContain(markup);
  expect(await page.getByRole("alert").innerText()).toContain("has changed since the run");
  expect(await page.locator("img").count()).toBe(0);
  expect(await page.locator(".line").count()).toBeLessThan(100);
});

test("the matrix of a ring shows who sends to whom, and selects them", async () => {
  const trace = generate("ring", "--shape", "ring", "--iterations", "10", "--bytes", "1024");
  const page = await open(await serve(trace), "view=messages");
  const matrix = page.getByRole("img", { name: "Communication matrix" });
  const position = { x: 340, y: 200 };
  await matrix.hover({ position });
  expect(await page.getByRole("tooltip").innerText()).toMatch(
    /Rank 1 → rank 2\s+Bytes\s+10.2 kB\s+Messages\s+10\b/,
  );
  expect(await column(card(page, "Message sizes"), 2)).toEqual(["40"]);
  await click(page, matrix, { position });
  expect((await hashOf(page)).ranks).toBe("1-2");
  await click(page, card(page, "Communicators").locator("tbody tr").first());
  expect((await hashOf(page)).ranks).toBe("0-3");
});

test("the profile sorts, its flame graph zooms, and a name with markup stays text", async () => {
  const trace = join(scratch, "nested.csv");
  const events = [
    "0,Enter,main",
    `0,Enter,${markup}`,
    `6,Leave,${markup}`,
    "6,Enter,write",
    "8,Leave,write",
    "10,Leave,main",
  ];
  writeFileSync(trace, ["Timestamp (s),Event Type,Name", ...events].join("\n"));
  const page = await open(await serve(trace), "view=profile");
  const functions = card(page, "Functions");
  expect(await column(functions, 1)).toEqual(["main", markup, "write"]);
  await click(page, functions.getByRole("button", { name: "Self" }));
  expect((await column(functions, 1))[0]).toBe(markup);

  const graph = page.getByRole("img", { name: "Flame graph" });
  const { width } = await graph.boundingBox();
  const nameAt = async (share) => {
    await graph.hover({ position: { x: share * width, y: 33 } });
    return page.getByRole("tooltip").locator("strong").innerText();
  };
  expect([await nameAt(0.58), await nameAt(0.62)]).toEqual([markup, "write"]);
  await click(page, graph, { position: { x: 0.7 * width, y: 33 } });
  expect([await nameAt(0.02), await nameAt(0.98)]).toEqual(["write", "write"]);
  await click(page, page.getByRole("button", { name: "Zoom out" }));
  expect(await nameAt(0.02)).toBe(markup);
  expect(await page.locator("img").count()).toBe(0);
});

test("the wait-for graph marks a deadlock's cycle", async () => {
  const page = await open(await serve(generate("deadlock", "--ranks", "3", "--deadlock")), "view=hang");
  expect(await page.locator(".lead").innerText()).toContain("deadlock");
  expect(await page.locator(".node.cycle").count()).toBe(3);
  expect(await page.locator(".edge.cycle").count()).toBe(3);
  await page.locator(".node", { hasText: "Rank 2" }).hover();
  expect(await page.getByRole("tooltip").innerText()).toMatch(/Waiting for\s+Rank 0/);
});

test("every view stays small on 16,384 ranks", async () => {
  const options = ["--ranks", "16384", "--ranks-per-file", "4096", "--iterations", "1", "--deadlock"];
  const page = await open(await serve(generate("wide", ...options)));
  for (const name of ["Overview", "Source", "Messages", "Profile", "Compare", "Hang"]) {
    await click(page, page.getByRole("tab", { name }));
    expect(await page.locator("main *").count(), name).toBeLessThan(1500);
    if (name !== "Source") expect(await page.getByRole("alert").count(), name).toBe(0);
  }
  expect(await page.locator(".node.cycle").textContent()).toContain("Ranks 0-16383");
});

test("two runs are compared, and with one the view says how", async () => {
  const [before, after] = ["1ms", "3ms"].map((work) => generate(work, "--shape", "ring", "--work", work));
  const page = await open(await serve(before, after), "view=compare");
  expect(await page.locator(".lead").innerText()).toMatch(/^Slower/);
  expect(await figure(page, "Time")).toMatch(/^10\d ms → 30\d ms$/);
  await tab(page, "Timeline");
  await page.getByLabel("Trace").selectOption("1");
  await tab(page, "Overview");
  expect(await page.locator(".lead").innerText()).toMatch(/3ms\.trace: 4 ranks for 30\d ms/);
  const single = await open(await serve(before), "view=compare");
  expect(await single.locator(".notice.empty").innerText()).toContain(`rankscope view ${before} AFTER.trace`);
});

test("each view saves as an image, and says when the selection is wrong", async () => {
  const page = await open(viewer, "", /status of 400/);
  for (const view of ["overview", "source", "messages", "profile", "hang", "compare"]) {
    await page.goto(`${viewer}#view=${view}`);
    await settled(page);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("button", { name: /Save/ }).click(),
    ]);
    expect(download.suggestedFilename()).toBe(`heat-${view}.png`);
    expect(readFileSync(await download.path()).readUInt32BE(16), "width").toBeGreaterThan(2500);
    await page.goto(`${viewer}#view=${view}&${view === "compare" ? "phase" : "ranks"}=99`);
    await settled(page);
    expect(await page.getByRole("alert").first().innerText()).toContain("99");
  }
});

test("Compare still compares whole runs after a click on a finding", async () => {
  const [before, after] = ["2", "1"].map((extra) =>
    generate(`extra${extra}`, "--shape", "collectives", "--work", "1ms", "--imbalance", extra),
  );
  const page = await open(await serve(before, after));
  await click(page, page.getByRole("button", { name: "Show in the timeline" }).first());
  await tab(page, "Compare");
  // The slowest rank takes 2 ms an iteration in place of 3.
  expect(await page.locator(".lead").innerText()).toMatch(/^Faster.*\(-3[23]\.\d%\)/);
  expect(await page.getByRole("note").innerText()).toBe("This view leaves out the selected time.");
});
