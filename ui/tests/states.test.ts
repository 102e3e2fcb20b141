// Drives the States view over a CSV in which two cooks go round three states, for 1, 2 and 5 s, fifty times.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { hashOf, open, printed, scratch, serve, settled, tables } from "./harness";
import { card, expectWhole, tab } from "./plot";

const trace = join(scratch, "cooks.csv");
const odd = '<b>a="b", c</b>';
let viewer;

beforeAll(async () => {
  const rows = ["time,entity,state"];
  for (let start = 0; start <= 400; start += 8)
    for (const [offset, state] of [
      [0, "chop"],
      [1, odd],
      [3, "stir"],
    ])
      for (const cook of start + offset <= 400 ? ["ann", "bob"] : [])
        rows.push(`${start + offset},${cook},"${state.replaceAll('"', '""')}"`);
  writeFileSync(trace, `${rows.join("\n")}\n`);
  viewer = await serve(trace);
});

const words = (text) => text.replace(/\s+/g, " ").trim();
const legend = async (page) =>
  (await page.getByRole("group", { name: "States" }).getByRole("button").allInnerTexts()).map(words);

async function press(page, ...names) {
  for (const name of names) await page.getByRole("button", { name }).first().click();
  await settled(page);
}

/** Moves to a time in the first row of the plot, whose axis starts after a gutter of 112 pixels. */
async function pointAt(page, time_s) {
  const { x, y, width } = await page.getByRole("img", { name: "State against time" }).boundingBox();
  await page.mouse.move(x + 112 + ((width - 112) * time_s) / 400, y + 34);
}

test("a file of states opens on its shares, period, transitions and model", async () => {
  const page = await open(viewer);
  expect(await page.getByRole("tab").first().innerText()).toBe("States");
  expect(await legend(page)).toEqual(["stir 62.5%", `${odd} 25.0%`, "chop 12.5%"]);
  await pointAt(page, 82);
  expect(await page.getByRole("tooltip").locator("strong").innerText()).toBe(odd);
  const period = await page
    .getByRole("list", { name: "Dominant periods" })
    .locator("strong")
    .first()
    .innerText();
  expect(Math.abs(parseFloat(period) / 8 - 1)).toBeLessThan(0.02);
  const matrix = page.getByRole("region", { name: "Transition matrix" }).locator("td");
  expect((await matrix.allInnerTexts()).join()).toBe(",100.0%,,,,100.0%,100.0%,,");
  await press(page, "Fit a model");
  expect(words(await page.getByRole("region", { name: "Model" }).innerText())).toMatch(
    /passed.* stir 6[23]\.\d%/,
  );

  await expectWhole(card(page, "Model"), printed("model", trace));

  const twice = "transform=aggregate+auto&transform=aggregate+auto&without=visits";
  const answer = await (await fetch(viewer.replace("/?", `/api/command/states?${twice}&`))).json();
  expect(answer.tables.recipe).toHaveLength(2);
  expect(answer.tables).not.toHaveProperty("visits");
});

test("transforms are made with the mouse, refused, undone, reloaded and saved", async () => {
  const page = await open(viewer, "", /400/);
  await pointAt(page, 100);
  await page.mouse.down();
  await pointAt(page, 300);
  await page.mouse.up();
  await settled(page);
  const [clip, from, to] = /^clip from=(.*)s to=(.*)s$/.exec((await hashOf(page))["v.recipe"]);
  expect([from, to].map(Number).map(Math.round)).toEqual([100, 300]);

  await page.getByRole("textbox", { name: "New name" }).fill("get ready");
  await press(page, "chop", odd, /^Aggregate$/);
  const recipe = `${clip}\naggregate "get ready"=chop,"<b>a=\\"b\\", c</b>"`;
  const aggregated = [
    expect.stringMatching(/^stir 6[23]\.\d%/),
    expect.stringMatching(/^get ready 3[78]\.\d%/),
  ];
  expect(await legend(page)).toEqual(aggregated);

  await page.getByRole("textbox", { name: "Brief" }).fill("soon");
  await press(page, "Fold briefer than");
  expect(await page.getByRole("alert").innerText()).toMatch(/\n.*soon/);
  expect((await hashOf(page))["v.recipe"]).toBe(recipe);

  await press(page, "Undo");
  expect(await legend(page)).toHaveLength(3);
  await page.reload();
  await settled(page);
  await press(page, "Redo");
  expect(await legend(page)).toEqual(aggregated);

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  await download.saveAs(join(scratch, download.suggestedFilename()));
  expect(readFileSync(await download.path(), "utf8")).toBe(`recipe 1\n${recipe}\n`);
  const command = await page.locator(".state-command").innerText();
  const { states } = tables(...command.split(" ").slice(1));
  expect(new Set(states.map((row) => row.state))).toEqual(new Set(["stir", "get ready"]));
});

test("a row's label selects its entity, and a drag over events keeps the visits under it", async () => {
  const page = await open(viewer, "v.events=50");
  const events = page.getByRole("img", { name: "State against event number" });
  await events.click({ position: { x: 10, y: 54 } });
  await press(page, "Keep entities");
  const { width } = await events.boundingBox();
  const [sourcePosition, targetPosition] = [3.5, 4.5].map((visit) => ({
    x: 112 + ((width - 112) * visit) / 50,
    y: 34,
  }));
  await events.dragTo(events, { sourcePosition, targetPosition });
  await settled(page);
  expect((await hashOf(page))["v.recipe"]).toBe("keep entities=bob\nclip events=4-5");
  expect(await legend(page)).toEqual([`${odd} 66.7%`, "chop 33.3%"]);
});

test("a recipe of any length survives its own tab, another tab and a reload", async () => {
  const page = await open(viewer);
  // Longer than the 8 KB that a server takes in a URL.
  const name = "n".repeat(9000);
  await page.getByRole("textbox", { name: "New name" }).fill(name);
  await press(page, "chop", odd, /^Merge$/);
  const merged = ["stir 62.5%", `${name} 37.5%`];
  expect(await legend(page)).toEqual(merged);
  await tab(page, "States");
  expect(await legend(page)).toEqual(merged);
  await tab(page, "Timeline");
  await page.reload();
  await tab(page, "States");
  expect(await legend(page)).toEqual(merged);
});
