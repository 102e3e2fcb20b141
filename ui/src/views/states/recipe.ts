// The recipe: its lines as text, their place in the URL, and undoing them.
import { useState } from "preact/hooks";
import { get, type Query } from "../../shell/api";
import { pendingRequests } from "../../shell/data";
import { currentSelection, setParams } from "../../shell/navigation";

export function quoted(name: string): string {
  return /^[^\s,="#\\]+$/.test(name)
    ? name
    : `"${name.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}

export const nameList = (names: string[]) => names.map(quoted).join(",");

export const recipeText = (lines: string[]) => ["recipe 1", ...lines, ""].join("\n");

function shellWord(word: string): string {
  return /^[\w./,:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The command that gives what the view shows, with the recipe in `file` if there is one. */
export function commandLine(trace: string, { by, ranks, from, to, phase }: Query, file?: string) {
  const options = Object.entries({ by, ranks, from, to, phase, recipe: file });
  const words = options.flatMap(([name, value]) => (value ? [`--${name}`, String(value)] : []));
  return ["rankscope", "states", trace, ...words].map(shellWord).join(" ");
}

export const linesOf = (text = "") => text.split("\n").filter(Boolean);

function keep(lines: string[], undone: string[]): void {
  setParams({ recipe: lines.join("\n"), undone: undone.join("\n") });
}

export interface Recipe {
  lines: string[];
  /** The next to redo comes first. */
  undone: string[];
  /** Why the last transform was not kept. */
  refusal?: string;
  add: (line: string) => void;
  undo: () => void;
  redo: () => void;
}

/** A line is kept only once the server has taken it, on top of `query`. */
export function useRecipe(params: Record<string, string>, query: Query): Recipe {
  const [refused, setRefused] = useState<{ params: object; message: string }>();
  const [lines, undone] = [linesOf(params.recipe), linesOf(params.undone)];
  const attempt = async (line: string, stillUndone: string[]) => {
    pendingRequests.set(pendingRequests.get() + 1);
    try {
      await get("command/states", { ...query, transform: [...lines, line], trace: 0, table: "recipe" });
      if (currentSelection().params === params) keep([...lines, line], stillUndone);
    } catch (error) {
      setRefused({ params, message: `Not applied: ${line}\n${(error as Error).message}` });
    }
    pendingRequests.set(pendingRequests.get() - 1);
  };
  return {
    lines,
    undone,
    refusal: refused?.params === params ? refused.message : undefined,
    add: (line) => attempt(line, []),
    undo: () => lines.length > 0 && keep(lines.slice(0, -1), [...lines.slice(-1), ...undone]),
    redo: () => undone.length > 0 && attempt(undone[0], undone.slice(1)),
  };
}
