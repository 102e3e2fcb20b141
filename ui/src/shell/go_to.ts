// The ways from a total or a name to the place in the timeline that it stands for.
import { get, timeArgument, type Finding, type Instance, type Query, type TraceInfo } from "./api";
import { whileBusy } from "./data";
import { currentSelection, paramsOf, select } from "./navigation";
import { formatRanks, parseRanks, selectionQuery, type Params, type Selection } from "./selection";
import { around, selectedSpan, timeSelection, type Span } from "./span";
import { createStore } from "./store";

/** Why the last click led nowhere. */
export const remark = createStore("");

export const mostOpenRanks = 32;
const mostRanksInSight = 32;
const mostNamedRanks = 4;

export interface Lane {
  rank: number;
  thread: number;
}

/** The ranks that the timeline shows as threads. Those of a small run with threads are open at first. */
export function openRanks({ ranks }: TraceInfo, { open }: Params): number[] {
  if (open) return parseRanks(open, ranks.length).slice(0, mostOpenRanks);
  return ranks.length > 2 ? [] : [...ranks.keys()].filter((rank) => ranks[rank].threads.length > 1);
}

export function openParameter(ranks: number[]): string {
  return formatRanks(ranks.slice(-mostOpenRanks)) || "none";
}

interface Sight {
  span: Span;
  /** Others that should be seen too. */
  lanes?: Lane[];
  /** Whether many ranks give way to the few around these lanes. */
  narrows?: boolean;
  /** Whether the instance's rank is opened, even for its main thread. */
  opens?: boolean;
  view?: string;
  also?: Partial<Selection>;
}

/** Selects an instance and brings it into sight, with its row open if it is on another thread. */
export function showInstance(trace: TraceInfo, instance: Instance, sight: Sight): void {
  const { rank, thread, site, start_s } = instance;
  const { span, narrows, opens, view = "timeline", also } = sight;
  const lanes = [instance, ...(sight.lanes ?? [])];
  const count = trace.ranks.length;
  const selected = parseRanks(currentSelection().ranks, count);
  const wanted = lanes.map((lane) => lane.rank);
  const nearby = wanted.flatMap((rank) => [-1, 0, 1].map((step) => rank + step));
  const ranks = narrows && selected.length > mostRanksInSight ? nearby : [...selected, ...wanted];
  const shown = new Set(ranks.filter((rank) => rank >= 0 && rank < count));
  const threaded = [
    ...new Set(
      lanes.filter((lane) => lane.thread > 0 || (opens && lane === instance)).map((lane) => lane.rank),
    ),
  ];
  // Nested calls would push the second rank, or a rank's streams, out of sight.
  const flat = threaded.length > 1 || opens ? "1" : "";
  const open = [...openRanks(trace, paramsOf(view)).filter((rank) => !threaded.includes(rank)), ...threaded];
  select({
    view,
    ...timeSelection(span, trace),
    ranks: shown.size === count ? "" : formatRanks([...shown]),
    call: site < 0 ? undefined : { rank, thread, site, start_s },
    params:
      view === "timeline"
        ? { group: "", ...(threaded.length > 0 && { open: openParameter(open), flat }) }
        : {},
    ...also,
  });
}

async function showAnswer(
  trace: TraceInfo,
  route: "longest" | "instance",
  query: Query,
  sight: Partial<Sight>,
) {
  const answer = await whileBusy(get(route, query));
  if (!answer.found) return false;
  const cause = answer.cause_rank < 0 ? [] : [{ rank: answer.cause_rank, thread: answer.cause_thread }];
  const span = around(answer.start_s, answer.end_s, 0.3);
  showInstance(trace, answer, { span, narrows: true, ...sight, lanes: [...cause, ...(sight.lanes ?? [])] });
  return true;
}

function explain(shown: Promise<boolean>, otherwise: string): void {
  shown.then(
    (found) => found || remark.set(otherwise),
    (error: Error) => remark.set(error.message),
  );
}

/** `what` are the parameters of the route `longest`. */
export function showLongest(trace: TraceInfo, selection: Selection | undefined, what: Query): void {
  const query = { ...(selection && { ...selectionQuery(selection), ...selection.filter }), ...what };
  explain(showAnswer(trace, "longest", query, {}), "No call or sample of it lies in this selection.");
}

export function hasPlace({ start_s, site, ranks }: Finding): boolean {
  return start_s !== null || site !== null || ranks.length > 0;
}

/** Its worst instance or, if it names none, the longest call or computation at its site, or else its ranks. */
export function showFinding(trace: TraceInfo, selection: Selection, finding: Finding): void {
  const { start_s, end_s, site, caller } = finding;
  const ranks = formatRanks(finding.ranks);
  const lanes = finding.ranks
    .slice(0, finding.ranks.length > mostNamedRanks && start_s !== null ? 0 : mostNamedRanks)
    .map((rank) => ({ rank, thread: 0 }));
  // What a finding says of a GPU shows only on its streams.
  const sight = { lanes, opens: trace.has_streams, also: { filter: {} } };
  const show = async () => {
    if (start_s === null && site === null) {
      const span = selectedSpan(selection, trace);
      showInstance(
        trace,
        { ...lanes[0], site: -1, start_s: span.from, end_s: span.to },
        { ...sight, span, narrows: true },
      );
      return true;
    }
    if (start_s === null || end_s === null) {
      const query = { ...selectionQuery(selection), ranks, site: site ?? "", sampled: caller ?? "" };
      return showAnswer(trace, "longest", query, sight);
    }
    const span = around(start_s, end_s, 0.3);
    const query = { from: timeArgument(start_s), to: timeArgument(Math.max(end_s, start_s + 1e-9)), ranks };
    if (!(await showAnswer(trace, "instance", query, { ...sight, span })))
      showInstance(
        trace,
        { rank: finding.ranks[0] ?? 0, thread: 0, site: -1, start_s, end_s },
        { ...sight, span, narrows: true },
      );
    return true;
  };
  explain(
    show(),
    "This finding is a total, with no call or sample to show. Its source line and next step tell more.",
  );
}
