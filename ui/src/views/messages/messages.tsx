// What was communicated: between whom, in which sizes, and on which communicators.
import { Loaded, useCommand } from "../../shell/data";
import { formatBytes, formatCount } from "../../shell/format";
import { select } from "../../shell/navigation";
import { formatRanks, selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Legend } from "../../widgets/legend";
import { Table, type Column } from "../../widgets/table";
import { describeRanks } from "../common/links";
import { barColumn, Card, nameColumn, numberColumn } from "../common/parts";
import { Matrix } from "./matrix";

interface SizeClass {
  from_bytes: number;
  below_bytes: number;
  count: number;
  bytes: number;
}

interface Collective {
  function: string;
  communicator: number;
  root: number | null;
  calls: number;
  bytes_sent: number;
  bytes_received: number;
}

interface Communicator {
  communicator: number;
  size: number;
  ranks: number[];
  remote_ranks: number[] | null;
  created_by: string | null;
}

const mostCommunicators = 100;
const stripCells = 256;

function describeSize({ from_bytes, below_bytes }: SizeClass): string {
  if (below_bytes - from_bytes === 1) return formatBytes(from_bytes);
  return `${formatBytes(from_bytes)} to < ${formatBytes(below_bytes)}`;
}

function Sizes({ selection }: ViewProps) {
  const data = useCommand<{ sizes: SizeClass[] }>("messages", {
    ...selectionQuery(selection),
    table: "sizes",
  });
  return (
    <Card title="Message sizes" note="Point-to-point">
      <Loaded data={data} empty={({ tables }) => tables.sizes.length === 0 && "No message was sent here."}>
        {({ tables: { sizes } }) => (
          <Table
            rows={sizes}
            columns={[
              { title: "Size", value: (row) => row.from_bytes, show: describeSize },
              barColumn("Messages", sizes, (row) => row.count, formatCount),
              barColumn("Bytes", sizes, (row) => row.bytes, formatBytes),
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

const collectiveColumns: Column<Collective>[] = [
  nameColumn("Function", (row) => row.function),
  { title: "Communicator", value: (row) => row.communicator },
  { title: "Root", value: (row) => row.root },
  numberColumn("Calls", (row) => row.calls, formatCount),
  numberColumn("Sent", (row) => row.bytes_sent, formatBytes),
  numberColumn("Received", (row) => row.bytes_received, formatBytes),
];

function Collectives({ selection }: ViewProps) {
  const query = { ...selectionQuery(selection), table: "collectives" };
  const data = useCommand<{ collectives: Collective[] }>("messages", query);
  return (
    <Card title="Collectives" note="Summed over ranks">
      <Loaded
        data={data}
        empty={({ tables }) => !tables.collectives.length && "No collective was called here."}
      >
        {({ tables }) => <Table rows={tables.collectives} columns={collectiveColumns} sortBy="Calls" />}
      </Loaded>
    </Card>
  );
}

/** The world's ranks from left to right, with the members filled in. */
function Strip({ row, world }: { row: Communicator; world: number }) {
  const cells = Math.min(world, stripCells);
  const width = cells <= 64 ? 0.85 : 1;
  const outline = (ranks: number[]) =>
    [...new Set(ranks.map((rank) => Math.floor((rank * cells) / world)))]
      .map((cell) => `M${cell} 0h${width}v1h-${width}z`)
      .join("");
  return (
    <svg width={stripCells} height="12" viewBox={`0 0 ${cells} 1`} preserveAspectRatio="none">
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
  const query = { ranks: selection.ranks, table: "communicators", limit: mostCommunicators };
  const data = useCommand<{ communicators: Communicator[] }>("info", query);
  const members = (row: Communicator) => [...row.ranks, ...(row.remote_ranks ?? [])];
  const columns: Column<Communicator>[] = [
    { title: "Communicator", value: (row) => row.communicator },
    nameColumn("Created by", (row) => row.created_by),
    numberColumn("Size", (row) => row.size, formatCount),
    { title: "Members", value: (row) => describeRanks(members(row)) },
    {
      title: `Ranks 0 to ${trace.ranks.length - 1}`,
      value: (row) => String(row.ranks[0]),
      show: (row) => <Strip row={row} world={trace.ranks.length} />,
    },
  ];
  const isCut = trace.communicators > mostCommunicators;
  const note = `${isCut ? `At most ${mostCommunicators} of ${formatCount(trace.communicators)}. ` : ""}Click one to select its ranks`;
  return (
    <Card title="Communicators" note={note} aside={<Legend items={memberItems} />}>
      <Loaded data={data} empty={({ tables }) => !tables.communicators.length && "The trace names none."}>
        {({ tables }) => (
          <Table
            rows={tables.communicators}
            columns={columns}
            onPick={(row) => select({ ranks: formatRanks(members(row)) })}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function Messages(props: ViewProps) {
  return (
    <div class="cards">
      <div class="side-by-side">
        <Matrix {...props} />
        <div>
          <div class="cards">
            <Sizes {...props} />
            <Collectives {...props} />
          </div>
        </div>
      </div>
      <Communicators {...props} />
    </div>
  );
}
