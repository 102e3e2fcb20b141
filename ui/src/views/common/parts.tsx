// The building blocks of the views that are pages of cards, tables and small charts.
import type { ComponentChildren } from "preact";
import { setParams } from "../../shell/navigation";
import type { Column } from "../../widgets/table";
import "./parts.css";

interface CardProps {
  title: string;
  note?: string;
  /** What stands to the right of the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, aside, children }: CardProps) {
  return (
    <section class="card" aria-label={title}>
      <div class="toolbar">
        <h2>{title}</h2>
        <span class="muted spacer">{note}</span>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Figure(props: { label: string; value: string; children?: ComponentChildren }) {
  return (
    <div class="card figure" role="group" aria-label={props.label}>
      <span class="muted">{props.label}</span>
      <strong>{props.value}</strong>
      {props.children}
    </div>
  );
}

export function Meter({ share, colour = "var(--accent)" }: { share: number; colour?: string }) {
  return (
    <span class="meter">
      <i style={{ width: `${100 * Math.min(1, Math.max(0, share || 0))}%`, background: colour }} />
    </span>
  );
}

/** The option that a view's parameter names, or else the first. */
export function chosen<Option extends { id: string }>(options: Option[], id: string | undefined): Option {
  return options.find((option) => option.id === id) ?? options[0];
}

/** Buttons that set the view's parameter `name`. */
export function Choice(props: { name: string; options: { id: string; title: string }[]; current: string }) {
  return (
    <span class="choice">
      {props.options.map(({ id, title }) => (
        <button aria-pressed={id === props.current} onClick={() => setParams({ [props.name]: id })}>
          {title}
        </button>
      ))}
    </span>
  );
}

export function Menu(props: { label: string; name: string; options: string[]; value: string }) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => setParams({ [props.name]: event.currentTarget.value })}
    >
      {props.options.map((option) => (
        <option value={option}>{option}</option>
      ))}
    </select>
  );
}

/** Unlike `Math.max(...values)`, this works for any number of values. */
export function largest(values: readonly number[]): number {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

type Format = (value: number | null) => string;

export function numberColumn<Row>(title: string, value: (row: Row) => number | null, format: Format) {
  return { title, value, show: (row) => format(value(row)) } satisfies Column<Row>;
}

/** Puts a bar beside each number, which is full at `most`. */
export function withBars<Row>(column: Column<Row>, most: number): Column<Row> {
  const show = (row: Row) => (
    <>
      {column.show?.(row)}
      <Meter share={Number(column.value(row)) / most} />
    </>
  );
  return { ...column, show };
}

export function barColumn<Row>(title: string, rows: Row[], value: (row: Row) => number, format: Format) {
  return withBars(numberColumn(title, value, format), largest(rows.map(value)));
}

export function nameColumn<Row>(title: string, value: (row: Row) => string | null): Column<Row> {
  return { title, value };
}
