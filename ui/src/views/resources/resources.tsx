// The view of files, memory and probes. Its parameters are `path` (the chosen file) and `probe`.
import type { Row } from "../../shell/api";
import { Loaded, useCommand } from "../../shell/data";
import { formatCount } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import { selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Table, type Column } from "../../widgets/table";
import { withTooltip } from "../../widgets/tooltip";
import { Card, Choice, chosen } from "../common/parts";
import { Bandwidth, CumulativeProfile, Offsets } from "./charts";
import { columnFor, Rows } from "./columns";
import "./resources.css";

const mostRows = 2000;
const fileColumns = [
  "ranks",
  "layers",
  "access",
  "bytes_read",
  "bytes_written",
  "calls",
  "read_s",
  "write_s",
  "metadata_s",
];
const siteColumns = ["site", "function", "under_mpiio", "path", "ranks", "calls", "bytes", "seconds"];

function useTable(command: string, table: string, { selection }: ViewProps) {
  const data = useCommand(command, { ...selectionQuery(selection), table, limit: mostRows });
  const rows = data.value?.tables[table] ?? [];
  return { data, rows, cut: rows.length < mostRows ? "" : `; the first ${formatCount(mostRows)} rows` };
}

function Files(props: ViewProps) {
  const { data, rows, cut } = useTable("io", "paths", props);
  const path = props.selection.params.path || (rows[0]?.path as string | undefined);
  const file: Column<Row> = {
    title: "File",
    value: (row) => `${row.path}`,
    show: (row) => (
      <button class="link" aria-pressed={row.path === path} {...withTooltip({ title: `${row.path}` })}>
        {row.name}
      </button>
    ),
  };
  return (
    <>
      <Card title="Files" note={`Click one to see its offsets${cut}`}>
        <Loaded data={data} empty={() => rows.length === 0 && "No file was used here."}>
          {() => (
            <div class="rows">
              <Table
                rows={rows}
                columns={[file, ...fileColumns.map((name) => columnFor(props.trace, rows, name))]}
                onPick={(row) => setParams({ path: `${row.path}` })}
              />
            </div>
          )}
        </Loaded>
      </Card>
      {path && <Offsets {...props} path={path} />}
    </>
  );
}

function IoSites(props: ViewProps) {
  const { data, rows, cut } = useTable("io", "sites", props);
  return (
    <Card title="I/O sites" note={`Summed over ranks${cut}`}>
      <Loaded data={data} empty={() => rows.length === 0 && "No file was used here."}>
        {() => <Rows trace={props.trace} rows={rows} names={siteColumns} />}
      </Loaded>
    </Card>
  );
}

function FaultSites(props: ViewProps) {
  const { data, rows, cut } = useTable("paging", "sites", props);
  const none = "No fault here has a line. Record with --faults to charge faults to lines.";
  return (
    <Card title="Lines that fault most" note={`By rank${cut}`}>
      <Loaded data={data} empty={() => rows.length === 0 && none}>
        {() => (
          <Rows
            trace={props.trace}
            rows={rows}
            names={["site", "caller", "what", "rank", "minor", "major"]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function ProbeRecords({ names, ...props }: ViewProps & { names: string[] }) {
  const options = names.map((name) => ({ id: name, title: name }));
  const { id } = chosen(options, props.selection.params.probe);
  const { data, rows, cut } = useTable("probes", `probe.${id}`, props);
  return (
    <Card
      title="Probe records"
      note={`${id}${cut}`}
      aside={<Choice name="probe" options={options} current={id} />}
    >
      <Loaded
        data={data}
        empty={() => rows.length === 0 && !data.loading && "This probe has no record here."}
      >
        {() => <Rows trace={props.trace} rows={rows} />}
      </Loaded>
    </Card>
  );
}

function Probes(props: ViewProps) {
  const definitions = useTable("probes", "definitions", props);
  const summary = useTable("probes", "summary", props);
  const names = [...new Set(definitions.rows.map((row) => `${row.probe}`))];
  return (
    <>
      <Card title="Probes" note={`Definitions and summary${summary.cut}`}>
        <Loaded data={definitions.data}>{() => <Rows trace={props.trace} rows={definitions.rows} />}</Loaded>
        <Loaded data={summary.data}>{() => <Rows trace={props.trace} rows={summary.rows} />}</Loaded>
      </Card>
      {names.length > 0 && <ProbeRecords {...props} names={names} />}
    </>
  );
}

export function Resources(props: ViewProps) {
  const { has_io, has_paging, has_probes } = props.trace;
  return (
    <div class="cards resources">
      {has_io && <Files {...props} />}
      <div class="side-by-side">
        {has_io && <Bandwidth {...props} />}
        {has_paging && <CumulativeProfile {...props} />}
      </div>
      {has_io && <IoSites {...props} />}
      {has_paging && <FaultSites {...props} />}
      {has_probes && <Probes {...props} />}
    </div>
  );
}
