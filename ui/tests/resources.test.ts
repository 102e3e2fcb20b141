// Drives the tracks of faults and I/O, their view, and the making of probes, on a program with planted work.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { build, compile, open, rankscope, repository, scratch, serve, settled, tables } from "./harness";
import { card, click, enter, plantRelay, press, tipAt } from "./plot";

const fileName = "<img src=x onerror=alert(1)>.out";
const lines = readFileSync(join(repository, "ui/tests/files.c"), "utf8").split("\n");
const lineOf = (text) => lines.findIndex((line) => line.includes(text)) + 1;
const writeLine = lineOf("// written");
let program, trace, viewer, writes;

function record(name, ...options) {
  const path = join(scratch, `${name}.trace`);
  rankscope("record", "-o", path, ...options, "--", join(build, "mpirun"), "-n", "2", program, fileName);
  return path;
}

const around = ({ start_s, end_s }, margin_s = 0.01) => `from=${start_s - margin_s}&to=${end_s + margin_s}`;

beforeAll(async () => {
  program = compile("files", "-g");
  trace = record("files");
  viewer = await serve(trace);
  writes = tables("io", trace, "--table", "calls").calls.filter(
    (call) => call.path.endsWith(fileName) && call.bytes > 0,
  );
});

test("the tracks follow the timeline's window and ranks, and fold away", async () => {
  const last = writes.findLast((call) => call.rank === 1);
  const page = await open(viewer, `view=timeline&${around(last)}`);
  const tip = await tipAt(page, "I/O by rank", 0.5, 0.7);
  for (const fact of ["on rank 1", fileName, "Size 8.19 kB", "Offset 57,344", `files.c:${writeLine}`])
    expect(tip).toContain(fact);
  await enter(page, "Ranks", "1");
  expect(await tipAt(page, "I/O by rank", 0.5, 0.2)).toContain("on rank 1");
  await press(page, "Faults and I/O");
  expect(await page.getByRole("img", { name: "by rank" }).count()).toBe(0);
});

test("the planted faults are a peak of their rank", async () => {
  const [from, to] = [writes[0].end_s, tables("info", trace).summary[0].duration_s];
  const { peaks } = tables("paging", trace, "--from", `${from}s`, "--ranks", "1");
  const [peak] = peaks.sort((a, b) => b.faults - a.faults);
  expect(peak.faults).toBeGreaterThan(15000);
  const page = await open(viewer, `view=timeline&from=${from}`);
  const across = ((peak.start_s + peak.end_s) / 2 - from) / (to - from);
  expect(await tipAt(page, "Page faults by rank", across, 0.7)).toContain("A peak of faults on rank 1");
});

test("a trace without them has no tracks and no tab", async () => {
  const page = await open(await serve(plantRelay()), "view=timeline");
  expect(await page.getByRole("img", { name: "Timeline" }).count()).toBe(1);
  expect(await page.getByText(/I\/O|Page faults/).count()).toBe(0);
});

test("a file leads to its offsets, and a site to its line", async () => {
  const page = await open(viewer, `view=io&ranks=1&${around(writes.findLast((call) => call.rank === 1))}`);
  await click(page, card(page, "Files").getByRole("row", { name: fileName }));
  expect(await tipAt(page, "Offsets against time", 0.5, 0.5)).toMatch(/Write by rank 1 .* Offset 57,344/);
  await card(page, "I/O sites")
    .getByRole("button", { name: `files.c:${writeLine}` })
    .click();
  await settled(page);
  expect(await page.locator('.line[aria-current="true"]').innerText()).toContain("pwrite");
});

test("clicked lines make a file that `record` takes, and its records come back", async () => {
  const page = await open(viewer, "view=source");
  const line = (text) => page.locator(".listing .line", { hasText: text });
  await press(page, "files.c");
  await press(page, "Define probes");
  await line("#include <mpi.h>").click();
  expect(await page.locator("p[role=status]").innerText()).toContain("no code");

  await line("// written").click();
  await page.getByLabel("Measure").selectOption("calls");
  await page.getByLabel("Bytes written, change").check();
  await page.getByLabel("On ranks").fill("1");
  await page.getByLabel("Every nth hit").fill("2");
  await enter(page, "Name", "dump");

  await line("madvise").click();
  await line("memory[index").click({ modifiers: ["Shift"] });
  expect(await page.locator('.line[aria-current="true"]').count()).toBe(2);
  await page.getByLabel("Measure").selectOption("statement");
  await page.getByLabel("Name").fill("touch");
  await page.getByRole("button", { name: "Add probe" }).dblclick();
  expect(await page.getByRole("list", { name: "Probes" }).getByRole("listitem").count()).toBe(2);

  await page.reload();
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save probes.toml")]);
  const saved = join(scratch, download.suggestedFilename());
  await download.saveAs(saved);
  expect(readFileSync(saved, "utf8")).toContain(
    `statement = "files.c:${lineOf("madvise")}-${lineOf("memory[index")}"`,
  );

  const probed = await open(await serve(record("probed", "--probes", saved)), "view=io");
  expect(await card(probed, "Probes").innerText()).toContain("touch");
  // Every second of rank 1's four writes.
  const records = await card(probed, "Probe records").locator("tbody tr").allInnerTexts();
  expect(records).toEqual([expect.stringContaining("8.19 kB"), expect.stringContaining("8.19 kB")]);
});

test("on a low screen the tracks leave the ranks most of the room, and an empty one takes a line", async () => {
  const page = await open(viewer, "view=timeline");
  await page.setViewportSize({ width: 1366, height: 650 });
  await settled(page);
  const heightOf = async (locator) => (await locator.boundingBox()).height;
  const tracks = async () =>
    (await heightOf(card(page, "Page faults"))) + (await heightOf(card(page, "I/O")));
  expect(await tracks()).toBeLessThan((await heightOf(page.getByRole("img", { name: "Timeline" }))) / 2);
  // A rank sleeps for 60 ms before each write.
  const [{ rank, start_s: first_s }] = writes;
  await page.goto(`${viewer}#view=timeline&ranks=${rank}&from=${first_s - 0.002}&to=${first_s - 0.001}`);
  await settled(page);
  expect(await card(page, "I/O").innerText()).toContain("None here");
  expect(await heightOf(card(page, "I/O"))).toBeLessThan(25);
});
