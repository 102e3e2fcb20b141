// Drives the views other than the two timelines, and checks them against the command line and planted faults.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { build, hashOf, open, record, repository, scratch, serve, settled, tables } from "./harness";

const markup = "<img src=x onerror=alert(1)>";
const heatLines = readFileSync(join(repository, "examples/heat/heat.c"), "utf8").split("\n");
let heat, recorded, viewer;

function generate(name, ...options) {
  const trace = join(scratch, `${name}.trace`);
  execFileSync(join(build, "bench", "generate"), ["-o", trace, ...options]);
  return trace;
}

const card = (page, name) => page.getByRole("region", { name, exact: true });
const figure = (page, name) => page.getByRole("group", { name, exact: true }).locator("strong").innerText();
const column = (table, index) => table.locator(`tbody td:nth-child(${index})`).allInnerTexts();
const currentLine = (page) => page.locator('.line[aria-current="true"]');

async function click(page, locator, options?) {
  await locator.click(options);
  await settled(page);
}

beforeAll(async () => {
  heat = record("heat", 2, "examples/heat", "--steps", "150");
  const balanced = record("balanced", 2, "examples/heat", "--steps", "50", "--balanced");
  recorded = tables("profile", heat).sites[0].site.replace(/\/heat\.c:\d+$/, "");
  viewer = await serve(heat, balanced, "--source-map", `${recorded}=${join(repository, "examples/heat")}`);
});

test("the overview comes first, and a finding leads to its worst instance", async () => {
  const trace = generate("uneven", "--shape", "collectives", "--work", "1ms", "--imbalance", "3");
  const page = await open(await serve(trace));
  // Three ranks compute for 1 ms and one for 4, so the mean is 7/16 of the longest.
  expect(await figure(page, "Load balance")).toBe("44%");
  await page.getByRole("img", { name: "Activity over time" }).hover();
  expect(await page.getByRole("tooltip").innerText()).toContain("Waiting");
  expect(await page.locator(".finding").first().innerText()).toContain("Rank 3");
  await click(page, page.locator(".finding h3").first());
  const { view, from, to } = await hashOf(page);
  expect(view).toBe("timeline");
  expect(to - from).toBeGreaterThan(0.002);
  expect(to - from).toBeLessThan(0.005);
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
    /Rank 1 → rank 2\s+Bytes\s+10 KiB\s+Messages\s+10\b/,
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
    await page.goto(`${viewer}#view=${view}&ranks=99`);
    await settled(page);
    expect(await page.getByRole("alert").first().innerText()).toContain("99");
  }
});
