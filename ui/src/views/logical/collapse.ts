// Takes the steps that patterns explain out of logical time, and places the marks on what is left.
import type { Detail } from "../../shell/api";
import { explains, extentsOf, marksOf, type Marks, type Mode } from "../patterns/marks";
import type { LogicalEvent, LogicalOrder } from "./order";

/** Each step moves to the last kept one that is not after it. */
function keepSteps(order: LogicalOrder, kept: Set<number>): LogicalOrder {
  let count = 0;
  const moved = Array.from({ length: order.steps }, (_, step) =>
    Math.max(0, (count += Number(kept.has(step))) - 1),
  );
  const events = [...order.events.values()].map((event): [number, LogicalEvent] => [
    event.call,
    { ...event, firstStep: moved[event.firstStep], step: moved[event.step] },
  ]);
  return { ...order, events: new Map(events), steps: count };
}

export function applyPatterns(
  detail: Detail,
  order: LogicalOrder,
  mode: Mode | undefined,
): { shown: LogicalOrder; marks?: Marks } {
  if (!mode || !detail.patterns) return { shown: order };
  const owners = {
    ...detail.patterns,
    calls: detail.patterns.calls.map((owner, call) => (order.events.has(call) ? owner : -1)),
  };
  const isLeft = ({ call }: LogicalEvent) => mode === "mark" || !explains(owners, owners.calls[call]);
  const kept = new Set(
    [...order.events.values()].filter(isLeft).flatMap((event) => [event.firstStep, event.step]),
  );
  if (mode === "collapse")
    for (const ranks of extentsOf(detail, owners))
      for (const { first } of ranks.values()) kept.add(order.events.get(first)!.firstStep);
  const all = mode === "mark" ? order : keepSteps(order, kept);
  const marks = marksOf(detail, owners, mode, {
    start: (call) => all.events.get(call)?.firstStep,
    end: (call) => (all.events.has(call) ? all.events.get(call)!.step + 1 : undefined),
    inset: 0.5,
  });
  return { shown: { ...all, events: new Map([...all.events].filter(([, event]) => isLeft(event))) }, marks };
}
