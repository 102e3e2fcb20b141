// The patterns view: what `rankscope patterns` finds in the selection, and an editor.
import type { Report } from "../../shell/api";
import { Loaded, useData, type Data } from "../../shell/data";
import { formatBytes, formatCount, formatMoment, formatSeconds, formatShare } from "../../shell/format";
import { select } from "../../shell/navigation";
import { ownPatterns } from "../../shell/own_patterns";
import { selectionQuery } from "../../shell/selection";
import { timeSelection } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import { Table, type Column } from "../../widgets/table";
import { describeRanks, siteColumn, type Placed } from "../common/links";
import { Card, Figure, Meter, numberColumn, Warnings } from "../common/parts";
import { patternColour } from "./draw_marks";
import { edit, Editor } from "./editor";
import "./patterns.css";

interface Found extends Placed {
  pattern: string;
  parameters: string | null;
  start_s: number;
  end_s: number;
}

interface Repeated extends Placed {
  ranks: number[];
  repeats: number;
  messages: number;
}

type Instances = Found & Repeated & { bytes: number; mpi_s: number; wait_s: number };
type Broken = Found & { kind: string; occurrence: number } & Record<
    "source" | "destination" | "intended",
    number | null
  >;
type Suggestion = Repeated & { name: string; source: string };

interface Tables {
  summary: { messages: number; explained: number; share: number | null; instances: number; broken: number }[];
  outline: { ranks: number[]; depth: number; repeats: number; pattern: string | null; text: string }[];
  instances: Instances[];
  broken: Broken[];
  suggestions?: Suggestion[];
}

const mostRows = 2000;

function Swatch({ pattern }: { pattern: string }) {
  return <i class="swatch" style={{ background: patternColour(pattern) }} />;
}

const foundColumns: Column<Found>[] = [
  {
    title: "Pattern",
    value: (row) => row.pattern,
    show: (row) => (
      <>
        <Swatch pattern={row.pattern} />
        {row.pattern} <span class="muted">{row.parameters}</span>
      </>
    ),
  },
  { title: "Start", value: (row) => row.start_s, show: (row) => formatMoment(row.start_s, 1e-6) },
];

const repeatedColumns: Column<Repeated>[] = [
  { title: "On", value: (row) => describeRanks(row.ranks) },
  numberColumn("Repeats", (row: Repeated) => row.repeats, formatCount),
  numberColumn("Messages", (row: Repeated) => row.messages, formatCount),
];

const costColumns: Column<Instances>[] = [
  numberColumn("Size", (row: Instances) => row.bytes, formatBytes),
  numberColumn("In MPI", (row: Instances) => row.mpi_s, formatSeconds),
  numberColumn("Waiting", (row: Instances) => row.wait_s, formatSeconds),
];

function describeBreak({ kind, source, destination, intended }: Broken): string {
  if (source === null) return `A collective is ${kind}`;
  const message = `The message from rank ${source} to rank ${destination}`;
  return intended === null ? `${message} is ${kind}` : `${message} should go to rank ${intended}`;
}

const breakColumns: Column<Broken>[] = [
  { title: "What broke", value: describeBreak },
  numberColumn("Occurrence", (row: Broken) => row.occurrence, formatCount),
];

function Outline({ rows, known }: { rows: Tables["outline"]; known: Set<string> }) {
  return (
    <ul class="outline">
      {rows.map(({ ranks, depth, pattern, text }, index) => (
        <>
          {String(ranks) !== String(rows[index - 1]?.ranks) && <li class="ranks">{describeRanks(ranks)}</li>}
          <li style={{ paddingLeft: `${20 * depth}px` }}>
            {pattern && known.has(pattern) && <Swatch pattern={pattern} />}
            {text.trim()}
          </li>
        </>
      ))}
    </ul>
  );
}

function Results({ trace, report }: Pick<ViewProps, "trace"> & { report: Report<Tables> }) {
  const { outline, instances, broken, suggestions = [] } = report.tables;
  const [summary] = report.tables.summary;
  // Rounding must not hide the one message that is left over.
  const share = summary.share && summary.share < 1 ? Math.min(summary.share, 0.99) : summary.share;
  const jump = ({ start_s, end_s }: Found, patterns: string) => {
    const margin_s = Math.max((end_s - start_s) / 20, 1e-6);
    const window = timeSelection({ from: start_s - margin_s, to: end_s + margin_s }, trace);
    select({ view: "logical", ...window, call: undefined, params: { patterns } });
  };
  const note = (rows: unknown[], text: string) =>
    rows.length < mostRows ? text : `The first ${formatCount(mostRows)}. ${text}`;
  return (
    <>
      <Warnings warnings={report.warnings} known={trace.warnings} />
      <div class="side-by-side">
        <Figure label="Messages explained" value={formatShare(share)}>
          <Meter share={summary.share ?? 0} />
          <span class="muted">
            {formatCount(summary.explained)} of {formatCount(summary.messages)}
          </span>
        </Figure>
        <Figure label="Whole instances" value={formatCount(summary.instances)} />
        <Figure label="Broken" value={formatCount(summary.broken)} />
      </div>
      {outline.length > 0 && (
        <Card title="Outline">
          <Outline rows={outline} known={new Set([...instances, ...broken].map((row) => row.pattern))} />
        </Card>
      )}
      {broken.length > 0 && (
        <Card title="Breaks" note={note(broken, "Click one to see it in logical time")}>
          <Table<Broken>
            columns={[...breakColumns, ...foundColumns, siteColumn(trace)]}
            rows={broken}
            onPick={(row) => jump(row, "mark")}
          />
        </Card>
      )}
      {instances.length > 0 && (
        <Card title="Instances" note={note(instances, "Click a run to see it in logical time")}>
          <div class="scrolled">
            <Table<Instances>
              columns={[...foundColumns, ...repeatedColumns, ...costColumns, siteColumn(trace)]}
              rows={instances}
              onPick={(row) => jump(row, row.repeats > 1 ? "collapse" : "mark")}
            />
          </div>
        </Card>
      )}
      {suggestions.length > 0 && (
        <Card title="Suggestions" note="Traffic that repeats and that nothing explains. Click one to edit it">
          <Table<Suggestion>
            columns={[{ title: "Name", value: (row) => row.name }, ...repeatedColumns, siteColumn(trace)]}
            rows={suggestions}
            onPick={(row) => edit(row.source)}
          />
        </Card>
      )}
    </>
  );
}

export function Patterns({ trace, selection }: ViewProps) {
  const query = { ...selectionQuery(selection), limit: mostRows };
  const data = useData("command/patterns", query, ownPatterns.use()) as unknown as Data<Report<Tables>>;
  return (
    <div class="cards">
      <Loaded data={data}>{(report) => <Results trace={trace} report={report} />}</Loaded>
      <Editor />
    </div>
  );
}
