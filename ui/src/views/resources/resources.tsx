// The view of files, memory and probes. Its parameters are `path` (the chosen file) and `probe`.
import type { Row } from "../../shell/api";
import { useResult, type Result } from "../../shell/data";
import { setParams } from "../../shell/navigation";
import { selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import type { Column } from "../../widgets/table";
import { baseName } from "../common/links";
import { Choice, chosen } from "../common/parts";
import { ResultOf } from "../common/result";
import { OtherTables, TableCard } from "../common/result_table";
import { Bandwidth, CumulativeProfile, Offsets } from "./charts";
import "./resources.css";

type SectionProps = ViewProps & { result: Result };

const fileColumns = [
  "name",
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
const fileOfSite: Column<Row> = {
  title: "File",
  field: "path",
  value: ({ path }) => (path ? baseName(`${path}`) : "several"),
};

function Files({ result, ...props }: SectionProps) {
  const { trace, selection } = props;
  const path = selection.params.path || (result.tables.paths[0]?.path as string | undefined);
  return (
    <>
      <TableCard
        {...{ trace, result }}
        table="paths"
        title="Files"
        note="Click one to see its offsets"
        empty="No file was used here."
        columns={fileColumns}
        isCurrent={(row) => row.path === path}
        onPick={(row) => setParams({ path: `${row.path}` })}
      />
      <div class="side-by-side">
        {path && <Offsets {...props} path={path} />}
        {path && <Bandwidth {...props} />}
      </div>
      <TableCard
        {...{ trace, result }}
        table="sites"
        title="I/O sites"
        note="Summed over ranks"
        columns={["site", "function", "under_mpiio", fileOfSite, "ranks", "calls", "bytes", "seconds"]}
      />
    </>
  );
}

function Paging({ result, ...props }: SectionProps) {
  const { trace } = props;
  return (
    <>
      <CumulativeProfile {...props} />
      <TableCard
        {...{ trace, result }}
        table="lines"
        title="Lines that fault most"
        note="Summed over ranks"
        empty="No fault here has a line. Record with --faults to charge faults to lines."
      />
      <OtherTables {...{ trace, result }} except={["lines"]} />
    </>
  );
}

function Probes({ trace, selection, result }: SectionProps) {
  const options = Object.keys(result.layouts)
    .filter((name) => name.startsWith("probe."))
    .map((name) => ({ id: name.slice(6), title: name.slice(6) }));
  const id = chosen(options, selection.params.probe)?.id;
  return (
    <>
      <TableCard {...{ trace, result }} table="definitions" title="Probes" />
      <TableCard {...{ trace, result }} table="summary" title="Summary of probes" />
      {id && (
        <TableCard
          {...{ trace, result }}
          table={`probe.${id}`}
          title="Probe records"
          empty="This probe has no record here."
          aside={<Choice name="probe" options={options} current={id} />}
        />
      )}
    </>
  );
}

const sections = [
  { command: "probes", title: "Probes", flag: "has_probes", Body: Probes, without: [] },
  { command: "io", title: "I/O", flag: "has_io", Body: Files, without: ["calls", "offsets", "bandwidth"] },
  { command: "paging", title: "Paging", flag: "has_paging", Body: Paging, without: ["skyline", "load"] },
] as const;

function Section({
  section: { command, title, Body, without },
  ...props
}: ViewProps & { section: (typeof sections)[number] }) {
  const data = useResult(command, { ...selectionQuery(props.selection), without: [...without] });
  return (
    <section aria-label={`Result of ${command}`}>
      <h2>{title}</h2>
      <ResultOf {...props} data={data}>
        {(result) => <Body {...props} result={result} />}
      </ResultOf>
    </section>
  );
}

export function Resources(props: ViewProps) {
  return (
    <div class="cards resources">
      {sections.map((section) => props.trace[section.flag] && <Section {...props} section={section} />)}
    </div>
  );
}
