// Tables that sort by the column whose heading was clicked, a page at a time.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { pageRows } from "../shell/data";
import { formatCount } from "../shell/format";

export interface Column<Row> {
  title: string;
  /** Numbers are aligned right, and sort largest first. Texts are cut short where room lacks. */
  value: (row: Row) => string | number | null;
  /** What a cell shows; by default the value. */
  show?: (row: Row) => ComponentChildren;
  /** Its texts are sentences, which wrap. */
  wraps?: boolean;
  /** What the server sorts it by. */
  field?: string;
}

export interface Order {
  /** A column's title. */
  title?: string;
  descending: boolean;
  offset: number;
}

export interface RowActions<Row> {
  onPick?: (row: Row) => void;
  isCurrent?: (row: Row) => boolean;
}

interface PageProps<Row> extends RowActions<Row> {
  columns: Column<Row>[];
  /** Those of this page. */
  rows: Row[];
  total: number;
  /** Of a page. */
  size?: number;
  order: Order;
  onOrder: (order: Order) => void;
  sorts?: (column: Column<Row>) => boolean;
}

/** Gives a row the keyboard's focus, and follows it on a click or Enter, unless that is meant for a link in it. */
function pickable(pick: () => void) {
  const onKeyDown = (event: KeyboardEvent) => {
    const row = event.currentTarget as HTMLElement;
    if (event.target !== row || !["Enter", " ", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (!event.key.startsWith("Arrow")) return pick();
    (
      (event.key === "ArrowDown" ? row.nextElementSibling : row.previousElementSibling) as HTMLElement
    )?.focus();
  };
  return { tabIndex: 0, onKeyDown, onClick: () => getSelection()?.isCollapsed !== false && pick() };
}

function Pager({
  total,
  size = pageRows,
  order,
  onOrder,
}: Pick<PageProps<never>, "total" | "size" | "order" | "onOrder">) {
  if (total <= size && order.offset === 0) return null;
  const turn = (pages: number) => onOrder({ ...order, offset: Math.max(0, order.offset + pages * size) });
  return (
    <p class="pager">
      <button aria-label="Previous rows" disabled={order.offset === 0} onClick={() => turn(-1)}>
        ‹
      </button>
      <button aria-label="Next rows" disabled={order.offset + size >= total} onClick={() => turn(1)}>
        ›
      </button>
      <span class="muted">
        {formatCount(order.offset + 1)} to {formatCount(Math.min(total, order.offset + size))} of{" "}
        {formatCount(total)}
      </span>
    </p>
  );
}

/** One page. Whoever holds all the rows sorts them. */
export function Page<Row>({
  columns,
  rows,
  total,
  size,
  order,
  onOrder,
  sorts,
  onPick,
  isCurrent,
}: PageProps<Row>) {
  const numeric = columns.map((column) => rows.some((row) => typeof column.value(row) === "number"));
  // Texts share the room that numbers leave, by their lengths.
  const lengths = columns.map(({ title, value, field, wraps }, index) => {
    const texts = rows.map((row) =>
      `${value(row) ?? ""}`.replace(field?.match(/site$|from$/) ? /.*\// : /^/, ""),
    );
    const longest = Math.max(title.length, ...texts.map((text) => text.length));
    return numeric[index] ? 0 : Math.min(wraps ? 70 : 40, longest + 3);
  });
  const whole = lengths.reduce((sum, length) => sum + length, 0);
  const cellClass = (index: number) => (numeric[index] ? "number" : columns[index].wraps ? "prose" : "name");
  const sortBy = (title: string, index: number) =>
    onOrder({ title, descending: title === order.title ? !order.descending : numeric[index], offset: 0 });
  return (
    <>
      <table class={onPick ? "table pickable" : "table"}>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th
                class={numeric[index] ? "number" : ""}
                style={
                  lengths[index]
                    ? { width: `${(100 * lengths[index]) / whole}%` }
                    : { minWidth: `${Math.min(10, column.title.length / 2 + 4)}ch` }
                }
                aria-sort={
                  column.title !== order.title ? undefined : order.descending ? "descending" : "ascending"
                }
              >
                {(sorts?.(column) ?? true) ? (
                  <button onClick={() => sortBy(column.title, index)}>{column.title}</button>
                ) : (
                  column.title
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr aria-current={isCurrent?.(row)} {...(onPick && pickable(() => onPick(row)))}>
              {columns.map(({ show, value }, index) => (
                <td
                  class={cellClass(index)}
                  title={cellClass(index) === "name" ? `${value(row) ?? ""}` : undefined}
                >
                  {show ? show(row) : (value(row) ?? "–")}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <Pager total={total} size={size} order={order} onOrder={onOrder} />
    </>
  );
}

/** An order that goes back to its first page when `subject` changes. */
export function useOrder(subject: unknown, title?: string): [Order, (order: Order) => void] {
  const [state, setState] = useState({ subject, order: { title, descending: true, offset: 0 } as Order });
  return [
    state.subject === subject ? state.order : { ...state.order, offset: 0 },
    (order) => setState({ subject, order }),
  ];
}

const heldPageRows = 100;

function sorted<Row>(rows: Row[], column: Column<Row>, descending: boolean): Row[] {
  return [...rows].sort((first, second) => {
    const [a, b] = [column.value(first), column.value(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order =
      typeof a === "number" && typeof b === "number"
        ? a - b
        : String(a).localeCompare(String(b), "en", { numeric: true });
    return descending ? -order : order;
  });
}

/** Only for rows that are all there are. A command's table goes in a `ResultTable`, which the server sorts. */
export function Table<Row>({
  columns,
  rows,
  ...actions
}: RowActions<Row> & { columns: Column<Row>[]; rows: Row[] }) {
  const [order, setOrder] = useOrder(rows.length);
  const key = columns.find((column) => column.title === order.title);
  const page = (key ? sorted(rows, key, order.descending) : rows).slice(
    order.offset,
    order.offset + heldPageRows,
  );
  return (
    <Page
      {...actions}
      columns={columns}
      rows={page}
      total={rows.length}
      size={heldPageRows}
      order={order}
      onOrder={setOrder}
    />
  );
}
