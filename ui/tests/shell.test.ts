import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { formatBytes, formatCount, formatSeconds } from "../src/shell/format";
import { hashOf, open, record, serve, settled, tables } from "./harness";
import { call, card, column, enter, panelOf, plant, plantRelay, press, statusOf, tab, textOf } from "./plot";

let relay: string;

beforeAll(async () => {
  relay = await serve(plantRelay());
});

test("filters narrow the timeline, and Reset and Back undo them", async () => {
  const page = await open(relay, "view=timeline");
  await press(page, "Filter");
  for (const [label, text, calls] of [
    ["Function", "mpi_", 4],
    ["Min duration", "10us", 2],
    ["Max duration", "30 µs", 1],
    ["Tag", "7", 0],
  ]) {
    await enter(page, label, text);
    expect(await statusOf(page)).toContain(`All ${calls} call`);
  }
  await press(page, "Reset");
  expect(await statusOf(page)).toContain("All 9 calls");
  await enter(page, "Min bytes", "1KiB");
  expect(await statusOf(page)).toContain("All 2 calls");
  await enter(page, "Ranks", "1-2");
  expect(await statusOf(page)).toContain("All 1 call ");
  await page.goBack();
  await settled(page);
  expect(await statusOf(page)).toContain("All 2 calls");
  expect(await page.getByLabel("Ranks").inputValue()).toBe("");
});

test("a field explains what it cannot take, and the server's errors are shown", async () => {
  const page = await open(relay, "view=timeline", /status of 4/);
  await enter(page, "Ranks", "5");
  expect(await page.getByLabel("Ranks").evaluate((input) => input.validationMessage)).toContain(
    "there is no rank 5; the last is 2",
  );
  expect(await hashOf(page)).toEqual({ view: "timeline" });
  await page.goto(`${relay}#view=timeline&min_duration=soon`);
  expect(await page.getByRole("alert").innerText()).toContain("soon");
});

test("search steps through a real run's calls, and the panel links to their source", async () => {
  const trace = record("heat", 2, "examples/heat", "--steps", "20");
  const waits = tables("events", trace).events.filter((event) => event.function === "MPI_Waitall");
  const starts_s = waits.map((event) => event.start_s).sort((a, b) => a - b);
  const page = await open(await serve(trace), "view=logical");
  const selectedStart_s = async () => Number((await hashOf(page)).call.split("_")[3]);
  await enter(page, "Search", "no such call");
  expect(await page.getByRole("search").innerText()).toContain("No match");
  await enter(page, "Search", "waitall");
  await press(page, "Next match");
  await press(page, "Next match");
  await press(page, "Previous match");
  expect(await page.getByRole("search").innerText()).toContain("2 of 40");
  expect(await selectedStart_s()).toBeCloseTo(starts_s[1], 8);
  expect(await panelOf(page)).toMatch(/^MPI_Waitall .*heat\.c:\d+ in exchange_halos/);
  await page.getByTitle("Show the source").click();
  expect(await hashOf(page)).toMatchObject({ view: "source", "v.line": waits[0].site.split(":").at(-1) });
});

test("the theme is kept, and a saved image is the view in that theme", async () => {
  const page = await open(relay, "view=timeline");
  await press(page, "Theme");
  await page.reload();
  await settled(page);
  const downloading = page.waitForEvent("download");
  await press(page, "Save image");
  const download = await downloading;
  expect(download.suggestedFilename()).toBe("relay.json-timeline.png");
  const shares = await page.evaluate(
    async (png) => {
      const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
      await image.decode();
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context.drawImage(image, 0, 0);
      const pixels = new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer);
      const shareOf = (abgr) => pixels.filter((pixel) => pixel === abgr).length / pixels.length;
      return { darkBackground: shareOf(0xff1c1714), waiting: shareOf(0xff2277ee) };
    },
    readFileSync(await download.path()).toString("base64"),
  );
  expect(shares.darkBackground).toBeGreaterThan(0.3);
  expect(shares.waiting).toBeGreaterThan(0.01);
});

test("? shows the help, unless it is typed into a field", async () => {
  const page = await open(relay, "view=timeline");
  await page.getByLabel("Search", { exact: true }).press("?");
  expect(await page.getByRole("dialog").count()).toBe(0);
  await page.keyboard.press("Escape");
  await page.keyboard.press("?");
  expect(await page.getByRole("dialog").innerText()).toContain("Shift-drag");
});

test("times and sizes are read and written as on the command line", async () => {
  const address = await serve(plant("minutes", [call(0, "main", 0, 100e6)]));
  const page = await open(address, "view=timeline");
  await enter(page, "From", "1e-3");
  await enter(page, "To", "1min");
  expect(await hashOf(page)).toMatchObject({ from: "0.001000000", to: "60.000000000" });

  const shown = async (kind, text) =>
    (await (await fetch(address.replace("/?", `/api/value?kind=${kind}&text=${text}&`))).json()).shown;
  for (const value of [0, 7, 999, 1000, 1024, 9_994, 9_996, 99_960, 999_499, 999_501, 2 ** 20, 2 ** 30]) {
    expect(formatBytes(value)).toBe(await shown("size", value));
    expect(formatCount(value)).toBe(await shown("number", value));
    expect(formatSeconds(value / 1e9)).toBe(await shown("time", `${value}ns`));
    expect(formatSeconds(value / 1e3)).toBe(await shown("time", `${value}ms`));
  }
});

test("a To beyond the end keeps From", async () => {
  const page = await open(relay, "view=timeline");
  await enter(page, "From", "85us");
  await enter(page, "To", "1s");
  // Three times `main`, and `solve`.
  expect(await statusOf(page)).toContain("All 4 calls");
  await page.goto(`${relay}#view=timeline&from=0.000085&to=1`);
  await settled(page);
  expect(await statusOf(page)).toContain("All 4 calls");
});

test("Reset takes a refused value out of its box", async () => {
  const page = await open(relay, "view=timeline");
  await enter(page, "From", "soon");
  const from = page.getByLabel("From", { exact: true });
  expect(await from.evaluate((input) => input.validationMessage)).toContain("'soon' is not a time");
  await press(page, "Reset");
  expect(await from.evaluate((input) => [input.value, input.validationMessage])).toEqual(["", ""]);
});

test("the filter narrows Messages and Profile, and a view that cannot follow it says so", async () => {
  const page = await open(relay, "view=messages&min_bytes=1kB");
  expect(await page.locator(".lead").innerText()).toBe("1 point-to-point message with 2.05 kB in all.");
  expect(await textOf(card(page, "Communication matrix"))).toContain("2.05 kB");
  await page.goto(`${relay}#view=messages&function=recv&max_duration=30us`);
  await settled(page);
  expect(await page.locator(".lead").innerText()).toBe("1 point-to-point message with 16 B in all.");
  expect(await textOf(card(page, "Communication matrix"))).toMatch(/Bytes: 0 ?16 B/);
  await tab(page, "Profile");
  expect([await column(card(page, "Functions"), 1), await column(card(page, "Functions"), 2)]).toEqual([
    ["MPI_Recv"],
    ["1"],
  ]);
  expect(await page.getByRole("note").count()).toBe(0);
  await tab(page, "Overview");
  expect(await page.getByRole("note").innerText()).toBe("This view leaves out the filter.");
});
