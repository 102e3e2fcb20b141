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

export function Warnings({ warnings, known }: { warnings: string[]; known: string[] }) {
  const fresh = warnings.filter((warning) => !known.includes(warning));
  return (
    <>
      {fresh.map((warning) => (
        <p class="warning">Warning: {warning}</p>
      ))}
    </>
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

/** Numbers with a bar beside each, which is full for the largest in `rows`. */
export function barColumn<Row>(title: string, rows: Row[], value: (row: Row) => number, format: Format) {
  const most = largest(rows.map(value));
  const show = (row: Row) => (
    <>
      {format(value(row))}
      <Meter share={value(row) / most} />
    </>
  );
  return { title, value, show } satisfies Column<Row>;
}

/** C++ names run to hundreds of characters, so these are cut short. */
export function nameColumn<Row>(title: string, value: (row: Row) => string | null): Column<Row> {
  const show = (row: Row) => (
    <span class="name" title={value(row) ?? undefined}>
      {value(row) ?? "–"}
    </span>
  );
  return { title, value, show };
}
