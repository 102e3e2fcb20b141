// Points at the pictures that have rows along an axis, and plants traces with known contents for them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { scratch, settled } from "./harness";

const gutterPx = 112;

/** Moves to shares of the plot's width and height. A negative `across` is on the row's label. */
export async function pointAt(page: Page, label: string, across: number, down: number): Promise<void> {
  const { x, y, width, height } = await page.getByRole("img", { name: label }).boundingBox();
  await page.mouse.move(x + (across < 0 ? 20 : gutterPx + across * (width - gutterPx)), y + down * height);
}

export async function tipAt(page: Page, label: string, across: number, down: number): Promise<string> {
  await pointAt(page, label, across, down);
  await settled(page);
  return (await page.getByRole("tooltip").innerText()).replace(/\s+/g, " ");
}

export async function clickAt(page: Page, label: string, across: number, down: number): Promise<void> {
  await pointAt(page, label, across, down);
  await page.mouse.down();
  await page.mouse.up();
  await settled(page);
}

export async function press(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name, exact: true }).click();
  await settled(page);
}

export async function enter(page: Page, label: string, text: string): Promise<void> {
  const input = page.getByLabel(label, { exact: true });
  await input.fill(text);
  await input.press("Enter");
  await settled(page);
}

export async function click(page: Page, locator: Locator, options?): Promise<void> {
  await locator.click(options);
  await settled(page);
}

export const tab = (page: Page, name: string) => click(page, page.getByRole("tab", { name, exact: true }));
export const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const column = (table: Locator, index: number) =>
  table.locator(`tbody td:nth-child(${index})`).allInnerTexts();
export const figure = (page: Page, name: string) =>
  page.getByRole("group", { name, exact: true }).locator("strong").innerText();
export const textOf = async (locator: Locator) => (await locator.innerText()).replace(/\s+/g, " ");

/** Checks that this part of the page has every sentence of a command's report, less the trace's own warnings. */
export async function expectWhole(part: Locator, report, known: string[] = []): Promise<void> {
  const warnings = report.warnings.filter((warning) => !known.includes(warning));
  const unseen = (report.tables.unseen ?? []).map((row) => row.detail);
  const sentences = [
    ...report.summary,
    ...warnings,
    ...unseen,
    ...report.findings.map((finding) => finding.message),
  ];
  expect(sentences).not.toEqual([]);
  const text = await part.evaluate((element) => element.textContent);
  for (const sentence of sentences) expect(text).toContain(sentence);
}

export const statusOf = (page: Page) => page.locator(".status").innerText();
export const panelOf = async (page: Page) =>
  (await page.getByLabel("Selected call").innerText()).replace(/\s+/g, " ");

/** Events in Chrome's format, whose times are microseconds. */
export const call = (pid, name, ts, dur, tid = 0) => ({ ph: "X", pid, tid, name, ts, dur });
export const message = (id, [source, sent], [destination, received], args = { bytes: 8, tag: 0 }) => [
  { ph: "s", pid: source, tid: 0, cat: "mpi_message", id, ts: sent, args },
  { ph: "f", pid: destination, tid: 0, cat: "mpi_message", id, ts: received, bp: "e" },
];

export function plant(name: string, events: object[]): string {
  const path = join(scratch, `${name}.json`);
  writeFileSync(path, JSON.stringify(events.flat(2)));
  return path;
}

/**
 * Eight ranks in a circle exchange with both neighbours, 100 µs apart. In the round `broken`, counted from 0, 3 forgets 4.
 */
export function plantHalo(rounds: number, broken: number): string {
  const events = [];
  for (let round = 0; round < rounds; ++round)
    for (let rank = 0; rank < 8; ++rank)
      [7, 1].forEach((step, side) => {
        const [peer, sent] = [(rank + step) % 8, 100 * round + 10 * side];
        if (round === broken && rank === 3 && peer === 4) return;
        events.push([
          call(rank, "MPI_Send", sent, 5),
          call(peer, "MPI_Recv", sent + 20, 8),
          message(events.length, [rank, sent + 1], [peer, sent + 25], { bytes: 512, tag: 0 }),
        ]);
      });
  return plant(`halo${rounds}`, events);
}

/** 100 µs in which rank 0 waits 30 µs for rank 1's message, and then sends one to rank 2. */
export function plantRelay(): string {
  return plant("relay", [
    [0, 1, 2].map((rank) => call(rank, "main", 0, 100)),
    call(0, "MPI_Recv", 10, 40),
    call(0, "MPI_Send", 60, 5),
    call(1, "MPI_Send", 40, 5),
    call(1, "<b>solve</b>", 70, 20),
    call(1, "kernel", 20, 60, 7),
    call(2, "MPI_Recv", 55, 25),
    message(1, [1, 40], [0, 45], { bytes: 2048, tag: 7 }),
    message(2, [0, 60], [2, 70], { bytes: 16, tag: 9 }),
    [20, 80].map((ts) => ({ ph: "C", pid: 0, name: "memory", ts, args: { used: ts } })),
  ]);
}
