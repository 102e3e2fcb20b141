// The tables of `rankscope states`, and what the panels share: each state's colour and what the user has picked.
import { assignSlots } from "../../shell/colour_slots";
import { seriesColours } from "../../shell/theme";

/** The most rows that `timeline` and `order` have for one entity. */
export const points = 1000;

export interface StateRow {
  entity: string;
  state: string;
  share: number;
  mean_holding_s: number | null;
  visits: number;
}

export interface Transition {
  from: string;
  to: string;
  probability: number;
  count: number;
}

export interface About {
  by: string;
  choices: string;
  entities: number;
  states: number;
  visits: number;
  start_s: number;
  end_s: number;
  warm_up_s: number | null;
}

export interface Tables {
  about: About[];
  states: StateRow[];
  transitions: Transition[];
  periods: { period_s: number; power: number; state: string }[];
  spectrum: { state: string; frequency_hz: number; power: number }[];
  holding: { state: string; low_s: number; high_s: number; count: number }[];
  occupancy: { time_s: number; state: string; share: number }[];
  timeline: { entity: string; start_s: number; end_s: number; state: string }[];
  order: { entity: string; event: number; state: string; start_s: number }[];
  composites: { state: string; step: number; part: string; mean_s: number }[];
  recipe: { line: string; note: string }[];
}

export type Kind = "states" | "entities";

/** Names in the order in which they were clicked. */
export type Picked = Record<Kind, string[]>;

export interface Scene {
  tables: Tables;
  about: About;
  /** Pooled over the entities, with the largest share first. */
  states: StateRow[];
  entities: string[];
  colour: (state: string) => string;
  picked: Picked;
  toggle: (kind: Kind, name: string) => void;
}

export function groupBy<Row, Key>(rows: Row[], key: (row: Row) => Key): Map<Key, Row[]> {
  const groups = new Map<Key, Row[]>();
  for (const row of rows) if (!groups.get(key(row))?.push(row)) groups.set(key(row), [row]);
  return groups;
}

export function pooledStates({ states, about }: Tables): StateRow[] {
  const rows = about[0].entities > 1 ? states.filter((row) => row.entity === "all") : states;
  // One of the entities may itself be called "all".
  return rows.slice(0, about[0].states).sort((a, b) => b.share - a.share);
}

const palette = [...seriesColours, "#7e57c2", "#8c6d46", "#a6d854", "#a3245c", "#8795a5"];

export function assignColours(slots: Map<string, number>, states: string[]): Scene["colour"] {
  assignSlots(slots, states);
  return (state) => {
    const slot = slots.get(state);
    if (slot === undefined) return "#888888";
    return palette[slot] ?? `hsl(${(slot * 137.5) % 360} 55% ${40 + (slot % 3) * 14}%)`;
  };
}
