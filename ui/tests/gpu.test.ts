// The viewer on PyTorch's profiles of eight ranks, of which the last has a slow kernel.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { hashOf, open, scratch, serve, settled } from "./harness";
import { card, enter, panelOf, press, tab, textOf } from "./plot";

const ranks = [0, 1, 2, 3, 4, 5, 6, 7];
const allReduce = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";

/** Each step lasts 100 ms. The host launches late, and then waits. A kernel on stream 7 follows the all-reduce. */
function profileOf(rank: number) {
  const traceEvents = [];
  const add = (cat, name, pid, tid, from_ms, to_ms, args = {}) =>
    traceEvents.push({ ph: "X", cat, name, pid, tid, ts: 1e3 * from_ms, dur: 1e3 * (to_ms - from_ms), args });
  for (const step of [0, 1, 2]) {
    const at = 100 * step;
    const host = (cat, name, from, to, args?) =>
      add(cat, name, 4000 + rank, 4000 + rank, at + from, at + to, args);
    const kernel = (name, stream, launched, from, to, args = {}) => {
      const correlation = traceEvents.length;
      host("cuda_runtime", "cudaLaunchKernel", launched, launched + 2, { correlation });
      add("kernel", name, 0, stream, at + from, at + to, { stream, correlation, ...args });
    };
    host("user_annotation", `ProfilerStep#${step}`, 0, 100);
    for (let depth = 1; depth < 12; ++depth) host("cpu_op", `layer${depth}`, depth / 10, 100 - depth / 10);
    const done = rank === 7 ? 80 : rank === 1 ? 35 : 40;
    kernel("gemm", 7, 18, 20, done);
    kernel(`${allReduce}(ncclDevComm*, unsigned long)`, 1084, 21, done, 85, {
      "Collective name": "allreduce",
      "In msg nelems": 1000,
      dtype: "Float",
      "Process Group Name": "0",
    });
    kernel("update", 7, 24, 85, 95);
    host("cuda_runtime", "cudaDeviceSynchronize", 27, 95, { correlation: traceEvents.length });
  }
  const pg_config = [{ pg_name: "0", backend_config: "cuda:nccl", ranks }];
  return { schemaVersion: 1, distributedInfo: { rank, world_size: ranks.length, pg_config }, traceEvents };
}

let viewer: string;
beforeAll(async () => {
  const folder = join(scratch, "profiles");
  mkdirSync(folder);
  for (const rank of ranks) writeFileSync(join(folder, `${rank}.json`), JSON.stringify(profileOf(rank)));
  viewer = await serve(folder);
});

async function openSmall(hash = ""): Promise<Page> {
  const page = await open(viewer, hash);
  await page.setViewportSize({ width: 900, height: 650 });
  await settled(page);
  return page;
}

/** The labels of rows that a picture has drawn where they can be seen, after this action. */
async function labelsAfter(page: Page, picture: string, action: () => Promise<void>): Promise<string[]> {
  await page.evaluate(() => {
    const { prototype } = CanvasRenderingContext2D;
    const { fillText } = prototype;
    prototype.fillText = function (text, xPx, yPx, ...rest) {
      if (xPx === 0) {
        const drawn = this.canvas.drawnLabels ?? [];
        this.canvas.drawnLabels = [...(yPx > drawn.at(-1)?.[1] ? drawn : []), [text.trim(), yPx]];
      }
      fillText.call(this, text, xPx, yPx, ...rest);
    };
  });
  await action();
  return page.getByRole("img", { name: picture }).evaluate((canvas) => {
    const { left, top } = canvas.getBoundingClientRect();
    return canvas["drawnLabels"]
      .filter(([, yPx]) => document.elementFromPoint(left + 20, top + yPx) === canvas)
      .map(([text]) => text);
  });
}

test("a finding shows the waiting stream and the late one, each with its whole name", async () => {
  const page = await openSmall();
  const labels = await labelsAfter(page, "Timeline", () => press(page, "Delay"));
  expect(labels.filter((label) => label === "GPU 0 stream 1084")).toHaveLength(2);
  expect(labels).toEqual(expect.arrayContaining(["▾ Rank 1", "▾ Rank 7"]));
  expect(await panelOf(page)).toContain(`Waits for rank 7, GPU 0 stream 1084: ${allReduce} `);
  await press(page, "Unfold calls");
  expect((await hashOf(page))["v.flat"]).toBeUndefined();
});

test("logical time names streams in full", async () => {
  const page = await openSmall("ranks=0-1");
  expect(await labelsAfter(page, "Logical time", () => tab(page, "Logical time"))).toContain(
    "1: GPU 0 stream 1084",
  );
});

test("a finding about idle GPUs opens the streams", async () => {
  const page = await openSmall();
  expect(await labelsAfter(page, "Timeline", () => press(page, "GPU waits for the host"))).toContain(
    "GPU 0 stream 7",
  );
});

test("the time between kernels is no partner, and no frame of the profile", async () => {
  const page = await openSmall("ranks=0");
  await enter(page, "Search", "cudaLaunchKernel");
  expect(await panelOf(page)).toContain("gemm");
  expect(await panelOf(page)).not.toContain("idle");
  await press(page, "Reset");
  await enter(page, "Ranks", "0");
  await tab(page, "Profile");
  // Three steps of 100 ms on the host, and of 75 ms on the streams.
  expect(await textOf(card(page, "Flame graph"))).toContain("525 ms");
});

test("the GPU's runtime is no computation in any view", async () => {
  const page = await openSmall("ranks=0");
  const regions = await textOf(page.getByRole("region", { name: /^Longest regions/ }));
  expect(regions).toContain("gemm");
  expect(regions).not.toContain("cudaDeviceSynchronize");
  await tab(page, "Profile");
  expect(await textOf(card(page, "Flame graph"))).toContain("Synchronising");
  await tab(page, "States");
  expect(await textOf(page.locator("main"))).toContain("wait_for_device 68.0%");
  await tab(page, "Timeline");
  expect(await textOf(page.locator("footer"))).toContain("GPU runtime");
  expect(await textOf(page.getByRole("list", { name: "Functions" }))).not.toContain("cuda");
  await tab(page, "Source");
  expect(await textOf(page.locator("main"))).toContain("with_stack=True");
});

test("at 900 pixels a call's facts keep to their lines, and all tabs to one", async () => {
  const page = await openSmall();
  await page.route(/api\/trace\?/, async (route) => {
    const trace = await (await route.fetch()).json();
    await route.fulfill({ json: { ...trace, has_mesh: true, has_io: true, complete: false } });
  });
  await press(page, "Delay");
  const tops = (parts) => parts.map((part) => part.getBoundingClientRect().top);
  const heights = await page
    .locator(".call-panel dd")
    .evaluateAll((parts) => parts.map((part) => part.clientHeight));
  expect(Math.max(...heights)).toBeLessThan(25);
  await tab(page, "Source");
  await page.reload();
  await settled(page);
  expect(await page.getByRole("tab").count()).toBe(15);
  expect(new Set(await page.getByRole("tab").evaluateAll(tops)).size).toBe(1);
});
