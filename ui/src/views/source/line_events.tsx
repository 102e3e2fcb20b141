// The calls made at one line, each leading to the timeline.
import type { Routes } from "../../shell/api";
import { Loaded, useData } from "../../shell/data";
import { formatCount, formatMoment, formatSeconds } from "../../shell/format";
import { select } from "../../shell/navigation";
import { selectionQuery, type CallKey } from "../../shell/selection";
import { around } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import { Table, type Column } from "../../widgets/table";
import { numberColumn } from "../common/parts";

type Call = CallKey & { end_s: number };

const columns: Column<Call>[] = [
  { title: "Rank", value: (call) => call.rank },
  { title: "Start", value: (call) => call.start_s, show: (call) => formatMoment(call.start_s, 1e-6) },
  numberColumn("Duration", (call) => call.end_s - call.start_s, formatSeconds),
];

function callsOf({ calls }: Routes["search"]): Call[] {
  return calls.rank.map((rank, index) => ({
    rank,
    thread: calls.thread[index],
    site: calls.site[index],
    start_s: calls.start_s[index],
    end_s: calls.end_s[index],
  }));
}

function showCall({ end_s, ...call }: Call): void {
  const { from, to } = around(call.start_s, end_s);
  select({ view: "timeline", call, from_s: Math.max(0, from), to_s: to });
}

export function LineEvents({ trace, selection, file, line }: ViewProps & { file: number; line: number }) {
  const data = useData("search", {
    ...selectionQuery(selection),
    ...selection.filter,
    file,
    line,
    limit: 100,
  });
  return (
    <aside class="line-events" aria-label="Calls at the line">
      <h2>Calls at line {line}</h2>
      <Loaded data={data} empty={({ total }) => total === 0 && "No selected call was made at this line."}>
        {(found) => {
          const calls = callsOf(found);
          const names = new Set(calls.map((call) => trace.sites[call.site].function));
          return (
            <>
              <p>
                {[...names].join(", ")}
                <br />
                <span class="muted">
                  {calls.length < found.total && `The first ${calls.length} of `}
                  {formatCount(found.total)}. Click one to see it in the timeline.
                </span>
              </p>
              <Table columns={columns} rows={calls} onPick={showCall} />
            </>
          );
        }}
      </Loaded>
    </aside>
  );
}
