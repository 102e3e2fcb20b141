// Lamport's logical time for the calls of a window that communicate.
//
// A call is two nodes, its entry and its exit, because one call may both send and receive: with a single node, two ranks that
// exchange by MPI_Sendrecv would each precede the other.
import type { Detail } from "../../shell/api";
import { collectiveInstances, indexes } from "../../shell/calls";

/** `to` comes at least `steps` after `from`. */
interface Edge {
  from: number;
  to: number;
  steps: number;
}

interface Graph {
  /** By node. Nodes past those of the calls are the meeting points of collectives. */
  outgoing: Edge[][];
  incoming: Edge[][];
}

export interface LogicalEvent {
  call: number;
  /** The step at which it is entered, and at which it sends. */
  firstStep: number;
  /** The step at which it ends. */
  step: number;
  /** Its end, less the earliest end in its step. */
  lateness_s: number;
}

export interface LogicalOrder {
  /** By call, in the order of the calls. */
  events: Map<number, LogicalEvent>;
  steps: number;
  /** How often an order had to be ignored because the trace contradicts itself. */
  cycles: number;
  graph: Graph;
}

/** Values of OpKind. */
const kinds = { barrier: 4, oneToAll: 5, allToOne: 6, allToAll: 7, scan: 8 };

const entry = (call: number) => 2 * call;
const exit = (call: number) => 2 * call + 1;

function communicatingCalls({ messages, collectives, flows }: Detail): number[] {
  const calls = [
    messages.send,
    messages.receive,
    collectives.call,
    collectives.post,
    flows.from,
    flows.to,
  ].flat();
  return [...new Set(calls)].filter((call) => call >= 0).sort((a, b) => a - b);
}

/** Calls outside the window are -1, so their nodes are negative. */
function link(graph: Graph, from: number, to: number, steps: number): void {
  if (from < 0 || to < 0) return;
  const edge = { from, to, steps };
  graph.outgoing[from].push(edge);
  graph.incoming[to].push(edge);
}

function addNode(graph: Graph): number {
  graph.incoming.push([]);
  return graph.outgoing.push([]) - 1;
}

/** Adds only the order that the kind guarantees: a broadcast's root, for one, need not wait for anyone. */
function linkCollective(graph: Graph, { calls, collectives }: Detail, rows: number[]): void {
  const { call, post, root } = collectives;
  const kind = collectives.kind[rows[0]];
  if (!Object.values(kinds).includes(kind)) return;
  const rankOf = (row: number) => calls.rank[Math.max(call[row], post[row])];
  let meeting = addNode(graph);
  for (const row of [...rows].sort((a, b) => rankOf(a) - rankOf(b))) {
    const isRoot = rankOf(row) === root[row];
    if (kind === kinds.scan) {
      const lower = meeting;
      meeting = addNode(graph);
      link(graph, lower, meeting, 0);
    }
    if (kind !== kinds.oneToAll || isRoot) link(graph, entry(post[row]), meeting, 0);
    if (kind !== kinds.allToOne || isRoot) link(graph, meeting, exit(call[row]), 0);
  }
}

function buildGraph(detail: Detail, events: number[]): Graph {
  const { calls, messages, flows } = detail;
  const graph: Graph = { outgoing: [], incoming: [] };
  while (graph.outgoing.length < 2 * calls.rank.length) addNode(graph);
  events.forEach((call, index) => {
    const before = events[index - 1];
    link(graph, entry(call), exit(call), 0);
    if (calls.rank[before] !== calls.rank[call] || calls.thread[before] !== calls.thread[call]) return;
    const nested = calls.depth[call] > calls.depth[before] && calls.start_s[call] < calls.end_s[before];
    link(graph, nested ? entry(before) : exit(before), entry(call), 1);
  });
  for (const row of indexes(messages.send))
    link(graph, entry(messages.send[row]), exit(messages.receive[row]), 1);
  for (const row of indexes(flows.from)) link(graph, entry(flows.from[row]), entry(flows.to[row]), 1);
  for (const rows of collectiveInstances(detail)) linkCollective(graph, detail, rows);
  return graph;
}

/** The longest path to each node, in topological order. */
function assignSteps({ outgoing, incoming }: Graph): { stepOf: number[]; cycles: number } {
  const stepOf = outgoing.map(() => 0);
  const unmet = incoming.map((edges) => edges.length);
  const ready = indexes(unmet).filter((node) => unmet[node] === 0);
  let [cycles, stuck] = [0, 0];
  for (let done = 0; done < unmet.length; ++done) {
    if (done === ready.length) {
      while (unmet[stuck] === 0) ++stuck;
      unmet[stuck] = 0;
      ready.push(stuck);
      ++cycles;
    }
    for (const { from, to, steps } of outgoing[ready[done]]) {
      if (unmet[to] === 0) continue;
      stepOf[to] = Math.max(stepOf[to], stepOf[from] + steps);
      if (--unmet[to] === 0) ready.push(to);
    }
  }
  return { stepOf, cycles };
}

export function logicalOrder(detail: Detail): LogicalOrder {
  const calls = communicatingCalls(detail);
  const graph = buildGraph(detail, calls);
  const { stepOf, cycles } = assignSteps(graph);
  const { end_s } = detail.calls;
  const earliestEnd_s: number[] = [];
  for (const call of calls)
    earliestEnd_s[stepOf[exit(call)]] = Math.min(earliestEnd_s[stepOf[exit(call)]] ?? Infinity, end_s[call]);
  const events = calls.map((call): [number, LogicalEvent] => {
    const step = stepOf[exit(call)];
    return [
      call,
      { call, firstStep: stepOf[entry(call)], step, lateness_s: end_s[call] - earliestEnd_s[step] },
    ];
  });
  return { events: new Map(events), steps: earliestEnd_s.length, cycles, graph };
}

function reached(start: number, edges: Edge[][], end: "from" | "to"): Set<number> {
  const nodes = new Set([start]);
  for (const node of nodes) for (const edge of edges[node]) nodes.add(edge[end]);
  return nodes;
}

export interface Cone {
  /** The calls that must have begun before this one could end. */
  past: Set<number>;
  /** The calls that cannot end before this one has begun. */
  future: Set<number>;
}

export function causalCone({ events, graph }: LogicalOrder, call: number): Cone {
  const before = reached(exit(call), graph.incoming, "from");
  const after = reached(entry(call), graph.outgoing, "to");
  const others = [...events.keys()].filter((other) => other !== call);
  return {
    past: new Set(others.filter((other) => before.has(entry(other)))),
    future: new Set(others.filter((other) => after.has(exit(other)))),
  };
}
