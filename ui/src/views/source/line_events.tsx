// The calls made at one line, and its sampled computation, each leading to the timeline.
import type { Instance } from "../../shell/api";
import { matchesOf } from "../../shell/calls";
import { Loaded, pageRows, useData } from "../../shell/data";
import { counted, formatMoment, formatSeconds } from "../../shell/format";
import { showInstance, showLongest } from "../../shell/go_to";
import { selectionQuery } from "../../shell/selection";
import { around } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import { Page, useOrder, type Column } from "../../widgets/table";
import { numberColumn } from "../common/parts";
import type { LineCost } from "./listing";

const columns: Column<Instance>[] = [
  { title: "Rank", value: (call) => call.rank },
  { title: "Start", value: (call) => call.start_s, show: (call) => formatMoment(call.start_s, 1e-6) },
  numberColumn("Duration", (call) => call.end_s - call.start_s, formatSeconds),
];

interface LineProps extends ViewProps {
  file: number;
  /** The lines of the statement. */
  first: number;
  last: number;
  cost?: LineCost;
}

export function LineEvents({ trace, selection, file, first, last, cost }: LineProps) {
  // The compiler gives a statement's call to one of its lines.
  const line =
    trace.sites.find((site) => site.file === file && first <= site.line && site.line <= last)?.line ?? first;
  const [order, setOrder] = useOrder(selection, "Duration");
  const page = {
    sort: order.title?.toLowerCase(),
    descending: Number(order.descending),
    offset: order.offset,
    limit: pageRows,
  };
  const data = useData("search", { ...selectionQuery(selection), ...selection.filter, file, line, ...page });
  const longest = (of: string, text: string) => (
    <p>
      <button class="link" onClick={() => showLongest(trace, selection, { of, source: file, first, last })}>
        {text}
      </button>
    </p>
  );
  return (
    <aside class="line-events" aria-label="Calls at the line">
      <h2>Line {first}</h2>
      {!!cost?.sampled_s && longest("samples", "Show its longest computation")}
      {!!cost?.calls && longest("calls", "Show its longest call")}
      <Loaded
        data={data}
        empty={({ total }) => total === 0 && !cost && "No selected call or sample is at this line."}
      >
        {(found) =>
          found.total > 0 && (
            <>
              <p>
                {[...new Set(found.calls.site.map((site) => trace.sites[site].function))].join(", ")}
                <br />
                <span class="muted">{counted(found.total, "call")}. Click one to see it.</span>
              </p>
              <Page
                {...{ columns, order }}
                rows={matchesOf(found)}
                total={found.total}
                onOrder={setOrder}
                onPick={(call) =>
                  showInstance(trace, call, { span: around(call.start_s, call.end_s), narrows: true })
                }
              />
            </>
          )
        }
      </Loaded>
    </aside>
  );
}
