import { expect, test } from "vitest";
import { highlight } from "./highlight";

test.each([
  ["a.c", "/* one\r\ntwo */ return 0;\r\n", "return"],
  ["a.C", "// one\nnamespace a {}", "namespace"],
  ["a.F90", "! one\ncall solve()\n", "call"],
  ["a.py", "# one\ndef solve(): ...\n", "def"],
])("%s keeps its lines and its text", (path, text, keyword) => {
  const lines = highlight(path, text);
  expect(lines.map((line) => line.map((piece) => piece.text).join(""))).toEqual(
    text.trimEnd().split(/\r?\n/),
  );
  expect(lines[0][0].kind).toBe("comment");
  expect(lines[1]).toContainEqual({ text: keyword, kind: "keyword" });
});
