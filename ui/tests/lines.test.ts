// Drives the tables and the source view over work.c, whose costs are planted on marked lines.
import { copyFileSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import {
  compile,
  hashOf,
  open,
  printed,
  recordWith,
  repository,
  scratch,
  serve,
  settled,
  tables,
} from "./harness";
import { call, card, click, column, expectWhole, panelOf, plant, press, tab, textOf, tipAt } from "./plot";

const source = join(scratch, "work.c");
const text = readFileSync(join(repository, "ui/tests/work.c"), "utf8");
const lineOf = (mark) => text.split("\n").findIndex((line) => line.includes(`// ${mark}`)) + 1;
const fileName = `${"a_very_long_name_".repeat(12)}.out`;
let program, trace, viewer, crunch;

beforeAll(async () => {
  copyFileSync(join(repository, "ui/tests/work.c"), source);
  program = compile(join(scratch, "work"), "-g");
  const probe = (name, mark) =>
    `[[probe]]\nname = "${name}"\ncalls = "work.c:${lineOf(mark)}"\nfields = ["bytes_written:change"]\n`;
  writeFileSync(
    join(scratch, "probes.toml"),
    `version = 1\n${probe("dump", "written")}${probe("unused", "never")}`,
  );
  trace = recordWith(["--faults", "--probes", "probes.toml"], "work", 2, program, fileName);
  viewer = await serve(trace, "--source-root", scratch);
  const barriers = tables("events", trace, "--ranks", "1", "--function", "MPI_Barrier").events;
  crunch = { from: barriers[139].end_s, to: barriers[140].start_s };
});

async function openLine(mark: string) {
  const page = await open(viewer, "view=source");
  await press(page, "work.c");
  await page.goto(`${viewer}#view=source&v.file=${(await hashOf(page))["v.file"]}&v.line=${lineOf(mark)}`);
  await settled(page);
  return page;
}

/** The window is a part of the time in which rank 1 crunches, with a margin. */
async function expectCrunching(page) {
  const { view, from = 0, to } = await hashOf(page);
  const middle_s = (Number(from) + Number(to ?? crunch.to)) / 2;
  expect([view, middle_s > crunch.from, middle_s < crunch.to]).toEqual(["timeline", true, true]);
}

test("the panels of probes, I/O and paging say all that their commands say", async () => {
  const page = await open(viewer, "view=io");
  expect(await textOf(card(page, "Result of probes"))).toContain("probe 'unused' was never hit");
  for (const command of ["probes", "io", "paging"])
    await expectWhole(
      card(page, `Result of ${command}`),
      printed(command, trace),
      printed("info", trace).warnings,
    );
});

test("the largest probe record, and the line that faults most over all ranks, come first", async () => {
  const page = await open(viewer, "view=io");
  const records = card(page, "Probe records");
  await click(page, records.getByRole("button", { name: /^Bytes written/ }));
  expect(await textOf(records.locator("tbody tr").first())).toContain("9.00 kB");
  expect(await textOf(records)).toContain("1 to 25 of 2,500");
  const lines = await card(page, "Lines that fault most").locator("tbody tr").allInnerTexts();
  expect(lines.slice(0, 2)).toEqual([
    expect.stringMatching(new RegExp(`work.c:${lineOf("on both")}\\s+6,000`)),
    expect.stringMatching(new RegExp(`work.c:${lineOf("on one rank")}\\s+5,000`)),
  ]);
});

test("a line's longest call comes first, and its rows take the keyboard", async () => {
  const page = await openLine("met");
  const calls = page.locator(".line-events");
  const [longest, second] = tables("events", trace, "--function", "MPI_Barrier").events.sort(
    (a, b) => b.end_s - b.start_s - (a.end_s - a.start_s),
  );
  expect((await column(calls, 2))[0]).toBe(`${longest.start_s.toFixed(6)} s`);
  await calls.getByRole("button", { name: "Duration" }).focus();
  for (const key of ["Tab", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await settled(page);
  expect(Number((await hashOf(page)).call.split("_")[3])).toBeCloseTo(second.start_s, 8);
});

test("a sampled line, a sampled function and a flame lead to the computation, which the timeline names", async () => {
  const page = await openLine("crunched");
  await press(page, "Show its longest computation");
  await expectCrunching(page);
  expect(await page.getByRole("list", { name: "Functions" }).innerText()).toContain("crunch");
  // On a busy machine, samples lie further apart than each reaches.
  const tips = [];
  for (let across = 0.3; across < 0.7 && !tips.at(-1)?.includes("Computing"); across += 0.02)
    tips.push(await tipAt(page, "Timeline", across, 0.75));
  expect(tips.at(-1)).toContain("Computing in crunch");

  await page.goto(`${viewer}#view=profile&v.table=computation`);
  await click(page, page.getByRole("cell", { name: "crunch", exact: true }));
  await expectCrunching(page);

  await page.goto(`${viewer}#view=profile&ranks=1&from=${crunch.from}&to=${crunch.to}`);
  await settled(page);
  // On a busy machine, time without a core has a frame of its own beside `main`.
  const graph = page.getByRole("img", { name: "Flame graph" });
  const position = { x: 2, y: 10 };
  for (; ; position.x += 20) {
    await graph.hover({ position });
    if ((await page.getByRole("tooltip").locator("strong").innerText()) === "main") break;
  }
  await click(page, graph, { position });
  await press(page, "Longest instance");
  await expectCrunching(page);
});

test("every row of a profile leads to its longest instance", async () => {
  const page = await open(viewer, "view=profile");
  const longest = tables("events", trace, "--function", "MPI_Barrier").events.reduce((a, b) =>
    b.end_s - b.start_s > a.end_s - a.start_s ? b : a,
  );
  await click(page, page.getByRole("cell", { name: "MPI_Barrier" }));
  expect(Number((await hashOf(page)).call.split("_")[3])).toBeCloseTo(longest.start_s, 8);
  for (const table of ["functions", "sites", "computation", "phases", "iterations", "loops"]) {
    await page.goto(`${viewer}#view=profile&v.table=${table}`);
    await settled(page);
    await page.locator("tbody tr").last().press("Enter");
    await settled(page);
    expect((await hashOf(page)).view, table).toBe("timeline");
  }
});

test("at 900 pixels no column leaves its card and no label its picture, whatever the file's name", async () => {
  const page = await open(viewer);
  await page.setViewportSize({ width: 900, height: 650 });
  for (const name of ["Overview", "Timeline", "Messages", "Profile", "I/O and paging", "States"]) {
    await tab(page, name);
    const faults = await page.evaluate(() => {
      const wide = [...document.querySelectorAll("main, .card:has(.table)")].filter(
        (box) => box.scrollWidth > box.clientWidth,
      );
      const cut = [...document.querySelectorAll(".axes .tick text")].filter((label) => {
        const [own, picture] = [label, label.closest(".picture")].map((box) => box.getBoundingClientRect());
        return own.left < picture.left - 1 || own.right > picture.right + 1;
      });
      return [...wide.map((box) => box.ariaLabel), ...cut.map((label) => label.textContent)];
    });
    expect(faults, name).toEqual([]);
  }
  expect(await page.locator(".axes .tick").count()).toBeGreaterThan(20);
});

test("a region of another tool's trace has its cost on its line", async () => {
  const regions = [
    { ...call(0, "main", 0, 10e6), args: { site: "work.c:30" } },
    { ...call(0, "crunch", 1e6, 6e6), args: { site: "work.c:17" } },
  ];
  const page = await open(await serve(plant("regions", regions)), "view=source");
  expect(await textOf(page.locator(".source-index"))).toContain("Line 17 6.00 s Line 30 4.00 s");
  await press(page, "Show its longest call");
  expect(await panelOf(page)).toMatch(/^crunch/);
});

test("an edited source says so, and gets no costs", async () => {
  const margins = (page) => page.locator(".listing .margin span").count();
  const before = await openLine("met");
  expect([await before.getByRole("alert").count(), (await margins(before)) > 0]).toEqual([0, true]);

  writeFileSync(source, `\n\n${text}`);
  const after = await openLine("met");
  expect(await after.getByRole("alert").innerText()).toContain("has changed since the run");
  expect(await margins(after)).toBe(0);
  await press(after, "Show the costs anyway");
  expect(await margins(after)).toBeGreaterThan(0);

  // An edit between the build and the run is not in the checksum.
  utimesSync(source, new Date(), new Date(Date.now() + 60_000));
  viewer = await serve(recordWith([], "stale", 2, program, fileName), "--source-root", scratch);
  expect(await (await openLine("met")).getByRole("alert").innerText()).toContain(
    "after the program was built",
  );
});
