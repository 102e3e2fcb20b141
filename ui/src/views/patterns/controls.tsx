// The choice of how a picture shows patterns, and the key to what it then shows.
import { counted } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import type { Selection } from "../../shell/selection";
import type { LegendItem } from "../../widgets/legend";
import { patternColour } from "./draw_marks";
import { modeOf, type Marks } from "./marks";

export function PatternChoice({ selection }: { selection: Selection }) {
  return (
    <select
      aria-label="Patterns"
      value={modeOf(selection) ?? ""}
      onChange={(event) => setParams({ patterns: event.currentTarget.value, steps: "" })}
    >
      <option value="">No patterns</option>
      <option value="mark">Mark patterns</option>
      <option value="collapse">Collapse patterns</option>
      <option value="hide">Hide the explained</option>
    </select>
  );
}

export function patternItems(marks: Marks | undefined): LegendItem[] {
  if (!marks) return [];
  const whole = marks.mode === "hide" ? [] : marks.blocks.filter((block) => !block.broken);
  const titles = new Map(whole.map(({ variant }) => [variant.pattern, variant.title]));
  const items: LegendItem[] = [...titles]
    .slice(0, 4)
    .map(([name, label]) => ({ label, colour: patternColour(name) }));
  if (marks.faults.some((fault) => fault.absent))
    items.push({ label: "Missing message", colour: "var(--error)", shape: "dashes" });
  if (marks.faults.some((fault) => !fault.absent))
    items.push({ label: "Stray message", colour: "var(--error)", shape: "line" });
  return items;
}

export function patternStatus({ blocks, mode }: Marks): string {
  const count = (broken: boolean) =>
    blocks.reduce((sum, block) => sum + (block.broken === broken ? block.count : 0), 0);
  const done = { mark: "marked", collapse: "collapsed", hide: "hidden" }[mode];
  return `${counted(count(false), "instance")} ${done}${count(true) ? `, ${count(true)} broken` : ""}.`;
}
