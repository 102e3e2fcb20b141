// The bar above every view: the selection, filters, search, and what applies to the whole page.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { baseName } from "../views/common/links";
import { Field, type FieldKind } from "../widgets/field";
import { formatMoment } from "./format";
import { Help } from "./help";
import { currentSelection, select } from "./navigation";
import { Search } from "./search";
import { allParts, hasFilter, without, type Filter, type Part } from "./selection";
import { selectedSpan } from "./span";
import { toggleTheme, useTheme } from "./theme";
import type { ViewProps } from "./view";

type BarProps = ViewProps & { ignored: Part[] };

function PartOf({ part, ignored, children }: { part: Part; ignored: Part[]; children: ComponentChildren }) {
  const isIgnored = ignored.includes(part);
  return (
    <span
      class={isIgnored ? "part ignored" : "part"}
      title={isIgnored ? "This view leaves it out" : undefined}
    >
      {children}
    </span>
  );
}

function TimeFields({ trace, selection }: ViewProps) {
  const span = selectedSpan(selection, trace);
  const show = (time_s?: number) =>
    time_s === undefined ? "" : formatMoment(time_s, (span.to - span.from) / 1000);
  const setFrom = (_: string, from_s?: number) => {
    if ((from_s ?? 0) >= trace.duration_s) return `The run ends at ${show(trace.duration_s)}.`;
    const { to_s } = currentSelection();
    select({ from_s, to_s: (from_s ?? 0) < (to_s ?? 0) ? to_s : undefined });
  };
  const setTo = (_: string, to_s = Infinity) => {
    const { from_s } = currentSelection();
    if (to_s <= (from_s ?? 0)) return "The end must come after the start.";
    select({ from_s, to_s: to_s < trace.duration_s ? to_s : undefined });
  };
  return (
    <>
      <Field
        label="From"
        kind="time"
        value={show(selection.from_s)}
        placeholder="start"
        size={9}
        onCommit={setFrom}
      />
      <Field
        label="To"
        kind="time"
        value={show(selection.to_s)}
        placeholder="end"
        size={9}
        onCommit={setTo}
      />
    </>
  );
}

function SelectionFields({ trace, selection, ignored }: BarProps) {
  const phases = new Set([...trace.phases, selection.phase].filter(Boolean));
  return (
    <>
      <PartOf part="time" ignored={ignored}>
        <TimeFields trace={trace} selection={selection} />
      </PartOf>
      <PartOf part="ranks" ignored={ignored}>
        <Field
          label="Ranks"
          kind="ranks"
          value={selection.ranks}
          placeholder={`all ${trace.ranks.length}`}
          size={7}
          onCommit={(text) => select({ ranks: text.replace(/\s/g, "") })}
        />
      </PartOf>
      {phases.size > 0 && (
        <PartOf part="phase" ignored={ignored}>
          <select
            aria-label="Phase"
            value={selection.phase}
            onChange={(event) => select({ phase: event.currentTarget.value })}
          >
            <option value="">All phases</option>
            {[...phases].map((name) => (
              <option value={name}>{name}</option>
            ))}
          </select>
        </PartOf>
      )}
    </>
  );
}

const filterFields: { name: keyof Filter; label: string; size: number; kind?: FieldKind }[] = [
  { name: "function", label: "Function", size: 14 },
  { name: "communicator", label: "Communicator", size: 3, kind: "number" },
  { name: "tag", label: "Tag", size: 4, kind: "number" },
  { name: "min_bytes", label: "Min bytes", size: 7, kind: "size" },
  { name: "max_bytes", label: "Max bytes", size: 7, kind: "size" },
  { name: "min_duration", label: "Min duration", size: 6, kind: "time" },
  { name: "max_duration", label: "Max duration", size: 6, kind: "time" },
];

function FilterFields({ trace, selection: { filter }, ignored }: BarProps) {
  const change = (part: Filter) => select({ filter: { ...currentSelection().filter, ...part } });
  return (
    <header aria-label="Filters">
      <PartOf part="filter" ignored={ignored}>
        {filterFields.map((field) => (
          <Field
            {...field}
            value={filter[field.name] ?? ""}
            placeholder="any"
            onCommit={(text) => change({ [field.name]: text })}
          />
        ))}
        {filter.file && (
          <button aria-pressed title="Remove this filter" onClick={() => change({ file: "", line: "" })}>
            {baseName(trace.files[Number(filter.file)] ?? "")}
            {filter.line && `:${filter.line}`} ×
          </button>
        )}
      </PartOf>
    </header>
  );
}

const everything = { ...without(allParts), call: undefined };

/** Sites and files are numbered by run, so nothing that names one is kept. */
function RunMenu({ trace, selection }: ViewProps) {
  const show = (run: string) => select({ ...everything, run, params: {}, parked: {} });
  return (
    <select
      aria-label="Trace"
      value={selection.run || "0"}
      onChange={(event) => show(event.currentTarget.value)}
    >
      {trace.traces.map((name, index) => (
        <option value={index}>{baseName(name)}</option>
      ))}
    </select>
  );
}

export function TopBar({ onSave, ...props }: BarProps & { onSave: () => Promise<void> }) {
  const { trace, selection, ignored } = props;
  const [wantsFilters, setWantsFilters] = useState(false);
  const filtered = hasFilter(selection.filter);
  const toggleFilters = () => {
    setWantsFilters(!wantsFilters && !filtered);
    if (filtered) select({ filter: {} });
  };
  return (
    <>
      <header>
        {trace.traces.length > 1 ? (
          <RunMenu {...props} />
        ) : (
          <h1 title={trace.name}>{baseName(trace.name)}</h1>
        )}
        <SelectionFields {...props} />
        <PartOf part="filter" ignored={ignored}>
          <button aria-pressed={wantsFilters || filtered} onClick={toggleFilters}>
            Filter
          </button>
        </PartOf>
        <button onClick={() => select(everything)}>Reset</button>
        <span class="spacer" />
        <span class="part">
          <Search trace={trace} selection={selection} />
          <button aria-label="Theme" onClick={toggleTheme}>
            {useTheme().name === "dark" ? "Light" : "Dark"}
          </button>
          <button onClick={() => onSave().catch((error) => alert(`The image could not be saved: ${error}`))}>
            Save image
          </button>
          <Help />
        </span>
      </header>
      {(wantsFilters || filtered) && <FilterFields {...props} />}
    </>
  );
}
