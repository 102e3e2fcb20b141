// The program's text: where the time went, line by line, and the calls that each line made. Its
// parameters are `file`, `line`, `anyway` and, while `probing`, the `last` line of a range.
import { useMemo, useState } from "preact/hooks";
import type { Columns, Routes } from "../../shell/api";
import { Loaded, Notice, useData } from "../../shell/data";
import { formatCount, formatSeconds } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import { filteredQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Table } from "../../widgets/table";
import { withTooltip } from "../../widgets/tooltip";
import { baseName } from "../common/links";
import { numberColumn } from "../common/parts";
import { LineEvents } from "./line_events";
import { Listing, marginsFor, timeOf, type LineCost } from "./listing";
import { ProbePanel, useProbes } from "./probe_panel";
import "./source.css";

const mostFiles = 200;
const mostHotLines = 8;

function costColumns(costs: LineCost[]) {
  return [
    { title: "Line", value: (cost: LineCost) => cost.line },
    numberColumn("Calls", (cost: LineCost) => cost.calls, formatCount),
    ...marginsFor(costs).map(({ id, title }) =>
      numberColumn(title, (cost: LineCost) => cost[id], formatSeconds),
    ),
  ];
}

const doubts = {
  changed: "This file has changed since the run was recorded, so its lines are not those of the trace.",
  newer: "This file was written after the program was built or started, so its lines may have moved.",
};

function Doubt({ state, paints }: { state: Routes["source"]["state"]; paints: boolean }) {
  if (state !== "changed" && state !== "newer") return null;
  return (
    <p class="warning" role="alert">
      {doubts[state]}{" "}
      {state === "changed" && (
        <button class="link controls" onClick={() => setParams({ anyway: paints ? "" : "1" })}>
          {paints ? "Hide the costs" : "Show the costs anyway"}
        </button>
      )}
    </p>
  );
}

/** What the URL names, else the selected call's place, else the first file that makes a call. */
function placeOf({ trace, selection }: ViewProps): { file: number; line?: number } {
  const { file, line } = selection.params;
  if (trace.files[Number(file)] !== undefined) return { file: Number(file), line: Number(line) || undefined };
  const site = selection.call && trace.sites[selection.call.site];
  if (site && site.file >= 0) return site;
  return { file: trace.sites.find((each) => each.file >= 0)?.file ?? 0 };
}

function costliestFirst(lines: Columns<keyof LineCost>): LineCost[] {
  const rowAt = (row: number) => Object.entries(lines).map(([name, column]) => [name, column[row]]);
  const costs = lines.line.map((_, row): LineCost => Object.fromEntries(rowAt(row)));
  return costs.sort((a, b) => timeOf(b) - timeOf(a));
}

/** The lines of the continued Fortran statement that this one belongs to, or else itself. */
function wholeStatement(continued: Columns<"first" | "last"> | undefined, line: number | undefined) {
  if (line === undefined) return undefined;
  const row = continued?.first.findIndex((first, index) => first <= line && line <= continued.last[index]);
  return continued && row !== undefined && row >= 0
    ? { first: continued.first[row], last: continued.last[row] }
    : { first: line, last: line };
}

function Files({ files, current }: { files: string[]; current: number }) {
  const [search, setSearch] = useState("");
  const matches = [...files.keys()].filter((file) =>
    files[file].toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <>
      <h2>Files</h2>
      {files.length > 10 && (
        <input
          placeholder="Find a file"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      <div class="files">
        {matches.slice(0, mostFiles).map((file) => (
          <button
            aria-pressed={file === current}
            onClick={() => setParams({ file: String(file), line: "", last: "", anyway: "" })}
            {...withTooltip({ title: files[file] })}
          >
            {baseName(files[file])}
          </button>
        ))}
        {matches.length > mostFiles && (
          <p class="muted">and {formatCount(matches.length - mostFiles)} more</p>
        )}
      </div>
    </>
  );
}

/** While probes are being defined: the lines that have code, and the look of each line. */
function useProbedLines(file: number, path: string, probing: boolean) {
  const [probes] = useProbes();
  const answer = useData("probe-lines", probing ? { file } : null);
  const codeLines = (answer.query?.file === file && answer.value?.lines) || [];
  const classOf = (line: number) => {
    if (probes.some((probe) => probe.path === path && probe.first <= line && line <= probe.last))
      return "probed";
    return codeLines.length === 0 || codeLines.includes(line) ? "" : "no-code";
  };
  return { codeLines, classOf: probing ? classOf : undefined };
}

function Browser({ trace, selection }: ViewProps) {
  const { file, line: named } = placeOf({ trace, selection });
  const answer = useData("source", { ...filteredQuery(selection), file });
  const data = answer.query?.file === file ? answer : { ...answer, value: undefined };
  const lines = data.value?.lines;
  const costs = useMemo(() => (lines ? costliestFirst(lines) : []), [lines]);
  const line = named ?? costs.at(0)?.line;
  const statement = wholeStatement(data.value?.continued, line);
  const paints = data.value?.state !== "changed" || Boolean(selection.params.anyway);
  const probing = Boolean(selection.params.probing);
  const anchor = line ?? 1;
  const other = (probing && Number(selection.params.last)) || anchor;
  const chosen = { path: trace.files[file], first: Math.min(anchor, other), last: Math.max(anchor, other) };
  const { codeLines, classOf } = useProbedLines(file, chosen.path, probing);
  const pick = (picked: number, extend = false) =>
    setParams(
      extend && probing
        ? { file: `${file}`, line: `${anchor}`, last: `${picked}` }
        : { file: `${file}`, line: `${picked}`, last: "" },
    );
  return (
    <div class="source">
      <aside class="source-index">
        <button
          class="probing"
          aria-pressed={probing}
          onClick={() => setParams({ probing: probing ? "" : "1", last: "" })}
        >
          Define probes
        </button>
        <Files files={trace.files} current={file} />
        {costs.length > 0 && <h2>Costliest lines</h2>}
        {costs.slice(0, mostHotLines).map((cost) => (
          <button aria-pressed={cost.line === line} onClick={() => pick(cost.line)}>
            Line {cost.line} <span class="muted">{formatSeconds(timeOf(cost))}</span>
          </button>
        ))}
      </aside>
      <div class="source-text">
        <Doubt state={data.value?.state} paints={paints} />
        <Loaded data={data}>
          {({ path, text, problem }) =>
            text !== null ? (
              <Listing
                path={path}
                text={text}
                costs={paints ? costs : []}
                current={probing ? anchor : statement?.first}
                other={probing ? other : statement?.last}
                classOf={classOf}
                onPick={pick}
              />
            ) : (
              <div class="no-text">
                <Notice kind="error">{problem}</Notice>
                <Table columns={costColumns(costs)} rows={costs} onPick={(cost) => pick(cost.line)} />
              </div>
            )
          }
        </Loaded>
      </div>
      {probing && <ProbePanel trace={trace} lines={chosen} codeLines={codeLines} />}
      {!probing && statement && (
        <LineEvents
          {...{ trace, selection, file }}
          {...statement}
          cost={costs.find((cost) => cost.line === statement.first)}
        />
      )}
    </div>
  );
}

export function Source(props: ViewProps) {
  if (props.trace.files.length > 0) return <Browser {...props} />;
  const advice = props.trace.has_streams
    ? "PyTorch's profiler gives them with with_stack=True."
    : "Compile the program with -g, and record it again.";
  return <Notice>This trace names no source files. {advice}</Notice>;
}
