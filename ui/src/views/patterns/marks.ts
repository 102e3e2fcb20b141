// What the timeline and logical time show of patterns: blocks for instances, and arrows for breaks.
import type { BreakKind, Detail, Owners, Variant } from "../../shell/api";
import { indexes } from "../../shell/calls";
import type { Selection } from "../../shell/selection";

export const modes = ["mark", "collapse", "hide"] as const;
export type Mode = (typeof modes)[number];

export function modeOf({ params }: Selection): Mode | undefined {
  return modes.find((mode) => mode === params.patterns);
}

/** An instance's part on one rank, as its first and last call. */
export interface Extent {
  first: number;
  last: number;
}

/** For each instance, its extent on each rank. */
export function extentsOf({ calls }: Detail, owners: Owners): Map<number, Extent>[] {
  const extents = owners.instances.variant.map(() => new Map<number, Extent>());
  owners.calls.forEach((instance, call) => {
    const ranks = extents[instance];
    ranks?.set(calls.rank[call], { first: ranks.get(calls.rank[call])?.first ?? call, last: call });
  });
  return extents;
}

/** Whether this owner is a whole instance. */
export function explains({ instances }: Owners, owner: number): boolean {
  return instances.broken[owner] === 0;
}

/** The same answer with only the rows of each list that `keep` accepts. */
function keepRows<Table extends Record<string, number[]>>(
  table: Table,
  keep: (row: number) => boolean,
): Table {
  const columns = Object.entries(table).map(([name, column]) => [name, column.filter((_, row) => keep(row))]);
  return Object.fromEntries(columns);
}

/** The events that no whole instance explains. */
export function unexplained(detail: Detail, owners: Owners): Detail {
  let kept = 0;
  const moved = owners.calls.map((owner) => (explains(owners, owner) ? -1 : kept++));
  const move = (calls: number[]) => calls.map((call) => moved[call] ?? -1);
  const { calls, waits, messages, collectives, flows } = detail;
  return {
    from_s: detail.from_s,
    to_s: detail.to_s,
    calls: keepRows(calls, (call) => moved[call] >= 0),
    waits: keepRows(
      { ...waits, call: move(waits.call), release: move(waits.release) },
      (row) => moved[waits.call[row]] >= 0,
    ),
    messages: keepRows(
      { ...messages, send: move(messages.send), receive: move(messages.receive) },
      (row) => !explains(owners, owners.messages[row]),
    ),
    collectives: keepRows(
      { ...collectives, call: move(collectives.call), post: move(collectives.post) },
      (row) => !explains(owners, owners.collectives[row]),
    ),
    flows: keepRows(
      { from: move(flows.from), to: move(flows.to) },
      (row) => moved[flows.from[row]] >= 0 && moved[flows.to[row]] >= 0,
    ),
  };
}

/** A place in a picture: `at` is in the axis's unit. */
export interface Spot {
  rank: number;
  at: number;
}

export interface Fault {
  kind: BreakKind;
  from: Spot;
  to: Spot;
  /** The message is not in the trace. */
  absent: boolean;
}

export interface Block {
  variant: Variant;
  count: number;
  broken: boolean;
  /** In the axis's unit. */
  parts: { ranks: number[]; from: number; to: number }[];
}

export interface Marks {
  mode: Mode;
  blocks: Block[];
  faults: Fault[];
}

/** Where calls lie along a picture's axis; undefined for one that it does not place. */
export interface Placing {
  start(call: number): number | undefined;
  end(call: number): number | undefined;
  /** How far inside a call its arrows end. */
  inset: number;
}

function faultsOf(detail: Detail, owners: Owners, extents: Map<number, Extent>[], placing: Placing): Fault[] {
  const { kind, instance, source, destination, intended, message } = owners.breaks;
  return indexes(instance).flatMap((row) => {
    const own = extents[instance[row]];
    const arrow = (rank: number, send: number | undefined, receive: number | undefined, absent: boolean) => {
      // A rank that lost its only message has no call in the instance.
      const other = own.values().next().value?.first ?? -1;
      const start = placing.start(send ?? -1) ?? placing.start(receive ?? -1) ?? placing.start(other);
      if (start === undefined || source[row] < 0) return [];
      const from = { rank: source[row], at: start + placing.inset };
      const end = (placing.end(receive ?? -1) ?? start) - placing.inset;
      const to = { rank, at: Math.max(from.at, end) };
      return [{ kind: absent ? ("missing" as const) : kind[row], from, to, absent }];
    };
    if (message[row] < 0)
      return arrow(destination[row], own.get(source[row])?.first, own.get(destination[row])?.last, true);
    const send = detail.messages.send[message[row]];
    return [
      ...arrow(destination[row], send, detail.messages.receive[message[row]], false),
      ...(intended[row] < 0 ? [] : arrow(intended[row], send, own.get(intended[row])?.last, true)),
    ];
  });
}

export function marksOf(detail: Detail, owners: Owners, mode: Mode, placing: Placing): Marks {
  const placed = owners.calls.map((owner, call) => (placing.start(call) === undefined ? -1 : owner));
  const extents = extentsOf(detail, { ...owners, calls: placed });
  const blocks = extents.map((ranks, instance) => ({
    variant: owners.variants[owners.instances.variant[instance]],
    count: 1,
    broken: !explains(owners, instance),
    parts: [...ranks].map(([rank, { first, last }]) => ({
      ranks: [rank],
      from: placing.start(first)!,
      to: placing.end(last)!,
    })),
  }));
  return { mode, blocks, faults: faultsOf(detail, owners, extents, placing) };
}
