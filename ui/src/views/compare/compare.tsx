// What changed between the two traces that the viewer was given.
import type { Report } from "../../shell/api";
import { Loaded, Notice, useCommand } from "../../shell/data";
import { formatName, formatSeconds, formatShare } from "../../shell/format";
import { selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Legend } from "../../widgets/legend";
import { Table, type Column } from "../../widgets/table";
import { efficiencies, type Efficiency } from "../common/efficiency";
import { baseName, SiteLink } from "../common/links";
import { Card, Figure, largest, Meter, nameColumn, numberColumn, Warnings } from "../common/parts";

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
  settings: { setting: string; before: string | null; after: string | null }[];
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

function Comparison({ trace, report }: { trace: ViewProps["trace"]; report: Report<Tables> }) {
  const { runs, sites, phases, waits, computation, settings } = report.tables;
  const [before, after] = trace.traces.map(baseName);
  return (
    <div class="cards">
      <p class="lead">{report.summary[0]}</p>
      <Legend
        items={[
          { label: `Before: ${before}`, colour: beforeColour },
          { label: `After: ${after}`, colour: afterColour },
        ]}
      />
      <Warnings warnings={report.warnings} known={trace.warnings} />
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
            // The source view shows the first trace, where a site that is new has no line.
            show: (row) =>
              row.before_site ? <SiteLink trace={trace} site={row.before_site} /> : baseName(row.site ?? "–"),
          },
        ]}
      />
      <Changes<Tables["phases"][number]>
        title="Phases"
        rows={phases}
        names={[nameColumn("Phase", (row) => row.phase)]}
      />
      {settings.length > 0 && (
        <Card title="Settings that differ">
          <Table<Tables["settings"][number]>
            rows={settings}
            columns={(["setting", "before", "after"] as const).map((id) => ({
              title: formatName(id),
              value: (row) => row[id],
            }))}
          />
        </Card>
      )}
    </div>
  );
}

export function Compare({ trace, selection }: ViewProps) {
  const isPair = trace.traces.length === 2;
  const data = useCommand<Tables>("diff", isPair ? selectionQuery(selection) : null);
  if (isPair) return <Loaded data={data}>{(report) => <Comparison trace={trace} report={report} />}</Loaded>;
  return (
    <Notice>
      To compare two runs, start the viewer with both of their traces:
      <br />
      <code>rankscope view {trace.name} AFTER.trace</code>
    </Notice>
  );
}
