// Drives the mesh view over grid.c, whose elements, costs and owners follow from their positions.
import { beforeAll, expect, test } from "vitest";
import { compile, hashOf, open, printed, record, serve, settled, tables } from "./harness";
import { card, click, expectWhole, press, tab } from "./plot";

let program;
beforeAll(() => {
  program = compile("grid");
});

const facts = (page, side = "First") =>
  page
    .getByRole("region", { name: `${side} picture` })
    .locator(".mesh-facts")
    .innerText();

/** The tooltip at so many heights of the picture right of its middle, and below it. */
async function pointAt(page, right, down) {
  const { x, y, width, height } = await page.getByRole("img", { name: "Mesh", exact: true }).boundingBox();
  await page.mouse.move(x + width / 2 + right * height, y + (0.5 + down) * height);
  await settled(page);
  return (await page.getByRole("tooltip").allInnerTexts()).join().replace(/\s+/g, " ");
}

test("a 2-D mesh follows the steps and the selected time, beside a balancer", async () => {
  const trace = record("plane", 2, program, "8", "2");
  const address = await serve(trace);
  const page = await open(address, "view=mesh");
  // A row's costs are 1 to 8, and rank 1 has 26 of the 36.
  expect(await facts(page)).toBe("64 elements · imbalance 44.4% · cut 8 · halo 128 B · 0 moved");
  expect(await pointAt(page, 0.06, -0.42)).toBe("Element 60 Cost 5 Owner 1 Halo 8 B Level 0 Centre 4.5, 7.5");
  expect(await pointAt(page, 0.7, 0)).toBe("");

  await page.keyboard.press("ArrowRight");
  await page.waitForURL(/v\.step=1/);
  await settled(page);
  expect(await facts(page)).toBe("64 elements · imbalance 16.7% · cut 8 · halo 128 B · 8 moved");
  const { steps } = tables("mesh", trace);
  expect(Number((await hashOf(page)).from)).toBeCloseTo(steps[1].start_s, 8);
  const last = await open(address, `view=mesh&from=${steps[2].start_s}&to=${steps[2].end_s}`);
  expect(await last.getByRole("slider", { name: "Step" }).inputValue()).toBe("2");

  await page.getByRole("button", { name: "Play" }).click();
  await page.getByRole("button", { name: "Play", pressed: false }).waitFor();
  expect(await page.getByRole("slider", { name: "Step" }).inputValue()).toBe("2");

  await page.getByRole("button", { name: "Try all balancers" }).click();
  await page.getByRole("cell", { name: "static" }).click();
  await settled(page);
  expect(await facts(page, "Second")).toBe("64 elements · imbalance 44.4% · cut 8 · halo 128 B · 0 moved");
});

test("a 3-D mesh turns and is sliced, and no request loads a plug-in", async () => {
  const address = await serve(record("cube", 2, program, "5", "3"));
  const page = await open(address, "view=mesh&v.camera=0_90_1_0_0");
  expect(await pointAt(page, 0, 0)).toContain("Centre 2.5, 2.5, 4.5");
  await page.getByRole("slider", { name: "Slice" }).fill("0.3");
  await settled(page);
  expect(await pointAt(page, 0.01, 0)).toContain("Centre 2.5, 2.5, 1.5");
  await page.getByRole("slider", { name: "Slice" }).fill("1");
  await pointAt(page, 0, 0);
  await page.mouse.down();
  await pointAt(page, 0, -0.5);
  await page.mouse.up();
  expect(await pointAt(page, 0, 0)).toContain("Centre 2.5, 0.5, 2.5");

  for (const route of ["mesh/picture", "command/balance"]) {
    const response = await fetch(`${address.replace("/?", `/api/${route}?`)}&method=./absent.so`);
    expect(response.status).toBe(400);
    expect((await response.json()).error).toMatch(/greedy|with these options/);
  }
});

test("steps have one numbering, pictures one scale, and the balancers' rows lead to a picture that stays", async () => {
  const trace = record("square", 2, program, "8", "2");
  const page = await open(await serve(trace), "view=mesh");
  await page.setViewportSize({ width: 1366, height: 650 });
  const curve = page.getByRole("img", { name: "Imbalance by step" });
  await click(page, curve);
  await curve.hover();
  const number = tables("mesh", trace).steps[1].step;
  expect(await page.locator(".mesh output").innerText()).toBe(`Step ${number}`);
  expect(await page.getByRole("tooltip").locator("strong").innerText()).toBe(`Imbalance in step ${number}`);

  await press(page, "Try all balancers");
  const balancers = card(page, "Balancers");
  // Times are estimated anew in each run of the command, so only its first sentence is fixed.
  const report = printed("balance", trace);
  await expectWhole(
    balancers,
    { ...report, summary: report.summary.slice(0, 1) },
    printed("info", trace).warnings,
  );
  await click(page, balancers.getByRole("row", { name: /^recorded/ }).first());
  const second = card(page, "Second picture");
  const { y, height } = await second.getByRole("img", { name: "Mesh", exact: true }).boundingBox();
  expect([y > 60, y + height < 650]).toEqual([true, true]);
  await second.getByLabel("Method").selectOption("static");
  await settled(page);
  expect(await page.getByRole("alert").count()).toBe(0);

  // In this step the largest load is 8 × 21 as recorded, and 8 × 26 as at the start.
  for (const side of ["First", "Second"])
    expect(await card(page, `${side} picture`).locator(".mesh-loads .grid text").allTextContents()).toEqual([
      "0",
      "208",
    ]);
  await tab(page, "Timeline");
  await tab(page, "Mesh");
  expect(await second.getByLabel("Method").inputValue()).toBe("static");
});
