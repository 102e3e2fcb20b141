// The tie between the mesh's step and the selected time.
import type { Routes } from "../../shell/api";
import type { Selection } from "../../shell/selection";

type Steps = Routes["mesh"]["steps"];

/** The step that the view names, unless the selected time has left it; then the one in the middle of that. */
export function shownStep({ start_s, end_s }: Steps, { from_s, to_s, params }: Selection): number {
  const named = Math.min(start_s.length - 1, Math.max(0, Math.floor(Number(params.step)) || 0));
  if ((from_s === undefined && to_s === undefined) || start_s[named] < 0) return named;
  const [from, to] = [from_s ?? 0, to_s ?? end_s[end_s.length - 1]];
  if (params.step && start_s[named] < to && end_s[named] > from) return named;
  const distance = (step: number) =>
    Math.abs(start_s[step] + end_s[step] - from - to) - (end_s[step] - start_s[step]);
  return start_s.reduce((best, _, step) => (distance(step) < distance(best) ? step : best), 0);
}

/** The change of selection that shows `step`, here and in the timeline. */
export function stepSelection(
  { start_s, end_s }: Steps,
  step: number,
  { params }: Selection,
): Partial<Selection> {
  const timed = start_s[step] >= 0 && end_s[step] > start_s[step];
  return {
    params: { ...params, step: String(step) },
    from_s: timed ? start_s[step] : undefined,
    to_s: timed ? end_s[step] : undefined,
  };
}
