// Who waits for whom, reduced to few enough nodes to read.

/** A row of the table `places`: ranks that stopped at the same spot. */
export interface Place {
  ranks: number[];
  state: string;
  function: string | null;
  site: string | null;
  caller: string | null;
  longest_s: number;
  waits_for: number[];
}

/** A row of the table `blocked`: one thread in MPI. */
export interface Blocked {
  rank: number;
  function: string;
  site: string | null;
  seconds: number;
  waits_for: number[];
}

export interface WaitGraph {
  nodes: (Place & { inCycle: boolean })[];
  edges: { from: number; to: number; inCycle: boolean }[];
}

export const mostNodes = 12;

/** A place for each rank. That of a rank with several threads in MPI waits for all that they do. */
export function splitByRank(places: Place[], blocked: Blocked[]): Place[] {
  const byRank = new Map(places.flatMap((place) => place.ranks.map((rank) => [rank, place] as const)));
  return [...byRank]
    .sort(([a], [b]) => a - b)
    .map(([rank, place]) => {
      const threads = blocked.filter((thread) => thread.rank === rank);
      const waits_for = [...new Set(threads.flatMap((thread) => thread.waits_for))];
      return { ...place, ranks: [rank], waits_for, longest_s: threads.at(0)?.seconds ?? place.longest_s };
    });
}

/** One node for the places that do not fit, and for awaited ranks outside the selection. */
function remainder(kept: Place[], dropped: Place[]): Place[] {
  const shown = new Set(kept.flatMap((place) => place.ranks));
  const others = [...kept.flatMap((place) => place.waits_for), ...dropped.flatMap((place) => place.ranks)];
  const ranks = [...new Set(others)].filter((rank) => !shown.has(rank));
  const waits_for = [...new Set(dropped.flatMap((place) => place.waits_for))];
  const rest = {
    ranks,
    waits_for,
    state: "elsewhere",
    function: null,
    site: null,
    caller: null,
    longest_s: NaN,
  };
  return ranks.length > 0 ? [rest] : [];
}

/** `cycles` holds the ranks of each deadlock. Their places come first, so they are the last to be merged. */
export function waitGraph(places: Place[], cycles: number[][]): WaitGraph {
  const cycleOf = new Map(cycles.flatMap((ranks, cycle) => ranks.map((rank) => [rank, cycle] as const)));
  const inCycle = (place: Place) => place.ranks.some((rank) => cycleOf.has(rank));
  const ordered = [...places.filter(inCycle), ...places.filter((place) => !inCycle(place))];
  const kept = ordered.splice(0, ordered.length > mostNodes ? mostNodes - 1 : mostNodes);
  const nodes = [...kept, ...remainder(kept, ordered)].map((place) => ({
    ...place,
    inCycle: inCycle(place),
  }));
  const members = nodes.map((node) => new Set(node.ranks));
  const edges = nodes.flatMap((node, from) => {
    const own = new Set(node.ranks.flatMap((rank) => cycleOf.get(rank) ?? []));
    return members.flatMap((ranks, to) => {
      const awaited = node.waits_for.filter((rank) => ranks.has(rank));
      return awaited.length
        ? [{ from, to, inCycle: awaited.some((rank) => own.has(cycleOf.get(rank) ?? -1)) }]
        : [];
    });
  });
  return { nodes, edges };
}
