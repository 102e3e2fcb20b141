// The patterns view: what `rankscope patterns` finds in the selection, and an editor.
import { useCommand, useResult, type Result } from "../../shell/data";
import { formatCount, formatShare } from "../../shell/format";
import { select } from "../../shell/navigation";
import { ownPatterns } from "../../shell/own_patterns";
import { selectionQuery } from "../../shell/selection";
import { timeSelection } from "../../shell/span";
import type { ViewProps } from "../../shell/view";
import type { Column } from "../../widgets/table";
import { describeRanks } from "../common/links";
import { Card, Figure, Meter } from "../common/parts";
import { ResultOf } from "../common/result";
import { TableCard } from "../common/result_table";
import { patternColour } from "./draw_marks";
import { edit, Editor } from "./editor";
import "./patterns.css";

interface Found {
  pattern: string;
  parameters: string | null;
  start_s: number;
  end_s: number;
}

type Instances = Found & { repeats: number };
type Broken = Found & { kind: string } & Record<"source" | "destination" | "intended", number | null>;

interface Tables {
  summary: { messages: number; explained: number; share: number | null; instances: number; broken: number }[];
  outline: { ranks: number[]; depth: number; repeats: number; pattern: string | null; text: string }[];
  instances: Instances[];
  broken: Broken[];
}

const mostOutlineRows = 2000;

function Swatch({ pattern }: { pattern: string }) {
  return <i class="swatch" style={{ background: patternColour(pattern) }} />;
}

const patternColumn: Column<Found> = {
  title: "Pattern",
  field: "pattern",
  value: (row) => `${row.pattern} ${row.parameters ?? ""}`,
  show: (row) => (
    <>
      <Swatch pattern={row.pattern} />
      {row.pattern} <span class="muted">{row.parameters}</span>
    </>
  ),
};

function describeBreak({ kind, source, destination, intended }: Broken): string {
  if (source === null) return `A collective is ${kind}`;
  const message = `The message from rank ${source} to rank ${destination}`;
  return intended === null ? `${message} is ${kind}` : `${message} should go to rank ${intended}`;
}

/** A heading names the ranks of the parts at the top. A part within a loop that has other ranks says so itself. */
function Outline({ result }: { result: Result<Tables> }) {
  const query = { ...result.query, "page.table": "outline", "page.rows": mostOutlineRows };
  const rows = useCommand<Tables>("patterns", query).value?.tables.outline ?? [];
  const known = new Set([...result.tables.instances, ...result.tables.broken].map((row) => row.pattern));
  const total = result.layouts.outline.rows;
  let heading = "";
  return (
    <Card
      title="Outline"
      note={
        total > mostOutlineRows
          ? `The first ${formatCount(mostOutlineRows)} of ${formatCount(total)} lines`
          : ""
      }
    >
      <ul class="outline">
        {rows.map(({ ranks, depth, pattern, text }) => {
          const differs = String(ranks) !== heading;
          if (depth === 0) heading = String(ranks);
          return (
            <>
              {differs && depth === 0 && <li class="ranks">{describeRanks(ranks)}</li>}
              <li style={{ paddingLeft: `${20 * depth}px` }}>
                {pattern && known.has(pattern) && <Swatch pattern={pattern} />}
                {text.trim()}
                {differs && depth > 0 && <span class="muted"> on {describeRanks(ranks).toLowerCase()}</span>}
              </li>
            </>
          );
        })}
      </ul>
    </Card>
  );
}

function Results({ trace, result }: Pick<ViewProps, "trace"> & { result: Result<Tables> }) {
  const [summary] = result.tables.summary;
  // Rounding must not hide the one message that is left over.
  const share = summary.share && summary.share < 1 ? Math.min(summary.share, 0.999) : summary.share;
  const jump = ({ start_s, end_s }: Found, patterns: string) => {
    const margin_s = Math.max((end_s - start_s) / 20, 1e-6);
    const window = timeSelection({ from: start_s - margin_s, to: end_s + margin_s }, trace);
    select({ view: "logical", ...window, call: undefined, params: { patterns } });
  };
  return (
    <>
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
      {result.layouts.outline.rows > 0 && <Outline result={result} />}
      <TableCard<Broken>
        {...{ trace, result }}
        table="broken"
        title="Breaks"
        note="Click one to see it in logical time"
        columns={[
          { title: "What broke", field: "kind", value: describeBreak, wraps: true },
          "occurrence",
          patternColumn,
          "start_s",
          "site",
        ]}
        onPick={(row) => jump(row, "mark")}
      />
      <TableCard<Instances>
        {...{ trace, result }}
        table="instances"
        title="Instances"
        note="Click a run to see it in logical time"
        columns={[
          patternColumn,
          "start_s",
          "ranks",
          "repeats",
          "messages",
          "bytes",
          "mpi_s",
          "wait_s",
          "site",
        ]}
        onPick={(row) => jump(row, row.repeats > 1 ? "collapse" : "mark")}
      />
      <TableCard
        {...{ trace, result }}
        table="suggestions"
        title="Suggestions"
        note="Traffic that repeats and that nothing explains. Click one to edit it"
        columns={["name", "ranks", "repeats", "messages", "site"]}
        onPick={(row) => edit(`${row.source}`)}
      />
    </>
  );
}

/** The rest is the outline. */
const beforeOutline = (lines: string[]) => (lines.includes("") ? lines.slice(0, lines.indexOf("")) : lines);

export function Patterns(props: ViewProps) {
  const data = useResult<Tables>("patterns", { ...selectionQuery(props.selection), body: ownPatterns.use() });
  return (
    <div class="cards">
      <ResultOf {...props} data={data} summary={beforeOutline}>
        {(result) => <Results trace={props.trace} result={result} />}
      </ResultOf>
      <Editor />
    </div>
  );
}
