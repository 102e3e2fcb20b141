// Shows a command's table with the columns that it has, such as the fields that a user chose for a probe.
import type { Row, TraceInfo } from "../../shell/api";
import { formatBytes, formatCount, formatMoment, formatName, formatSeconds } from "../../shell/format";
import { formatRanks } from "../../shell/selection";
import { Table, type Column } from "../../widgets/table";
import { baseName, SiteLink } from "../common/links";
import { nameColumn, numberColumn } from "../common/parts";

/** A column's name tells its unit. */
function formatOf(name: string): (value: number | null) => string {
  if (/^(time|start|end)_s$/.test(name)) return (value) => (value === null ? "–" : formatMoment(value, 1e-6));
  if (/_s$|^seconds$|^(wall|cpu)_time/.test(name)) return formatSeconds;
  if (/(^|_)bytes(_|$)/.test(name)) return formatBytes;
  return (value) => (value && Math.abs(value) < 1 ? value.toPrecision(3) : formatCount(value));
}

/** In a summary of probes, each row names its own unit. */
const statistics = ["total", "mean", "min", "max"];

const titles = new Map([
  ["seconds", "Time"],
  ["under_mpiio", "Within MPI-IO"],
  ["read_s", "Reading"],
  ["write_s", "Writing"],
]);

function textOf(cell: Row[string] | undefined): string | null {
  if (typeof cell === "boolean") return cell ? "yes" : "";
  return cell === null || cell === undefined ? null : Array.isArray(cell) ? formatRanks(cell) : String(cell);
}

export function columnFor(trace: TraceInfo, rows: Row[], name: string): Column<Row> {
  const title = titles.get(name) ?? formatName(name.replace(/_s$/, "")).replace("Cpu", "CPU");
  if (name === "site") {
    const show = (row: Row) => <SiteLink trace={trace} site={textOf(row.site)} caller={textOf(row.caller)} />;
    return { title, value: (row) => textOf(row.site), show };
  }
  if (name === "path") {
    const show = ({ path }: Row) => (
      <span title={textOf(path) ?? undefined}>{path ? baseName(`${path}`) : "several"}</span>
    );
    return { title: "File", value: (row) => textOf(row.path), show };
  }
  if (name === "ranks") return nameColumn(title, (row) => textOf(row.ranks) ?? "all");
  if (statistics.includes(name)) {
    const value = (row: Row) => row[name] as number | null;
    return { title, value, show: (row) => formatOf(`${name}_${row.unit}`)(value(row)) };
  }
  if (!rows.some((row) => typeof row[name] === "number"))
    return nameColumn(title, (row) => textOf(row[name]));
  return numberColumn(title, (row: Row) => row[name] as number | null, formatOf(name));
}

interface RowsProps {
  trace: TraceInfo;
  rows: Row[];
  /** By default, all. */
  names?: string[];
}

export function Rows({
  trace,
  rows,
  names = Object.keys(rows[0] ?? {}).filter((name) => name !== "unit"),
}: RowsProps) {
  return (
    <div class="rows">
      <Table rows={rows} columns={names.map((name) => columnFor(trace, rows, name))} />
    </div>
  );
}
