// The part of an axis that is on screen, in the axis's own unit (seconds, or logical steps).
import type { TraceInfo } from "./api";
import type { Selection } from "./selection";

export interface Span {
  from: number;
  to: number;
}

export interface Limits {
  /** The axis runs from 0 to here. */
  end: number;
  shortest: number;
}

export function timeLimits(trace: TraceInfo): Limits {
  return { end: Math.max(trace.duration_s, 1e-7), shortest: 1e-7 };
}

/** Moves `span` inside the limits, keeping its length where that is allowed. */
export function confine({ from, to }: Span, { end, shortest }: Limits): Span {
  const length = Math.min(end, Math.max(shortest, to - from));
  const start = Math.max(0, Math.min(from, end - length));
  return { from: start, to: start + length };
}

export function selectedSpan({ from_s, to_s }: Pick<Selection, "from_s" | "to_s">, trace: TraceInfo): Span {
  const limits = timeLimits(trace);
  return confine({ from: Math.max(0, from_s ?? 0), to: Math.min(limits.end, to_s ?? Infinity) }, limits);
}

/** The change of selection that shows as much of `span` as lies within the run. */
export function timeSelection(span: Span, trace: TraceInfo): Pick<Selection, "from_s" | "to_s"> {
  const { from, to } = selectedSpan({ from_s: span.from, to_s: span.to }, trace);
  return to - from >= trace.duration_s ? { from_s: undefined, to_s: undefined } : { from_s: from, to_s: to };
}

/** Scales the length by `factor`, keeping still the point that lies `anchor` (0 to 1) of the way along. */
export function zoom({ from, to }: Span, factor: number, anchor: number, limits: Limits): Span {
  const length = Math.max(limits.shortest, (to - from) * factor);
  const start = from + (to - from - length) * anchor;
  return confine({ from: start, to: start + length }, limits);
}

/** Moves by `share` of the length. */
export function pan({ from, to }: Span, share: number, limits: Limits): Span {
  return confine({ from: from + (to - from) * share, to: to + (to - from) * share }, limits);
}

/** A window in which something from `start_s` to `end_s` is seen with its surroundings. */
export function around(start_s: number, end_s: number, margin = 2): Span {
  const margin_s = Math.max(margin * (end_s - start_s), 5e-6);
  return { from: start_s - margin_s, to: end_s + margin_s };
}
