// A table that sorts by the column whose heading was clicked.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../shell/format";

export interface Column<Row> {
  title: string;
  /** What it sorts by. Numbers are aligned right, and sort largest first. */
  value: (row: Row) => string | number | null;
  /** What a cell shows; by default the value. */
  show?: (row: Row) => ComponentChildren;
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rows: Row[];
  /** The title of the column to sort by at first. */
  sortBy?: string;
  onPick?: (row: Row) => void;
}

const pageRows = 100;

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

export function Table<Row>({ columns, rows, sortBy, onPick }: TableProps<Row>) {
  const [order, setOrder] = useState({ title: sortBy, reversed: false });
  const [limit, setLimit] = useState(pageRows);
  const numeric = columns.map((column) => rows.some((row) => typeof column.value(row) === "number"));
  const key = columns.findIndex((column) => column.title === order.title);
  const descending = numeric[key] !== order.reversed;
  const shown = (key < 0 ? rows : sorted(rows, columns[key], descending)).slice(0, limit);
  return (
    <>
      <table class={onPick ? "table pickable" : "table"}>
        <thead>
          <tr>
            {columns.map(({ title }, index) => (
              <th
                class={numeric[index] ? "number" : ""}
                aria-sort={index !== key ? undefined : descending ? "descending" : "ascending"}
              >
                <button onClick={() => setOrder({ title, reversed: index === key && !order.reversed })}>
                  {title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr onClick={() => onPick?.(row)}>
              {columns.map(({ show, value }, index) => (
                <td class={numeric[index] ? "number" : ""}>{show ? show(row) : (value(row) ?? "–")}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button onClick={() => setLimit(limit * 4)}>
          Show more ({formatCount(limit)} of {formatCount(rows.length)} rows)
        </button>
      )}
    </>
  );
}
