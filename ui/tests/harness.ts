// Records traces with the build in $RANKSCOPE_BUILD, serves them, and opens them in Chromium.
// A test fails if the page logs an error.
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium, type Browser, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const build = resolve(process.env.RANKSCOPE_BUILD ?? join(repository, "build"));
export const scratch = mkdtempSync(join(tmpdir(), "rankscope-ui-"));

const program = join(build, "bin", "rankscope");
const servers = [];
let browser: Promise<Browser> | undefined;

afterAll(async () => {
  await (await browser)?.close();
  for (const server of servers) server.kill();
  rmSync(scratch, { recursive: true, force: true });
});

export function rankscope(...args: string[]): string {
  const env = {
    ...process.env,
    OMPI_ALLOW_RUN_AS_ROOT: "1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
    OMPI_MCA_rmaps_base_oversubscribe: "1",
  };
  return execFileSync(program, args, {
    cwd: scratch,
    env,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
  });
}

/** The tables that a command prints, against which the page can be checked. */
export function tables(...args: string[]) {
  return printed(...args).tables;
}

/** All that a command prints. */
export function printed(...args: string[]) {
  return JSON.parse(rankscope(...args, "--format", "json"));
}

/** Writes a trace without MPI; see `bench/generate --help`. */
export function generate(name: string, ...options: string[]): string {
  const trace = join(scratch, `${name}.trace`);
  execFileSync(join(build, "bench", "generate"), ["-o", trace, ...options]);
  return trace;
}

/** Compiles a C program of this folder, or the one at a whole path, against the API, and returns its path. */
export function compile(name: string, ...options: string[]): string {
  const [source, program] = [resolve(repository, "ui/tests", `${name}.c`), resolve(scratch, name)];
  const script = '"$(command -v mpicc.openmpi || command -v mpicc)" "$@"';
  execFileSync("sh", [
    "-c",
    script,
    "sh",
    source,
    "-o",
    program,
    `-I${build}/include`,
    `-L${build}/lib`,
    "-lrankscope",
    ...options,
  ]);
  return program;
}

/** Runs a program of the build, such as "examples/heat", and returns the path of its trace. */
export function record(name: string, ranks: number, executable: string, ...args: string[]): string {
  return recordWith([], name, ranks, executable, ...args);
}

/** The same, with options of `record`. */
export function recordWith(
  options: string[],
  name: string,
  ranks: number,
  executable: string,
  ...args: string[]
): string {
  const trace = join(scratch, `${name}.trace`);
  rankscope(
    "record",
    "-o",
    trace,
    ...options,
    "--",
    join(build, "mpirun"),
    "-n",
    `${ranks}`,
    resolve(build, executable),
    ...args,
  );
  return trace;
}

/** Starts `rankscope view` with these traces and options, and returns the address that it prints. */
export function serve(...args: string[]): Promise<string> {
  const server = spawn(program, ["view", ...args, "--port", "0", "--no-browser"], { cwd: repository });
  servers.push(server);
  return new Promise((found, failed) => {
    let output = "";
    for (const stream of [server.stdout, server.stderr])
      stream.on("data", (text) => {
        const address = /(http:\S+token=\S+)\s/.exec((output += text));
        if (address) found(address[1]);
      });
    server.on("error", failed);
    server.on("close", () => failed(new Error(`rankscope view ended: ${output}`)));
  });
}

function launch(): Promise<Browser> {
  const folders = process.env.PATH.split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("chromium is not on PATH; run 'scripts/install-packages test'");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return chromium.launch({ executablePath, args });
}

/** Waits until the page has every answer that it asked for, and has drawn them. */
export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(async () => {
    for (let frame = 0; frame < 3; ++frame) {
      await new Promise(requestAnimationFrame);
      while (document.querySelector('.progress[aria-busy="true"], .notice.loading')) {
        frame = 0;
        await new Promise(requestAnimationFrame);
      }
    }
    return true;
  });
}

/** Opens the viewer for the current test. `expectedErrors` matches errors that the test provokes. */
export async function open(address: string, hash = "", expectedErrors?: RegExp): Promise<Page> {
  const page = await (await (browser ??= launch())).newPage({ viewport: { width: 1280, height: 720 } });
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(String(error)));
  onTestFinished(async () => {
    await page.close();
    expect(errors.filter((error) => !expectedErrors?.test(error))).toEqual([]);
  });
  await page.goto(`${address}#${hash}`);
  await settled(page);
  return page;
}

/** The selection, as the URL holds it. */
export function hashOf(page: Page): Promise<Record<string, string>> {
  return page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
}
