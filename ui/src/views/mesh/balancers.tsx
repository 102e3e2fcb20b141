// What `balance` predicts for each method. It runs every partitioner, so it waits to be asked.
import { Loaded, useCommand } from "../../shell/data";
import { formatCount, formatSeconds, formatShare } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import { seriesColours } from "../../shell/theme";
import { Table } from "../../widgets/table";
import { barColumn, Card, numberColumn } from "../common/parts";
import { ImbalanceChart } from "./charts";
import { costFormat } from "./colours";
import { divisionLabel } from "./division";

interface Trial {
  method: string;
  policy: string;
  parts: number;
}

interface Tables {
  methods: (Trial & { predicted_s: number | null; load: number })[];
  steps: (Trial & { imbalance: number; migrated: number })[];
}

interface BalancersProps {
  wanted: boolean;
  metric: string;
  parts?: string;
  steps: number;
  step: number;
  onStep: (step: number) => void;
}

const labelOf = (trial: Trial) => divisionLabel({ ...trial, parts: String(trial.parts) });

function Results({
  tables,
  metric,
  ...chart
}: { tables: Tables } & Pick<BalancersProps, "metric" | "steps" | "step" | "onStep">) {
  const rows = tables.methods.map((trial) => {
    const own = tables.steps.filter(
      (row) => row.method === trial.method && row.policy === trial.policy && row.parts === trial.parts,
    );
    return {
      ...trial,
      values: own.map((row) => row.imbalance),
      moved: own.reduce((sum, row) => sum + row.migrated, 0),
    };
  });
  const hasTimes = rows.every((row) => row.predicted_s !== null);
  type Row = (typeof rows)[number];
  const mean = (row: Row) => row.values.reduce((sum, value) => sum + value, 0) / row.values.length;
  const curves = rows
    .slice(0, seriesColours.length)
    .map((row, index) => ({ label: labelOf(row), colour: seriesColours[index], values: row.values }));
  return (
    <div class="side-by-side">
      <div>
        <Table<Row>
          rows={rows}
          columns={[
            { title: "Method", value: (row) => row.method },
            { title: "Policy", value: (row) => row.policy },
            { title: "Parts", value: (row) => row.parts },
            hasTimes
              ? barColumn("Predicted", rows, (row) => row.predicted_s ?? 0, formatSeconds)
              : barColumn("Load", rows, (row) => row.load, costFormat(metric)),
            numberColumn("Mean imbalance", mean, formatShare),
            numberColumn("Moved", (row) => row.moved, formatCount),
          ]}
          onPick={(row) => setParams({ method2: row.method, policy2: row.policy, parts2: String(row.parts) })}
        />
      </div>
      <div>
        <ImbalanceChart {...chart} curves={curves} heightPx={220} />
      </div>
    </div>
  );
}

export function Balancers({ wanted, metric, parts, ...chart }: BalancersProps) {
  const data = useCommand<Tables>("balance", wanted ? { metric, parts } : null);
  return (
    <Card
      title="Balancers"
      note={
        wanted
          ? "Click a row to see it in the second picture."
          : "Replays all steps through each partitioner."
      }
      aside={
        <button aria-pressed={wanted} onClick={() => setParams({ balance: wanted ? "" : "1" })}>
          Try all balancers
        </button>
      }
    >
      {wanted && (
        <Loaded data={data}>
          {(report) => (
            <>
              {report.summary.map((line) => (
                <p>{line}</p>
              ))}
              <Results tables={report.tables} metric={metric} {...chart} />
            </>
          )}
        </Loaded>
      )}
    </Card>
  );
}
