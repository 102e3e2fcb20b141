// The recipe: its lines as text, their place in the URL, and undoing them.
import { useState } from "preact/hooks";
import { get, type Query } from "../../shell/api";
import { whileBusy } from "../../shell/data";
import { currentSelection, setParams } from "../../shell/navigation";

export function quoted(name: string): string {
  return /^[^\s,="#\\]+$/.test(name)
    ? name
    : `"${name.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}

export const nameList = (names: string[]) => names.map(quoted).join(",");

export const recipeText = (lines: string[]) => ["recipe 1", ...lines, ""].join("\n");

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
    try {
      await whileBusy(get("result/states", { ...query, transform: [...lines, line], table: "recipe" }));
      if (currentSelection().params === params) keep([...lines, line], stillUndone);
    } catch (error) {
      setRefused({ params, message: `Not applied: ${line}\n${(error as Error).message}` });
    }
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
