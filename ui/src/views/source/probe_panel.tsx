// The form that makes a probe of the chosen lines, and the list of those that were made.
import { useState } from "preact/hooks";
import type { TraceInfo } from "../../shell/api";
import { useData } from "../../shell/data";
import { downloadText } from "../../shell/download";
import { formatName } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import { keptText } from "../../shell/own_patterns";
import {
  mostStatements,
  probeFile,
  probeFileName,
  problemWith,
  splitVariables,
  targetOf,
  type Probe,
} from "./probe_file";

const kept = keptText("probes");

export function useProbes(): [Probe[], (probes: Probe[]) => void] {
  return [JSON.parse(kept.use() || "[]"), (probes) => kept.set(JSON.stringify(probes))];
}

const modes = ["level", "change"];
const fields = [
  { id: "wall_time", title: "Wall time", modes },
  { id: "cpu_time", title: "CPU time", modes },
  { id: "minor_faults", title: "Minor faults", modes },
  { id: "major_faults", title: "Major faults", modes },
  { id: "resident", title: "Resident size", modes },
  { id: "bytes_read", title: "Bytes read", modes },
  { id: "bytes_written", title: "Bytes written", modes },
  { id: "context_switches", title: "Context switches", modes },
  { id: "cpu", title: "CPU number", modes: ["level"] },
];
const allChoices = fields.flatMap(({ id, modes }) => modes.map((mode) => `${id}:${mode}`));

function Fields({ ticked, onChange }: { ticked: string[]; onChange: (ticked: string[]) => void }) {
  const toggle = (choice: string) =>
    onChange(allChoices.filter((other) => ticked.includes(other) !== (other === choice)));
  return (
    <table class="probe-fields">
      <tr>
        <th>Field</th>
        {modes.map((mode) => (
          <th>{formatName(mode)}</th>
        ))}
      </tr>
      {fields.map(({ id, title, modes }) => (
        <tr>
          <td>{title}</td>
          {modes.map((mode) => (
            <td>
              <input
                type="checkbox"
                aria-label={`${title}, ${mode}`}
                checked={ticked.includes(`${id}:${mode}`)}
                onChange={() => toggle(`${id}:${mode}`)}
              />
            </td>
          ))}
        </tr>
      ))}
    </table>
  );
}

export interface ChosenLines {
  path: string;
  first: number;
  last: number;
}

interface PanelProps {
  trace: TraceInfo;
  lines: ChosenLines;
  codeLines: number[];
}

const mostOffered = 60;

interface OfferProps extends Omit<PanelProps, "codeLines"> {
  /** What has been typed so far. Its last word narrows the offer, and is completed. */
  typed: string;
  onChange: (typed: string) => void;
}

function VariablesInScope({ trace, lines: { path, first, last }, typed, onChange }: OfferProps) {
  const found = useData("probe-variables", { file: trace.files.indexOf(path), first, last }).value?.variables;
  const begun = /\w*$/.exec(typed)![0];
  const rows = [...(found?.variable.keys() ?? [])].filter((row) =>
    found!.variable[row].toLowerCase().startsWith(begun.toLowerCase()),
  );
  return (
    <p class="in-scope" aria-label="In scope">
      {rows.slice(0, mostOffered).map((row) => (
        <button
          type="button"
          class="link"
          disabled={found!.null_because[row] !== ""}
          title={found!.null_because[row] || `${found!.kind[row]}, ${found!.type[row]}`}
          onClick={() => onChange(`${typed.slice(0, typed.length - begun.length)}${found!.variable[row]}, `)}
        >
          {found!.variable[row]}
        </button>
      ))}
      {rows.length > mostOffered && <span class="muted">Type to see more.</span>}
    </p>
  );
}

