import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { hashOf, open, serve, settled } from "./harness";
import { call, message, plant, press, statusOf, tipAt } from "./plot";

/** Eight ranks in a circle exchange with both neighbours 20 times, 100 µs apart. The 13th time, 3 forgets 4. */
function plantHalo(): string {
  const events = [];
  for (let round = 0; round < 20; ++round)
    for (let rank = 0; rank < 8; ++rank)
      [7, 1].forEach((step, side) => {
        const [peer, sent] = [(rank + step) % 8, 100 * round + 10 * side];
        if (round === 12 && rank === 3 && peer === 4) return;
        events.push([
          call(rank, "MPI_Send", sent, 5),
          call(peer, "MPI_Recv", sent + 20, 8),
          message(events.length, [rank, sent + 1], [peer, sent + 25], { bytes: 512, tag: 0 }),
        ]);
      });
  return plant("halo", events);
}

const address = serve(plantHalo());

test("a dropped message is listed, and both pictures mark, collapse and hide the rest", async () => {
  const page = await open(await address, "view=patterns");
  const show = async (mode: string) => {
    await page.getByLabel("Patterns", { exact: true }).selectOption(mode);
    await settled(page);
  };
  await page.getByText("The message from rank 3 to rank 4 is missing").click();
  await settled(page);
  const { view, from } = await hashOf(page);
  expect([view, Number(from)]).toEqual(["logical", expect.closeTo(0.0012, 5)]);
  expect(await statusOf(page)).toContain("0 instances marked, 1 broken");
  await page.getByText("Missing message").waitFor();

  await page.goto(`${await address}#view=logical`);
  await show("collapse");
  expect(await statusOf(page)).toContain("19 instances collapsed, 1 broken");
  expect(await tipAt(page, "Logical time", 0.99, 0.5)).toMatch(/Pattern halo1d.*On Ranks 0-7/);

  await page.getByRole("tab", { name: "Timeline" }).click();
  await show("hide");
  expect(await statusOf(page)).toContain("All 30 calls and 15 messages of this window that no pattern");
});

test("the editor points at an error, and a long pattern is drawn, found and saved", async () => {
  const page = await open(await address, "view=patterns", /status of 400/);
  const editor = page.getByLabel("Pattern text");
  await editor.fill("pattern mine {\n  send to nxt\n}");
  expect(await page.getByRole("alert").innerText()).toMatch(/editor:2:11: .*nxt[^]*\^/);

  const text = `${"# More than a URL can hold. ".repeat(400)}
pattern mine {
  any order { send to (me - 1) % size; send to (me + 1) % size }
  any order { recv from (me - 1) % size; recv from (me + 1) % size }
}`;
  await editor.fill(text);
  await page.getByLabel("Reference graph", { exact: true }).waitFor();
  await press(page, "Search the trace");
  expect(await page.getByRole("region", { name: "Instances" }).innerText()).toContain("mine");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save as file")]);
  expect(download.suggestedFilename()).toBe("mine.pattern");
  expect(readFileSync(await download.path(), "utf8")).toBe(text);

  const route = (await address).replace("?", "api/library?");
  const refused = await fetch(route, { method: "POST", body: "#".repeat(300_000) });
  expect(await refused.text()).toContain("at most 256 KiB");
});
