// A table of a command. The server sorts and pages it, and gives the units of its columns.
import type { ComponentChildren } from "preact";
import type { Field, Query, Row, TraceInfo } from "../../shell/api";
import { Notice, pageRows, useResult, type Result } from "../../shell/data";
import {
  formatBytes,
  formatCount,
  formatMoment,
  formatName,
  formatRatio,
  formatSeconds,
  formatShare,
  tailOf,
} from "../../shell/format";
import { showInstance, showLongest } from "../../shell/go_to";
import { formatRanks } from "../../shell/selection";
import { around } from "../../shell/span";
import { Page, useOrder, type Column, type RowActions } from "../../widgets/table";
import { Facts } from "../../widgets/tooltip";
import { SiteLink } from "./links";
import { Card, withBars } from "./parts";

const formats = new Map<unknown, (value: number) => string>([
  ["count", formatCount],
  ["repeats", formatCount],
  ["seconds", formatSeconds],
  ["s", formatSeconds],
  ["moment", (time_s) => formatMoment(time_s, 1e-6)],
  ["bytes", formatBytes],
  ["share", formatShare],
  ["ratio", formatRatio],
]);

export function formatIn(unit: unknown): (value: number) => string {
  return (
    formats.get(unit) ?? ((value) => `${Number.isInteger(value) ? value : Number(value.toPrecision(6))}`)
  );
}

function valueOf(cell: Row[string] | undefined): string | number | null {
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  return Array.isArray(cell) ? formatRanks(cell) || null : (cell ?? null);
}

export function titleOf({ name, is_named_by_user }: Field): string {
  if (is_named_by_user) return name;
  return formatName(name === "seconds" ? "time" : name.replace(/_s$/, "")).replace(
    /\b(mpi|cpu|ipc)\b/gi,
    (word) => word.toUpperCase(),
  );
}

function columnOf(
  trace: TraceInfo,
  field: Field,
  rows: Row[],
  shortNames: Map<unknown, string>,
): Column<Row> {
  const { name, unit } = field;
  const value = (row: Row) => valueOf(row[name]);
  const show = (row: Row) => {
    const cell = value(row);
    // In a table of mixed quantities, each row names its own unit.
    if (typeof cell === "number") return formatIn(unit === "plain" ? row.unit : unit)(cell);
    if (unit === "function" && cell) return tailOf(shortNames.get(cell) ?? cell);
    if (unit !== "site") return cell ?? "–";
    return <SiteLink trace={trace} site={cell} caller={name === "site" ? (row.caller as string) : null} />;
  };
  const wraps =
    unit === "plain" && rows.some((row) => typeof row[name] === "string" && /^[^/]{30,} /.test(row[name]));
  return { title: titleOf(field), field: name, value, show, wraps };
}

/** As in text, a column that says nothing is left out. */
function isTelling({ name, unit }: Field, rows: Row[]): boolean {
  const silent = unit === "repeats" ? 1 : unit === "remark" ? false : null;
  return rows.some((row) => row[name] !== silent && row[name] !== null);
}

/** A row that names a time leads there, and one that names a function or a site to its longest instance. */
function timelineLink(
  trace: TraceInfo,
  fields: Field[],
  { from, to, ranks, phase }: Query,
): ((row: Row) => void) | undefined {
  const has = (name: string) => fields.some((field) => field.name === name);
  const longest = (row: Row) => {
    const [callee, site] = [row.function, row.site].map((cell) => `${cell ?? ""}`);
    if (callee || site)
      showLongest(trace, undefined, {
        from,
        to,
        phase,
        ranks: `${row.rank ?? ranks ?? ""}`,
        callee,
        site,
        sampled: callee,
      });
  };
  if (!has("start_s") || !has("end_s")) return has("function") || has("site") ? longest : undefined;
  return (row) => {
    const [rank, thread, start_s, end_s] = [row.rank, row.thread, row.start_s, row.end_s].map((cell) =>
      Number(cell ?? 0),
    );
    const span = around(start_s, Math.max(start_s, end_s), 0.3);
    showInstance(trace, { rank, thread, site: -1, start_s, end_s }, { span, narrows: "rank" in row });
  };
}

