// The probes that the user has defined in the source view, and the file for `record --probes` that they make.

export interface Probe {
  name: string;
  kind: "statement" | "calls";
  path: string;
  first: number;
  last: number;
  /** As on the command line; empty for all. */
  ranks: string;
  every: number;
  /** Such as "resident:level". */
  fields: string[];
  /** Such as "u(1, k)". */
  variables?: string[];
}

/** A comma within brackets belongs to an index. */
export function splitVariables(text: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const letter of text) {
    depth += "([".includes(letter) ? 1 : ")]".includes(letter) ? -1 : 0;
    if (letter === "," && depth === 0) parts.push("");
    else parts[parts.length - 1] += letter;
  }
  return [...new Set(parts.map((part) => part.trim()).filter(Boolean))];
}

export const probeFileName = "probes.toml";

/** As `most_breakpoints` in src/format/probe_plan.hpp. A statement needs at least one. */
export const mostStatements = 4;

/** The shortest end of `path` that none of the other files has, so that the probe outlives a move. */
export function shortPath(path: string, files: string[]): string {
  const parts = path.split("/");
  for (let count = 1; count < parts.length; ++count) {
    const end = parts.slice(-count).join("/");
    if (!files.some((other) => other !== path && `/${other}`.endsWith(`/${end}`))) return end;
  }
  return path;
}

export function targetOf({ path, first, last }: Probe, files: string[]): string {
  return `${shortPath(path, files)}:${first}${last > first ? `-${last}` : ""}`;
}

/** JSON's escapes are also TOML's, which forbids DEL too. */
function quoted(text: string): string {
  return JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}

export function probeFile(probes: Probe[], files: string[]): string {
  const lines = probes.flatMap((probe) => [
    "",
    "[[probe]]",
    `name = ${quoted(probe.name)}`,
    `${probe.kind} = ${quoted(targetOf(probe, files))}`,
    ...(probe.ranks ? [`ranks = ${quoted(probe.ranks)}`] : []),
    ...(probe.every > 1 ? [`every = ${probe.every}`] : []),
    `fields = [${probe.fields.map(quoted).join(", ")}]`,
    ...(probe.variables?.length ? [`variables = [${probe.variables.map(quoted).join(", ")}]`] : []),
  ]);
  return ["version = 1", ...lines, ""].join("\n");
}

type Range = [first: number, last: number];

/** Undefined if `text` is no list of ranks. */
function rankRanges(text: string): Range[] | undefined {
  if (text === "") return [[0, Infinity]];
  if (!/^\d{1,7}(-\d{1,7})?(,\d{1,7}(-\d{1,7})?)*$/.test(text)) return undefined;
  const ranges = text.split(",").map((part): Range => {
    const [first, last = first] = part.split("-").map(Number);
    return [first, last];
  });
  return ranges.every(([first, last]) => first <= last) ? ranges : undefined;
}

/** The lowest rank that has too many statements. It is one at which some probe's range begins. */
function crowdedRank(probes: Probe[]): number | undefined {
  const lists = probes.filter(({ kind }) => kind === "statement").map(({ ranks }) => rankRanges(ranks) ?? []);
  const starts = lists.flatMap((list) => list.map(([first]) => first)).sort((a, b) => a - b);
  const holds = (list: Range[], rank: number) => list.some(([first, last]) => first <= rank && rank <= last);
  return starts.find((rank) => lists.filter((list) => holds(list, rank)).length > mostStatements);
}

/** Why `probe` cannot join `others`, if that is so. `codeLines` is empty where they are unknown. */
export function problemWith(probe: Probe, others: Probe[], codeLines: number[]): string | undefined {
  const { first, last, name } = probe;
  if (codeLines.length > 0 && !codeLines.some((line) => first <= line && line <= last)) {
    const distance = (line: number) => Math.max(first - line, line - last);
    const nearest = codeLines.reduce((best, line) => (distance(line) <= distance(best) ? line : best));
    return `${last > first ? "These lines have" : "This line has"} no code. The nearest that has is ${nearest}.`;
  }
  if (!/^[\p{L}\p{N}_.:-]{1,60}$/u.test(name)) return "A name has up to 60 letters, digits and _ . : -";
  if (others.some((other) => other.name === name)) return `There is already a probe named ${name}.`;
  if (!rankRanges(probe.ranks)) return "Write ranks like 0-3,7, or leave them empty for all.";
  if (!Number.isInteger(probe.every) || probe.every < 1 || probe.every > 1e9)
    return "Every nth takes a whole number from 1 to a billion.";
  if (probe.fields.length === 0) return "Tick at least one field.";
  const rank = crowdedRank([...others, probe]);
  if (rank !== undefined)
    return `Rank ${rank} would have more than ${mostStatements} statement probes. Remove one, or choose other ranks.`;
  return undefined;
}
