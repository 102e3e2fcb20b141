import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { hashOf, open, serve, settled } from "./harness";
import { call, card, message, plant, plantHalo, press, statusOf, tipAt } from "./plot";

const address = serve(plantHalo(20, 12));

test("a dropped message is listed, and both pictures mark, collapse and hide the rest", async () => {
  const page = await open(await address, "view=patterns");
  const show = async (mode: string) => {
    await page.getByLabel("Patterns", { exact: true }).selectOption(mode);
    await settled(page);
  };
  await page.getByRole("cell", { name: "The message from rank 3 to rank 4 is missing" }).click();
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

test("a shortened window claims nothing for the rest, and leads to the break there", async () => {
  // 20,000 calls end in round 625.
  const page = await open(await serve(plantHalo(700, 690)), "view=logical&v.patterns=hide");
  const notice = await page.locator(".notice.empty").innerText();
  expect(notice).not.toContain("all of this selection");
  expect(notice).toMatch(/The rest of the selection is not shown.*next break, at 0\.069/);
  await page.getByRole("button", { name: "Go to the next break" }).click();
  await settled(page);
  expect(await statusOf(page)).toContain("1 broken");
});

test("a pattern that fails in the search leaves the menu", async () => {
  const page = await open(await address, "view=logical", /status of 400/);
  await page.evaluate(() => sessionStorage.setItem("patterns", "pattern mine {\n  send to nxt\n}"));
  await page.reload();
  await page.getByLabel("Patterns", { exact: true }).selectOption("mark");
  expect(await page.getByRole("alert").innerText()).toContain("nxt");
  await page.getByLabel("Patterns", { exact: true }).selectOption("");
  await settled(page);
  expect(await statusOf(page)).toContain("calls that communicate");
});

test("no heading cuts through a loop of the outline", async () => {
  // Ten times: ranks 0 and 1 play ping-pong, and then all four pass a message round a ring.
  const events = [];
  const send = (from, to, at) =>
    events.push([
      call(from, "MPI_Send", at, 2),
      call(to, "MPI_Recv", at + 3, 3),
      message(events.length, [from, at + 1], [to, at + 4], { bytes: 8, tag: at % 100 < 20 ? 1 : 2 }),
    ]);
  for (let at = 0; at < 1000; at += 100) {
    send(0, 1, at);
    send(1, 0, at + 10);
    for (let rank = 0; rank < 4; ++rank) send(rank, (rank + 1) % 4, at + 40);
  }
  const page = await open(await serve(plant("mixed", events)), "view=patterns");
  const lines = await card(page, "Outline").locator("li").allInnerTexts();
  expect(lines).toEqual(["Ranks 0-3", "10 ×", expect.stringMatching(/ on ranks 0-1$/), "a ring on 4 ranks"]);
});
