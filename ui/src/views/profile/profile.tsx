// Where the time went: a flame graph, and tables whose rows lead to their longest instance.
import type { Query, Row } from "../../shell/api";
import { Loaded, Notice, useCommand, useResult, type Result } from "../../shell/data";
import { showLongest } from "../../shell/go_to";
import { filteredQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Choice, chosen } from "../common/parts";
import { ResultOf } from "../common/result";
import { TableCard } from "../common/result_table";
import { FlameGraph } from "./flame_graph";
import type { TreeNode } from "./frames";

interface Kind {
  id: string;
  title: string;
  bar: string;
  columns?: string[];
  none: string;
  /** What to ask the route `longest` for. */
  longest: (row: Row) => Query;
}

const text = (cell: Row[string]) => `${cell ?? ""}`;

const kinds: Kind[] = [
  {
    id: "functions",
    title: "Functions",
    bar: "total_s",
    columns: ["function", "calls", "mean_s", "self_s", "max_per_rank_s", "total_s"],
    none: "No call was made here.",
    longest: (row) => ({ of: "calls", callee: text(row.function) }),
  },
  {
    id: "sites",
    title: "Call sites",
    bar: "total_s",
    columns: ["function", "through", "caller", "site", "calls", "max_per_rank_s", "total_s"],
    none: "No call was made here.",
    longest: (row) => ({ of: "calls", callee: text(row.function), site: text(row.site) }),
  },
  {
    id: "computation",
    title: "Computation",
    bar: "seconds",
    columns: ["function", "site", "share", "max_per_rank_s", "seconds"],
    none: "No sample was taken here.",
    longest: (row) => ({ of: "samples", sampled: text(row.function) }),
  },
  {
    id: "phases",
    title: "Phases",
    bar: "total_s",
    none: "No phase was marked or found.",
    longest: (row) => ({ visit: text(row.phase) }),
  },
  {
    id: "iterations",
    title: "Iterations",
    bar: "total_s",
    none: "No loop was found.",
    longest: (row) => ({ visit: `iteration:${row.iteration}` }),
  },
  {
    id: "loops",
    title: "Loops",
    bar: "seconds",
    none: "No loop was found.",
    longest: (row) => ({ loop: text(row.loop) }),
  },
];

function Flames({ result, ...props }: ViewProps & { result: Result }) {
  const data = useCommand<{ tree: TreeNode[] }>("profile", {
    ...result.query,
    "page.table": "tree",
    "page.rows": 0,
  });
  return <Loaded data={data}>{({ tables }) => <FlameGraph {...props} tree={tables.tree} />}</Loaded>;
}

function Tables({ trace, selection, result }: ViewProps & { result: Result }) {
  const offered = kinds.filter(({ id }) => id in result.layouts);
  const { id, title, bar, columns, none, longest } = chosen(offered, selection.params.table);
  return (
    <TableCard
      {...{ trace, result, title, columns }}
      table={id}
      bars={[bar]}
      empty={none}
      note="Click a row to see its longest instance"
      aside={<Choice name="table" options={offered} current={id} />}
      onPick={(row) => showLongest(trace, selection, longest(row))}
    />
  );
}

export function Profile(props: ViewProps) {
  return (
    <ResultOf {...props} data={useResult("profile", filteredQuery(props.selection))}>
      {(result) => (
        <>
          {"tree" in result.layouts ? (
            <Flames {...props} result={result} />
          ) : (
            <Notice>
              Only the calls that pass the filter count, so there is no flame graph and no computation.
            </Notice>
          )}
          <Tables {...props} result={result} />
        </>
      )}
    </ResultOf>
  );
}
