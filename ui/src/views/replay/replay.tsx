// What the run would take on another machine, or after a fix. Its parameters are the options of `replay`.
import type { Row, TraceInfo } from "../../shell/api";
import { commandLine } from "../../shell/command_line";
import { useCommand, useData, useResult, type Result } from "../../shell/data";
import { formatSeconds } from "../../shell/format";
import { select } from "../../shell/navigation";
import type { ViewProps } from "../../shell/view";
import { Estimates } from "../common/estimates";
import { OptionBoxes, optionQuery, type OptionBox } from "../common/options";
import { Card } from "../common/parts";
import { ResultOf } from "../common/result";
import { OtherTables, TableCard } from "../common/result_table";

interface Swept {
  key: string;
  setting: string;
  value: number | null;
  predicted_s: number;
  low_s: number;
  high_s: number;
}

const mostExamples = 8;

function boxesFor(trace: TraceInfo, machines: string[], hottest: Row[]): OptionBox[] {
  const phases = trace.phases.slice(0, mostExamples);
  const parts = [
    ...hottest.map((row) => `function:${row.function}`),
    ...phases.map((phase) => `phase:${phase}`),
    "rank:0",
  ];
  const hasTeams = trace.sites.some((site) => site.function === "omp fork");
  return [
    { name: "machine", label: "Machine", size: 10, examples: machines },
    { name: "latency", label: "Latency", size: 5, examples: ["x0.5", "x2", "x10", "1us", "50us"] },
    { name: "bandwidth", label: "Bandwidth", size: 6, examples: ["x0.5", "x2", "1GB/s", "25GB/s"] },
    { name: "cpu-speed", label: "CPU speed", size: 3, examples: ["0.5", "2", "4"] },
    { name: "placement", label: "Placement", size: 6, examples: ["block", "cyclic"] },
    { name: "balance", label: "Balance", size: 9, examples: ["all", ...phases] },
    { name: "faster", label: "Faster", size: 24, examples: parts.map((part) => `${part}=2`) },
    ...(hasTeams
      ? [{ name: "threads", label: "Threads", size: 3, examples: ["2", "4", "8", "16", "32"] }]
      : []),
    { name: "max-error", label: "Max error", size: 4, examples: ["25%", "50%", "100%"] },
    { name: "set", label: "Set", size: 14, examples: [] },
    {
      name: "sweep",
      label: "Sweep",
      size: 24,
      examples: ["latency=1us..100us", "bandwidth=100MB/s..25GB/s", "cpu_speed=0.5,1,2,4,8"],
    },
  ];
}

function Sweeps({ result }: { result: Result }) {
  const swept = useCommand<{ sweep: Swept[] }>("replay", {
    ...result.query,
    "page.table": "sweep",
    "page.rows": 0,
  });
  const rows = swept.value?.tables.sweep?.filter((row) => row.value !== null) ?? [];
  return (
    <>
      {[...new Set(rows.map((row) => row.key))].map((key) => {
        const own = rows.filter((row) => row.key === key);
        const title = `Predicted time against ${key}`;
        return (
          <Card title={title}>
            <Estimates
              label={title}
              points={own.map((row) => ({
                x: row.value!,
                at: `${key} = ${row.setting}`,
                predicted: row.predicted_s,
                low: row.low_s,
                high: row.high_s,
              }))}
              x={{ title: key, label: (value) => own.find((row) => row.value === value)!.setting }}
              y={{ title: "Time", label: formatSeconds }}
            />
          </Card>
        );
      })}
    </>
  );
}

export function Replay(props: ViewProps) {
  const { trace, selection } = props;
  const { params, phase } = selection;
  const offer = useData("commands", {}).value;
  const profile = useCommand(
    "profile",
    trace.sample_period_s > 0 ? { "page.table": "computation", "page.rows": mostExamples } : null,
  );
  const boxes = boxesFor(trace, offer?.machines ?? [], profile.value?.tables.computation ?? []);
  const query = { phase, ...optionQuery(boxes, params) };
  const data = useResult("replay", query);
  const clear = (
    <button
      class="controls"
      disabled={!Object.values(params).some(Boolean)}
      onClick={() => select({ params: {} })}
    >
      Clear
    </button>
  );
  return (
    <div class="cards">
      <Card title="What if" note="Type a value, or pick one from the menu beside its box" aside={clear}>
        <OptionBoxes
          boxes={boxes}
          params={params}
          command={offer?.commands.find(({ name }) => name === "replay")}
        />
        <code class="command-line">{commandLine("replay", [trace.name], query)}</code>
      </Card>
      <ResultOf {...props} data={data}>
        {(result) => (
          <>
            {result.layouts.sweep && <Sweeps result={result} />}
            <TableCard trace={trace} result={result} table="prediction" bars={["predicted_s"]} />
            <OtherTables trace={trace} result={result} except={["prediction"]} />
          </>
        )}
      </ResultOf>
    </div>
  );
}
