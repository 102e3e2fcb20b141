// Questions about the calls of a detail answer, each of which is known by its index.
import type { Tip, Fact } from "../widgets/tooltip";
import type { Detail, Instance, Routes, TraceInfo } from "./api";
import { formatBytes, formatCount, formatMoment, formatName, formatSeconds } from "./format";
import type { CallKey } from "./selection";

export function indexes(column: readonly number[]): number[] {
  return [...column.keys()];
}

export function keyOf({ calls }: Detail, call: number): CallKey {
  return {
    rank: calls.rank[call],
    thread: calls.thread[call],
    site: calls.site[call],
    start_s: calls.start_s[call],
  };
}

export function instanceOf({ calls }: Pick<Routes["search"], "calls">, call: number): Instance {
  const [rank, thread, site, start_s, end_s] = [
    calls.rank,
    calls.thread,
    calls.site,
    calls.start_s,
    calls.end_s,
  ].map((column) => column[call]);
  return { rank, thread, site, start_s, end_s };
}

export function matchesOf(found: Routes["search"]): Instance[] {
  return indexes(found.calls.rank).map((call) => instanceOf(found, call));
}

export function findCall({ calls }: Detail, key: CallKey | undefined): number | undefined {
  const call = calls.start_s.findIndex(
    (start_s, at) =>
      key &&
      Math.abs(start_s - key.start_s) < 5e-10 &&
      calls.rank[at] === key.rank &&
      calls.thread[at] === key.thread &&
      calls.site[at] === key.site,
  );
  return call < 0 ? undefined : call;
}

/** For each instance of a collective, its rows in `detail.collectives`. */
export function collectiveInstances({ collectives }: Detail): number[][] {
  const instances = new Map<string, number[]>();
  for (const row of indexes(collectives.call)) {
    const key = `${collectives.communicator[row]}:${collectives.instance[row]}`;
    if (!instances.get(key)?.push(row)) instances.set(key, [row]);
  }
  return [...instances.values()];
}

/** The rows of `waits` that no message or collective already joins to their cause. */
export function otherWaits({ waits, messages, collectives }: Detail): number[] {
  const joined = new Set([...messages.send, ...messages.receive, ...collectives.call]);
  return indexes(waits.call).filter((row) => waits.release[row] >= 0 && !joined.has(waits.call[row]));
}

export interface Partner {
  relation:
    "Sends to" | "Receives from" | "Together with" | "Leads to" | "Follows" | "Waits for" | "Releases";
  rank: number;
  /** -1 if it lies outside the answer. */
  call: number;
}

export function partnersOf(detail: Detail, call: number): Partner[] {
  const { calls, waits, messages, collectives, flows } = detail;
  const partners: Partner[] = [];
  const addCall = (relation: Partner["relation"], other: number) => {
    if (other >= 0 && other !== call) partners.push({ relation, rank: calls.rank[other], call: other });
  };
  for (const row of indexes(messages.send)) {
    if (messages.send[row] === call)
      partners.push({
        relation: "Sends to",
        rank: messages.destination[row],
        call: messages.receive[row],
      });
    if (messages.receive[row] === call)
      partners.push({
        relation: "Receives from",
        rank: messages.source[row],
        call: messages.send[row],
      });
  }
  const awaited = new Set(waits.release.filter((_, row) => waits.call[row] === call));
  for (const rows of collectiveInstances(detail)) {
    if (!rows.some((row) => collectives.call[row] === call || collectives.post[row] === call)) continue;
    const late = rows.filter((row) => awaited.has(collectives.post[row]));
    for (const row of late) addCall("Waits for", collectives.post[row]);
    for (const row of rows) if (!late.includes(row)) addCall("Together with", collectives.call[row]);
  }
  for (const row of indexes(flows.from)) {
    if (flows.from[row] === call) addCall("Leads to", flows.to[row]);
    if (flows.to[row] === call) addCall("Follows", flows.from[row]);
  }
  for (const row of otherWaits(detail)) {
    if (waits.call[row] === call) addCall("Waits for", waits.release[row]);
    if (waits.release[row] === call) addCall("Releases", waits.call[row]);
  }
  return partners;
}

export function threadName(trace: TraceInfo, rank: number, thread: number): string {
  return trace.ranks[rank]?.threads[thread] || `thread ${thread}`;
}

function waitFacts(trace: TraceInfo, { calls, waits }: Detail, call: number): Fact[] {
  const causeOf = (row: number) => {
    const [rank, thread] = [waits.cause[row], calls.thread[waits.release[row]]];
    if (rank !== calls.rank[call]) return rank < 0 ? "" : ` for rank ${rank}`;
    return ` for ${thread === undefined ? "another thread" : threadName(trace, rank, thread)}`;
  };
  return indexes(waits.call)
    .filter((row) => waits.call[row] === call)
    .map((row) => [
      formatName(trace.wait_kinds[waits.kind[row]]),
      formatSeconds(waits.end_s[row] - waits.start_s[row]) + causeOf(row),
    ]);
}

export function describeCall(trace: TraceInfo, detail: Detail, call: number): Required<Tip> {
  const { calls } = detail;
  const facts: Fact[] = [
    ["Rank", `${calls.rank[call]}, ${threadName(trace, calls.rank[call], calls.thread[call])}`],
    ["Start", formatMoment(calls.start_s[call], 1e-7)],
    [
      "Duration",
      formatSeconds(calls.end_s[call] - calls.start_s[call]) +
        (calls.open[call] ? ", and never returned" : ""),
    ],
    ...waitFacts(trace, detail, call),
  ];
  if (calls.count[call] > 1) facts.push(["Calls", formatCount(calls.count[call])]);
  if (calls.bytes[call] > 0) facts.push(["Size", formatBytes(calls.bytes[call])]);
  if (calls.peer[call] >= 0) facts.push(["Peer", `rank ${calls.peer[call]}`]);
  if (calls.tag[call] >= 0) facts.push(["Tag", `${calls.tag[call]}`]);
  if (calls.communicator[call] >= 0) facts.push(["Communicator", `${calls.communicator[call]}`]);
  return { title: trace.sites[calls.site[call]].function, facts };
}
