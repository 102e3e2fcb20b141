// What changed between two of the traces that the viewer was given. Its parameters are `before` and `after`.
import { Notice, useCommand, type Result } from "../../shell/data";
import { formatName, formatSeconds, formatShare } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import type { ViewProps } from "../../shell/view";
import { Table, type Column } from "../../widgets/table";
import { baseName, SiteLink } from "../common/links";
import { Card, Figure, largest, Meter, nameColumn, numberColumn } from "../common/parts";
import { ResultOf } from "../common/result";
import { TableCard } from "../common/result_table";

const efficiencies = [
  { id: "parallel", title: "Parallel efficiency" },
  { id: "load_balance", title: "Load balance" },
  { id: "communication", title: "Communication" },
] as const;

type Efficiency = Record<(typeof efficiencies)[number]["id"], number | null> & { time_s: number };

interface Change {
  before_per_rank_s: number;
  after_per_rank_s: number;
  change_per_rank_s: number;
}

interface Tables {
  runs: Efficiency[];
  sites: (Change & {
    function: string;
    caller: string | null;
    site: string | null;
    before_site: string | null;
  })[];
  phases: (Change & { phase: string })[];
  waits: (Change & { kind: string })[];
  computation: (Change & { function: string })[];
}

const [beforeColour, afterColour] = ["var(--muted)", "var(--accent)"];

function Pair({ before, after }: { before: number; after: number }) {
  return (
    <div style={{ minWidth: "110px" }}>
      <Meter share={before} colour={beforeColour} />
      <Meter share={after} colour={afterColour} />
    </div>
  );
}

function Figures({ runs: [before, after] }: { runs: Efficiency[] }) {
  const longest_s = Math.max(before.time_s, after.time_s);
  return (
    <div class="side-by-side">
      <Figure label="Time" value={`${formatSeconds(before.time_s)} → ${formatSeconds(after.time_s)}`}>
        <Pair before={before.time_s / longest_s} after={after.time_s / longest_s} />
      </Figure>
      {efficiencies.map(({ id, title }) => (
        <Figure label={title} value={`${formatShare(before[id])} → ${formatShare(after[id])}`}>
          <Pair before={before[id] ?? 0} after={after[id] ?? 0} />
        </Figure>
      ))}
    </div>
  );
}

function showChange({ change_per_rank_s: change_s }: Change) {
  if (change_s === 0) return formatSeconds(0);
  return (
    <strong style={{ color: change_s > 0 ? "var(--error)" : "var(--accent)" }}>
      {change_s > 0 ? "+" : "−"}
      {formatSeconds(Math.abs(change_s))}
    </strong>
  );
}

function Changes<Row extends Change>({
  title,
  rows,
  names,
}: {
  title: string;
  rows: Row[];
  names: Column<Row>[];
}) {
  if (rows.length === 0) return null;
  const most_s = largest(rows.flatMap((row) => [row.before_per_rank_s, row.after_per_rank_s]));
  const columns: Column<Row>[] = [
    ...names,
    numberColumn("Before", (row) => row.before_per_rank_s, formatSeconds),
    numberColumn("After", (row) => row.after_per_rank_s, formatSeconds),
    { title: "Change", value: (row) => row.change_per_rank_s, show: showChange },
    {
      title: "Both",
      value: (row) => row.before_per_rank_s + row.after_per_rank_s,
      show: (row) => <Pair before={row.before_per_rank_s / most_s} after={row.after_per_rank_s / most_s} />,
    },
  ];
  return (
    <Card title={title} note="Mean time per rank">
      <Table rows={rows} columns={columns} />
    </Card>
  );
}

function Comparison({
  trace,
  report,
  shownSide,
}: Pick<ViewProps, "trace"> & { report: Result<Tables>; shownSide: number }) {
  const { runs, sites, phases, waits, computation } = report.tables;
  return (
    <div class="cards">
      <Figures runs={runs} />
      <div class="side-by-side">
        <Changes<Tables["waits"][number]>
          title="Waiting"
          rows={waits}
          names={[nameColumn("Kind", (row) => formatName(row.kind))]}
        />
        <Changes<Tables["computation"][number]>
          title="Sampled computation"
          rows={computation}
          names={[nameColumn("Function", (row) => row.function)]}
        />
      </div>
      <Changes<Tables["sites"][number]>
        title="Time in calls"
        rows={sites}
        names={[
          nameColumn("Function", (row) => row.function),
          nameColumn("Caller", (row) => row.caller),
          {
            title: "Site",
            value: (row) => row.before_site ?? row.site,
            // The source view has only the lines of the trace that is shown.
            show: (row) => {
              const own = [row.before_site, row.site][shownSide];
              return own ? (
                <SiteLink trace={trace} site={own} />
              ) : (
                baseName(row.site ?? row.before_site ?? "–")
              );
            },
          },
        ]}
      />
      <Changes<Tables["phases"][number]>
        title="Phases"
        rows={phases}
        names={[nameColumn("Phase", (row) => row.phase)]}
      />
      <TableCard trace={trace} result={report} table="settings" title="Settings that differ" />
    </div>
  );
}

function Runs(props: ViewProps) {
  const { trace, selection } = props;
  const sides = [selection.params.before || "0", selection.params.after || "1"];
  const data = useCommand<Tables>("diff", { phase: selection.phase, trace: sides });
  const menu = (name: string, side: number, colour: string) => (
    <label>
      <i class="swatch" style={{ background: colour }} />
      {formatName(name)}{" "}
      <select value={sides[side]} onChange={(event) => setParams({ [name]: event.currentTarget.value })}>
        {trace.traces.map((path, index) => (
          <option value={index}>{baseName(path)}</option>
        ))}
      </select>
    </label>
  );
  return (
    <div class="cards">
      <div class="options">
        {menu("before", 0, beforeColour)}
        {menu("after", 1, afterColour)}
      </div>
      <ResultOf {...props} data={data}>
        {(report) => (
          <Comparison trace={trace} report={report} shownSide={sides.indexOf(selection.run || "0")} />
        )}
      </ResultOf>
    </div>
  );
}

export function Compare({ trace, selection }: ViewProps) {
  if (trace.traces.length > 1) return <Runs trace={trace} selection={selection} />;
  return (
    <Notice>
      To compare two runs, start the viewer with both of their traces:
      <br />
      <code>rankscope view {trace.name} AFTER.trace</code>
    </Notice>
  );
}
