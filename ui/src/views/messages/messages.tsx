// What was communicated: between whom, in which sizes, and on which communicators.
import { Loaded, useResult } from "../../shell/data";
import { formatBytes } from "../../shell/format";
import { select } from "../../shell/navigation";
import { filteredQuery, formatRanks } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Legend } from "../../widgets/legend";
import type { Column } from "../../widgets/table";
import { describeRanks } from "../common/links";
import { Card } from "../common/parts";
import { ResultOf } from "../common/result";
import { OtherTables, ResultTable, TableCard } from "../common/result_table";
import { Matrix } from "./matrix";

interface SizeClass {
  from_bytes: number;
  below_bytes: number;
  count: number;
  bytes: number;
}

interface Communicator {
  communicator: number;
  size: number;
  ranks: number[];
  remote_ranks: number[] | null;
  created_by: string | null;
}

const stripCells = 256;

function describeSize({ from_bytes, below_bytes }: SizeClass): string {
  if (below_bytes - from_bytes === 1) return formatBytes(from_bytes);
  return `${formatBytes(from_bytes)} to < ${formatBytes(below_bytes)}`;
}

const sizeColumn: Column<SizeClass> = {
  title: "Size",
  field: "from_bytes",
  value: (row) => row.from_bytes,
  show: describeSize,
};

/** The world's ranks from left to right, with the members filled in. */
function Strip({ row, world }: { row: Communicator; world: number }) {
  const cells = Math.min(world, stripCells);
  const width = cells <= 64 ? 0.85 : 1;
  const outline = (ranks: number[]) =>
    [...new Set(ranks.map((rank) => Math.floor((rank * cells) / world)))]
      .map((cell) => `M${cell} 0h${width}v1h-${width}z`)
      .join("");
  return (
    <svg width="100%" height="12" viewBox={`0 0 ${cells} 1`} preserveAspectRatio="none">
      <rect width={cells} height="1" fill="var(--panel)" />
      <path d={outline(row.ranks)} fill="var(--point_to_point)" />
      <path d={outline(row.remote_ranks ?? [])} fill="var(--other_mpi)" />
    </svg>
  );
}

const memberItems = [
  { label: "Member", colour: "var(--point_to_point)" },
  { label: "Remote group", colour: "var(--other_mpi)" },
];

function Communicators({ trace, selection }: ViewProps) {
  const data = useResult("info", { ranks: selection.ranks, "page.table": "communicators" });
  const members = (row: Communicator) => [...row.ranks, ...(row.remote_ranks ?? [])];
  const columns: (string | Column<Communicator>)[] = [
    "communicator",
    "created_by",
    "size",
    { title: "Members", value: (row) => describeRanks(members(row)) },
    {
      title: `Ranks 0 to ${trace.ranks.length - 1}`,
      value: (row) => formatRanks(members(row)).slice(0, 200),
      show: (row) => <Strip row={row} world={trace.ranks.length} />,
    },
  ];
  return (
    <Card
      title="Communicators"
      note="Of the whole run. Click one to select its ranks"
      aside={<Legend items={memberItems} />}
    >
      <Loaded data={data}>
        {(result) => (
          <ResultTable<Communicator>
            {...{ trace, result, columns }}
            table="communicators"
            empty="The trace names none."
            onPick={(row) => select({ ranks: formatRanks(members(row)) })}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function Messages(props: ViewProps) {
  const { trace, selection } = props;
  return (
    <ResultOf {...props} data={useResult("messages", filteredQuery(selection))}>
      {(result) => (
        <>
          <div class="side-by-side">
            <Matrix {...props} />
            <div>
              <div class="cards">
                <TableCard<SizeClass>
                  {...{ trace, result }}
                  table="sizes"
                  title="Message sizes"
                  note="Point-to-point"
                  columns={[sizeColumn, "count", "bytes"]}
                  bars={["count", "bytes"]}
                  empty="No message was sent here."
                />
                <TableCard
                  {...{ trace, result }}
                  table="collectives"
                  title="Collectives"
                  note="Summed over ranks"
                  empty="No collective was called here."
                />
              </div>
            </div>
          </div>
          <Communicators {...props} />
          <OtherTables {...{ trace, result }} except={["sizes", "collectives"]} />
        </>
      )}
    </ResultOf>
  );
}
