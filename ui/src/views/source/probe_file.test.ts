import { expect, test } from "vitest";
import { probeFile, problemWith, shortPath, splitVariables } from "./probe_file";

const probe = (change = {}) => ({
  name: "dump",
  kind: "statement" as const,
  path: "/src/a.c",
  first: 10,
  last: 10,
  ranks: "",
  every: 1,
  fields: ["cpu:level"],
  ...change,
});

test("a path is only as long as it must be", () => {
  const files = ["/src/one/io.c", "/src/two/io.c", "/src/mpiio.c"];
  expect(files.map((path) => shortPath(path, files))).toEqual(["one/io.c", "two/io.c", "mpiio.c"]);
});

test("a file's name cannot break out of its string", () => {
  const text = probeFile([probe({ path: '/src/a"\\\n\x7f.c', last: 12 })], []);
  expect(text).toContain(String.raw`statement = "a\"\\\n\u007f.c:10-12"`);
});

test("variables are parted at commas outside brackets", () => {
  const text = probeFile([probe({ variables: splitVariables("step, u(1, k),, a[i]") })], []);
  expect(text).toContain('variables = ["step", "u(1, k)", "a[i]"]');
});

test("the limit of statements holds for each rank", () => {
  const others = ["", "0-3", "2,9", "2-5"].map((ranks, index) => probe({ name: `p${index}`, ranks }));
  expect(problemWith(probe({ ranks: "1-4" }), others, [])).toContain("Rank 2 would have more than 4");
  expect(problemWith(probe({ ranks: "0-1,3-9" }), others, [])).toBeUndefined();
  expect(problemWith(probe({ kind: "calls" }), others, [])).toBeUndefined();
});

test.each([
  [{ first: 11, last: 17 }, "The nearest that has is 10"],
  [{ name: "a b" }, "A name has"],
  [{ name: "old" }, "already"],
  [{ ranks: "3-1" }, "Write ranks"],
  [{ every: 0.5 }, "whole number"],
  [{ fields: [] }, "at least one"],
])("%o is refused", (change, problem) => {
  expect(problemWith(probe(change), [probe({ name: "old" })], [10, 20])).toContain(problem);
});
