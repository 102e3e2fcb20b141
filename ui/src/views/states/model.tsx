// The semi-Markov model of what the view shows, and whether it deserves trust.
import type { Query } from "../../shell/api";
import { useCommand } from "../../shell/data";
import { formatName, formatNumber, formatSeconds, formatShare } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import type { ViewProps } from "../../shell/view";
import { Table, type Column } from "../../widgets/table";
import { barColumn, Card, numberColumn } from "../common/parts";
import { ResultOf } from "../common/result";
import { OtherTables } from "../common/result_table";
import { Swatch } from "./picking";
import type { Scene } from "./tables";

type Maybe = number | null;

interface Fitted {
  state: string;
  share: number;
  low: Maybe;
  high: Maybe;
  mean_holding_s: Maybe;
  distribution: string | null;
}

interface Check {
  check: string;
  passed: boolean | null;
  p_value: Maybe;
  effect: Maybe;
  verdict: string;
}

const outcome = ({ passed }: Check) => (passed === null ? "cannot tell" : passed ? "passed" : "failed");
const formatP = (p: Maybe) => (p !== null && p < 0.001 ? "< 0.001" : formatNumber(p));

const checkColumns: Column<Check>[] = [
  { title: "Check", value: (row) => formatName(row.check) },
  {
    title: "Result",
    value: outcome,
    show: (row) => <strong class={row.passed === false ? "state-failed" : ""}>{outcome(row)}</strong>,
  },
  numberColumn("p", (row) => row.p_value, formatP),
  numberColumn(
    "Effect",
    (row) => row.effect,
    (effect) => effect?.toFixed(3) ?? "–",
  ),
  { title: "Verdict", value: (row) => row.verdict, wraps: true },
];

function stateColumns(scene: Scene, rows: Fitted[]): Column<Fitted>[] {
  return [
    { title: "State", value: (row) => row.state, show: (row) => <Swatch scene={scene} state={row.state} /> },
    barColumn("Long-run share", rows, (row) => row.share, formatShare),
    numberColumn("Low", (row) => row.low, formatShare),
    numberColumn("High", (row) => row.high, formatShare),
    numberColumn("Mean holding time", (row) => row.mean_holding_s, formatSeconds),
    { title: "Distribution", value: (row) => row.distribution },
  ];
}

export function Model({ scene, query, ...props }: ViewProps & { scene: Scene; query: Query }) {
  const wanted = Boolean(props.selection.params.model);
  const data = useCommand<{ states: Fitted[]; checks: Check[] }>("model", wanted ? query : null);
  const button = (
    <button class="controls" aria-pressed={wanted} onClick={() => setParams({ model: wanted ? "" : "1" })}>
      Fit a model
    </button>
  );
  return (
    <Card title="Model" note="A semi-Markov chain over these states" aside={button}>
      {wanted && (
        <ResultOf {...props} data={data}>
          {(result) => (
            <>
              <Table columns={checkColumns} rows={result.tables.checks} />
              <Table columns={stateColumns(scene, result.tables.states)} rows={result.tables.states} />
              <OtherTables trace={props.trace} result={result} except={["checks", "states", "transitions"]} />
            </>
          )}
        </ResultOf>
      )}
    </Card>
  );
}
