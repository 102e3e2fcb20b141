// Colours for the functions that compute most in the window. Each keeps its own while it stays among them.
import { assignSlots } from "../../shell/colour_slots";
import { mixColours, type Theme } from "../../shell/theme";
import { functionsOf, type Strip } from "./strips";

/** Apart from the hues of waiting and of MPI, and mixed with the grey of computing. */
const hues = ["#6a4fd0", "#d9c400", "#5c9e1e", "#96552a", "#1f3fae", "#16737a", "#4a4a4a"];
const slots = new Map<string, number>();

/** By name, the commonest first. */
export type FunctionSlots = Map<string, number>;

export function slotsFor(strips: Strip[]): FunctionSlots {
  const amounts = new Map<string, number>();
  for (const strip of strips) {
    const { functions, shares, bins, categories } = strip.tile;
    const sums = new Float64Array(functions.length + 1);
    functionsOf(strip).forEach((byte, bin) => (sums[byte] += shares[(strip.row * bins + bin) * categories]));
    functions.forEach(
      (name, index) => sums[index + 1] && amounts.set(name, (amounts.get(name) ?? 0) + sums[index + 1]),
    );
  }
  const names = [...amounts.keys()].sort((a, b) => amounts.get(b)! - amounts.get(a)!).slice(0, hues.length);
  assignSlots(slots, names);
  return new Map(names.map((name) => [name, slots.get(name)!]));
}

export function functionColour(
  theme: Theme,
  slots: FunctionSlots,
  name: string | undefined,
): string | undefined {
  const slot = slots.get(name ?? "");
  return slot === undefined
    ? undefined
    : mixColours(theme.compute, hues[slot], theme.name === "dark" ? 0.55 : 0.42);
}