export interface TableProps<Shown> extends RowActions<Shown> {
  trace: TraceInfo;
  result: Result<unknown>;
  table: string;
  /** Names of fields, or columns of the view's own. By default, the fields that text shows. */
  columns?: (string | Column<Shown>)[];
  /** The fields that get bars. */
  bars?: string[];
  /** What to say if there are no rows. */
  empty?: string;
}

export function ResultTable<Shown = Row>(props: TableProps<Shown>) {
  const { trace, result, table, bars = [] } = props;
  const layout = result.layouts[table];
  const first = (result.tables as Record<string, Row[]>)[table] ?? [];
  const [order, setOrder] = useOrder(result);
  const fields = layout?.fields ?? [];
  const wanted =
    props.columns ??
    fields.filter((field) => field.in_text && field.name !== "unit").map((field) => field.name);
  const sort =
    wanted
      .flatMap((column) => (typeof column === "string" ? [] : column))
      .find(({ title }) => title === order.title)?.field ??
    fields.find((field) => titleOf(field) === order.title)?.name;
  const page = {
    "page.table": table,
    "page.sort": sort,
    "page.descending": Number(order.descending),
    "page.offset": order.offset,
  };
  const other = useResult(result.command, sort || order.offset ? { ...result.query, ...page } : null);
  const rows = other.value?.tables[table] ?? first;
  const shortNames = new Map((other.value ?? result).short_names.map(({ name, short }) => [name, short]));
  if (other.error) return <Notice kind="error">{other.error}</Notice>;
  if (first.length === 0)
    return <Notice>{props.empty ?? formatName(`${layout?.when_empty || "none"}.`)}</Notice>;

  const columns = (wanted as (string | Column<Row>)[]).flatMap((column) => {
    const field = fields.find(({ name }) => name === (typeof column === "string" ? column : column.field));
    const plain =
      typeof column !== "string"
        ? column
        : field && isTelling(field, [...first, ...rows]) && columnOf(trace, field, rows, shortNames);
    return !plain ? [] : field?.largest && bars.includes(field.name) ? withBars(plain, field.largest) : plain;
  });
  if (layout.is_record && layout.rows === 1)
    return <Facts facts={columns.map((column) => [column.title, column.show!(rows[0])])} />;
  const actions = props as RowActions<unknown>;
  return (
    <Page
      columns={columns}
      rows={rows.slice(0, pageRows)}
      total={layout.rows}
      order={order}
      onOrder={setOrder}
      sorts={(column) => column.field !== undefined}
      onPick={actions.onPick ?? timelineLink(trace, fields, result.query)}
      isCurrent={actions.isCurrent}
    />
  );
}

/** A table under the command's title for it, unless it has no rows and nothing to say about that. */
export function TableCard<Shown = Row>({
  title,
  note,
  aside,
  ...props
}: TableProps<Shown> & { title?: string; note?: string; aside?: ComponentChildren }) {
  const layout = props.result.layouts[props.table];
  if (!props.empty && !layout?.rows) return null;
  return (
    <Card title={title ?? layout.title} note={note} aside={aside}>
      <ResultTable key={props.table} {...props} />
    </Card>
  );
}

/** The tables that text shows, but for those that the view shows in its own way. */
export function OtherTables({
  trace,
  result,
  except = [],
}: {
  trace: TraceInfo;
  result: Result<unknown>;
  except?: string[];
}) {
  const names = Object.keys(result.layouts).filter(
    (name) => result.layouts[name].in_text && ![...except, "unseen"].includes(name),
  );
  return (
    <>
      {names.map((table) => (
        <TableCard key={table} trace={trace} result={result} table={table} />
      ))}
    </>
  );
}
