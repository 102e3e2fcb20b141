// What `balance` predicts for each method. It runs every partitioner, so it waits to be asked.
import { useCommand } from "../../shell/data";
import { formatCount, formatSeconds, formatShare } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import { seriesColours } from "../../shell/theme";
import type { ViewProps } from "../../shell/view";
import { Table } from "../../widgets/table";
import { barColumn, Card, numberColumn } from "../common/parts";
import { ResultOf } from "../common/result";
import { OtherTables } from "../common/result_table";
import { ImbalanceChart, type StepProps } from "./charts";
import { costFormat } from "./colours";
import { divisionLabel, type Division } from "./division";

interface Trial {
  method: string;
  policy: string;
  parts: number;
}

interface Tables {
  methods: (Trial & { predicted_s: number | null; load: number })[];
  steps: (Trial & { imbalance: number; migrated: number })[];
}

interface BalancersProps extends ViewProps {
  metric: string;
  parts?: string;
  stepping: StepProps;
  /** That of the second picture. */
  shown?: Division;
  /** Brings the pictures into sight. */
  onShow: () => void;
}

const labelOf = (trial: Trial) => divisionLabel({ ...trial, parts: String(trial.parts) });

/** The recorded division has no policy that another method could take over. */
function showTrial({ method, policy, parts }: Trial): void {
  setParams({ method2: method, policy2: method === "recorded" ? "" : policy, parts2: String(parts) });
}

function Results({ tables, metric, stepping, shown, onShow }: BalancersProps & { tables: Tables }) {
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
          isCurrent={(row) => shown !== undefined && labelOf(row) === divisionLabel(shown)}
          onPick={(row) => {
            showTrial(row);
            onShow();
          }}
        />
      </div>
      <div>
        <ImbalanceChart {...stepping} curves={curves} heightPx={220} />
      </div>
    </div>
  );
}

export function Balancers(props: BalancersProps) {
  const { trace, selection, metric, parts } = props;
  const wanted = Boolean(selection.params.balance);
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
        <ResultOf trace={trace} selection={selection} data={data}>
          {(result) => (
            <>
              <Results {...props} tables={result.tables} />
              <OtherTables trace={trace} result={result} except={["methods", "steps"]} />
            </>
          )}
        </ResultOf>
      )}
    </Card>
  );
}
