// Points at the pictures that have rows along an axis, and plants traces with known contents for them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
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
