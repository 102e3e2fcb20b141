// Where the time went: a flame graph, and tables by function, call site and sampled function.
import type { TraceInfo } from "../../shell/api";
import { Loaded, Notice, useCommand } from "../../shell/data";
import { formatCount, formatSeconds, formatShare } from "../../shell/format";
import { selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Table } from "../../widgets/table";
import { siteColumn, type Placed } from "../common/links";
import { barColumn, Card, Choice, chosen, nameColumn, numberColumn, Warnings } from "../common/parts";
import { FlameGraph } from "./flame_graph";
import type { TreeNode } from "./frames";

interface Calls {
  function: string;
  calls: number;
  total_s: number;
}

interface Tables {
  functions: (Calls & { self_s: number; mean_s: number | null })[];
  sites: (Calls & Placed & { max_per_rank_s: number })[];
  computation?: (Placed & { function: string; seconds: number; share: number })[];
  tree?: TreeNode[];
}

interface TableProps {
  trace: TraceInfo;
  tables: Tables;
}

function Functions({ tables: { functions } }: TableProps) {
  return (
    <Table<Tables["functions"][number]>
      rows={functions}
      sortBy="Total"
      columns={[
        nameColumn("Function", (row) => row.function),
        numberColumn("Calls", (row) => row.calls, formatCount),
        numberColumn("Mean", (row) => row.mean_s, formatSeconds),
        numberColumn("Self", (row) => row.self_s, formatSeconds),
        barColumn("Total", functions, (row) => row.total_s, formatSeconds),
      ]}
    />
  );
}

function Sites({ trace, tables: { sites } }: TableProps) {
  return (
    <Table<Tables["sites"][number]>
      rows={sites}
      sortBy="Total"
      columns={[
        nameColumn("Function", (row) => row.function),
        nameColumn("Caller", (row) => row.caller ?? null),
        siteColumn(trace),
        numberColumn("Calls", (row) => row.calls, formatCount),
        numberColumn("Most on one rank", (row) => row.max_per_rank_s, formatSeconds),
        barColumn("Total", sites, (row) => row.total_s, formatSeconds),
      ]}
    />
  );
}

function Computation({ trace, tables: { computation = [] } }: TableProps) {
  return (
    <Table<(typeof computation)[number]>
      rows={computation}
      sortBy="Sampled"
      columns={[
        nameColumn("Function", (row) => row.function),
        siteColumn(trace),
        numberColumn("Share", (row) => row.share, formatShare),
        barColumn("Sampled", computation, (row) => row.seconds, formatSeconds),
      ]}
    />
  );
}

const kinds = [
  { id: "functions" as const, title: "Functions", Rows: Functions, none: "No call was made here." },
  { id: "sites" as const, title: "Call sites", Rows: Sites, none: "No call was made here." },
  { id: "computation" as const, title: "Computation", Rows: Computation, none: "No sample was taken here." },
];

export function Profile({ trace, selection }: ViewProps) {
  const data = useCommand<Tables>("profile", selectionQuery(selection));
  const { id, title, Rows, none } = chosen(kinds, selection.params.table);
  return (
    <Loaded data={data}>
      {({ tables, warnings }) => (
        <div class="cards">
          <Warnings warnings={warnings} known={trace.warnings} />
          <FlameGraph trace={trace} selection={selection} tree={tables.tree ?? []} />
          <Card
            title={title}
            note="Summed over ranks"
            aside={<Choice name="table" options={kinds} current={id} />}
          >
            {tables[id]?.length ? <Rows trace={trace} tables={tables} /> : <Notice>{none}</Notice>}
          </Card>
        </div>
      )}
    </Loaded>
  );
}