function NewProbe({ trace, lines, codeLines }: PanelProps) {
  const [probes, setProbes] = useProbes();
  const [typed, setTyped] = useState({ name: "", ranks: "", every: "", variables: "" });
  const [kind, setKind] = useState<Probe["kind"]>("statement");
  const [ticked, setTicked] = useState(["wall_time:change"]);
  const usual = { name: `line_${lines.first}`, ranks: "all", every: "1", variables: "none" };
  const probe: Probe = {
    ...lines,
    kind,
    name: typed.name.trim() || usual.name,
    ranks: typed.ranks.replaceAll(" ", ""),
    every: Number(typed.every.trim() || usual.every),
    fields: ticked,
    variables: kind === "statement" ? splitVariables(typed.variables) : [],
  };
  // Adding clears the name, so the second click of a double click finds this.
  const isListed =
    !typed.name && probes.some(({ path, first }) => path === probe.path && first === probe.first);
  const problem = problemWith(probe, probes, codeLines);
  const add = (event: Event) => {
    event.preventDefault();
    setProbes([...probes, probe]);
    setTyped({ ...typed, name: "", variables: "" });
  };
  const input = (label: string, id: keyof typeof typed) => (
    <label>
      {label}
      <input
        value={typed[id]}
        placeholder={usual[id]}
        onInput={(event) => setTyped({ ...typed, [id]: event.currentTarget.value })}
      />
    </label>
  );
  return (
    <form onSubmit={add}>
      <h2>A probe at {targetOf(probe, trace.files)}</h2>
      <p class="muted">Click a line, and shift-click for a range.</p>
      {input("Name", "name")}
      <label>
        Measure
        <select value={kind} onChange={(event) => setKind(event.currentTarget.value as Probe["kind"])}>
          <option value="statement">the statement</option>
          <option value="calls">its MPI or I/O calls</option>
        </select>
      </label>
      {input("On ranks", "ranks")}
      {input("Every nth hit", "every")}
      <Fields ticked={ticked} onChange={setTicked} />
      {kind === "statement" && input("Variables", "variables")}
      {kind === "statement" && codeLines.some((line) => lines.first <= line && line <= lines.last) && (
        <VariablesInScope
          trace={trace}
          lines={lines}
          typed={typed.variables}
          onChange={(variables) => setTyped({ ...typed, variables })}
        />
      )}
      <button disabled={isListed || problem !== undefined}>Add probe</button>
      <p class={isListed ? "muted" : "problem"} role="status">
        {isListed ? "Type a name to add another here." : problem}
      </p>
    </form>
  );
}

function ProbeList({ trace }: { trace: TraceInfo }) {
  const [probes, setProbes] = useProbes();
  const show = ({ path, first, last }: Probe) =>
    setParams({ file: `${trace.files.indexOf(path)}`, line: `${first}`, last: `${last}` });
  if (probes.length === 0) return null;
  return (
    <>
      <ul aria-label="Probes">
        {probes.map((probe) => (
          <li title={probe.fields.join(", ")}>
            <span>
              <strong>{probe.name}</strong> {probe.kind === "calls" && "calls at "}
              <button class="link" onClick={() => show(probe)}>
                {targetOf(probe, trace.files)}
              </button>
            </span>
            <button
              class="link"
              aria-label={`Remove ${probe.name}`}
              onClick={() => setProbes(probes.filter((other) => other !== probe))}
            >
              Remove
            </button>
          </li>
        ))}
      </ul>
      <button onClick={() => downloadText(probeFileName, probeFile(probes, trace.files))}>
        Save {probeFileName}
      </button>
      <p>
        <code>
          rankscope record --probes {probeFileName} -- mpirun -n {trace.ranks.length} PROGRAM
        </code>
      </p>
    </>
  );
}

export function ProbePanel(props: PanelProps) {
  return (
    <aside class="probe-panel" aria-label="Define probes">
      <NewProbe {...props} />
      <ProbeList trace={props.trace} />
      <p class="muted">
        A rank's statement probes share the processor's {mostStatements} breakpoints, and one may need
        several. Probes of calls need none.
      </p>
    </aside>
  );
}
