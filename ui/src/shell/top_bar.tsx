// The bar above every view: the selection, filters, search, and what applies to the whole page.
import { useEffect, useState } from "preact/hooks";
import { formatMoment } from "./format";
import { Help } from "./help";
import { select } from "./navigation";
import { Search } from "./search";
import { hasFilter, type Filter } from "./selection";
import { selectedSpan } from "./span";
import { toggleTheme, useTheme } from "./theme";
import { parseBytes, parseSeconds } from "./units";
import type { ViewProps } from "./view";

interface FieldProps {
  label: string;
  value: string;
  placeholder: string;
  size: number;
  /** Says what is wrong with a text that is not empty. */
  problem?: (text: string) => string | false;
  onCommit: (text: string) => void;
}

function Field({ label, value, placeholder, size, problem, onCommit }: FieldProps) {
  const [draft, setDraft] = useState<string>();
  useEffect(() => setDraft(undefined), [value]);
  const commit = (input: HTMLInputElement) => {
    const text = input.value.trim();
    input.setCustomValidity((text && problem?.(text)) || "");
    if (!input.reportValidity()) return;
    setDraft(undefined);
    onCommit(text);
    input.blur();
  };
  return (
    <label>
      <span class="muted">{label}</span>{" "}
      <input
        value={draft ?? value}
        placeholder={placeholder}
        style={{ width: `${size + 3}ch` }}
        onInput={({ currentTarget }) => {
          currentTarget.setCustomValidity("");
          setDraft(currentTarget.value);
        }}
        onChange={({ currentTarget }) => commit(currentTarget)}
      />
    </label>
  );
}

const timeProblem = (text: string) =>
  parseSeconds(text) === undefined && "Write a time such as 1.5s or 20us.";
const sizeProblem = (text: string) => parseBytes(text) === undefined && "Write a size such as 512 or 64KiB.";
const numberProblem = (text: string) => !/^\d{1,10}$/.test(text) && "Write a whole number.";

function ranksProblem(text: string, count: number): string | false {
  const valid = text.split(",").every((part) => {
    const [, first, last = first] = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(part) ?? [];
    return Number(first) <= Number(last) && Number(last) < count;
  });
  return !valid && `Write ranks from 0 to ${count - 1}, with commas between them and dashes for ranges.`;
}

function SelectionFields({ trace, selection }: ViewProps) {
  const span = selectedSpan(selection, trace);
  const show = (time_s?: number) =>
    time_s === undefined ? "" : formatMoment(time_s, (span.to - span.from) / 1000);
  const outside = (text: string, after_s: number, before_s: number, message: string) =>
    timeProblem(text) || (!(after_s < parseSeconds(text)! && parseSeconds(text)! < before_s) && message);
  return (
    <>
      <Field
        label="From"
        value={show(selection.from_s)}
        placeholder="start"
        size={9}
        problem={(text) => outside(text, -1, trace.duration_s, `The run ends at ${show(trace.duration_s)}.`)}
        onCommit={(text) => {
          const from_s = parseSeconds(text);
          select({ from_s, to_s: (from_s ?? 0) < span.to ? selection.to_s : undefined });
        }}
      />
      <Field
        label="To"
        value={show(selection.to_s)}
        placeholder="end"
        size={9}
        problem={(text) => outside(text, span.from, Infinity, "The end must come after the start.")}
        onCommit={(text) => select({ to_s: parseSeconds(text) })}
      />
      <Field
        label="Ranks"
        value={selection.ranks}
        placeholder={`all ${trace.ranks.length}`}
        size={7}
        problem={(text) => ranksProblem(text, trace.ranks.length)}
        onCommit={(text) => select({ ranks: text.replaceAll(" ", "") })}
      />
      {trace.phases.length > 0 && (
        <select
          aria-label="Phase"
          value={selection.phase}
          onChange={(event) => select({ phase: event.currentTarget.value })}
        >
          <option value="">All phases</option>
          {trace.phases.map((name) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      )}
    </>
  );
}

const asBytes = (text: string) => String(parseBytes(text));
const asTime = (text: string) =>
  text
    .replace(" ", "")
    .replace("µ", "u")
    .replace(/[\d.]$/, "$&s");

const filterFields = [
  { name: "function", label: "Function", size: 14 },
  { name: "communicator", label: "Communicator", size: 3, problem: numberProblem },
  { name: "tag", label: "Tag", size: 4, problem: numberProblem },
  { name: "min_bytes", label: "Min bytes", size: 7, problem: sizeProblem, normalise: asBytes },
  { name: "max_bytes", label: "Max bytes", size: 7, problem: sizeProblem, normalise: asBytes },
  { name: "min_duration", label: "Min duration", size: 6, problem: timeProblem, normalise: asTime },
  { name: "max_duration", label: "Max duration", size: 6, problem: timeProblem, normalise: asTime },
] as const;

function FilterFields({ trace, selection: { filter } }: ViewProps) {
  const change = (part: Filter) => select({ filter: { ...filter, ...part } });
  return (
    <header aria-label="Filters">
      {filterFields.map((field) => (
        <Field
          {...field}
          value={filter[field.name] ?? ""}
          placeholder="any"
          onCommit={(text) =>
            change({ [field.name]: text && "normalise" in field ? field.normalise(text) : text })
          }
        />
      ))}
      {filter.file && (
        <button aria-pressed title="Remove this filter" onClick={() => change({ file: "", line: "" })}>
          {trace.files[Number(filter.file)]?.replace(/.*\//, "")}
          {filter.line && `:${filter.line}`} ×
        </button>
      )}
    </header>
  );
}

export function TopBar({
  name,
  onSave,
  ...props
}: ViewProps & { name: string; onSave: () => Promise<void> }) {
  const { from_s, to_s, ranks, phase, filter, call } = props.selection;
  const [wantsFilters, setWantsFilters] = useState(false);
  const filtered = hasFilter(filter);
  const narrowed = from_s !== undefined || to_s !== undefined || ranks || phase || filtered || call;
  const reset = () =>
    select({ from_s: undefined, to_s: undefined, ranks: "", phase: "", filter: {}, call: undefined });
  const toggleFilters = () => {
    setWantsFilters(!wantsFilters && !filtered);
    if (filtered) select({ filter: {} });
  };
  return (
    <>
      <header>
        <h1>{name}</h1>
        <SelectionFields {...props} />
        <button aria-pressed={wantsFilters || filtered} onClick={toggleFilters}>
          Filter
        </button>
        <button disabled={!narrowed} onClick={reset}>
          Reset
        </button>
        <span class="spacer" />
        <Search {...props} />
        <button aria-label="Theme" onClick={toggleTheme}>
          {useTheme().name === "dark" ? "Light" : "Dark"}
        </button>
        <button onClick={() => onSave().catch((error) => alert(`The image could not be saved: ${error}`))}>
          Save image
        </button>
        <Help />
      </header>
      {(wantsFilters || filtered) && <FilterFields {...props} />}
    </>
  );
}
