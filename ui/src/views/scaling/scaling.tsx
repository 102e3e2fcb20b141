// Laws fitted to all the traces that the viewer was given. Its parameters are the options of `scaling`, and `law`.
import { commandLine } from "../../shell/command_line";
import { Notice, useCommand, useData, useResult, type Result } from "../../shell/data";
import { formatNumber } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import type { ViewProps } from "../../shell/view";
import { Estimates, type Estimate } from "../common/estimates";
import { OptionBoxes, optionQuery, type OptionBox } from "../common/options";
import { Card } from "../common/parts";
import { ResultOf } from "../common/result";
import { formatIn, OtherTables, TableCard } from "../common/result_table";

type Figures = Partial<Record<"measured" | "fitted" | "predicted" | "value" | "low" | "high", number | null>>;
type Point = Figures & { quantity: string; at: string };

interface Tables {
  models: { quantity: string; formula: string; unit: string | null }[];
  points: Point[];
  predictions: Point[];
  held_out: Point[];
}

/** "ranks=4,n=100" gives [["ranks", "4"], ["n", "100"]]. */
const settingOf = (at: string) => at.split(",").map((part) => part.split("="));

function Law({ tables, quantity }: { tables: Tables; quantity?: string }) {
  const model = tables.models.find((row) => row.quantity === quantity) ?? tables.models[0];
  const rows = [...tables.points, ...tables.held_out, ...tables.predictions].filter(
    (row) => row.quantity === model.quantity,
  );
  const [[name], ...others] = settingOf(
    tables.points.findLast((row) => row.quantity === model.quantity)?.at ?? "",
  );
  const byPlace = new Map<string, Estimate>();
  for (const { at, measured, fitted, predicted, value, low, high } of rows) {
    const [[, x], ...rest] = settingOf(at);
    if (`${rest}` === `${others}` && !byPlace.has(at))
      byPlace.set(at, { x: Number(x), at, measured, predicted: fitted ?? predicted ?? value, low, high });
  }
  if (byPlace.size === 0) return null;
  const fixed = others.length > 0 ? `, at ${others.map((part) => part.join("=")).join(", ")}` : "";
  return (
    <Card title={model.quantity} note={model.formula + fixed}>
      <Estimates
        label="Law"
        points={[...byPlace.values()]}
        x={{ title: name, label: formatIn("plain") }}
        y={{ label: model.unit ? formatIn(model.unit) : formatNumber }}
      />
    </Card>
  );
}

function Laws({ trace, selection, result }: ViewProps & { result: Result }) {
  const whole = useCommand<Tables>("scaling", { ...result.query, "page.rows": 0 }).value?.tables;
  const law = selection.params.law || whole?.models[0].quantity;
  return (
    <>
      {whole && <Law tables={whole} quantity={law} />}
      <TableCard
        trace={trace}
        result={result}
        table="models"
        note="Click one to draw it"
        isCurrent={(row) => row.quantity === law}
        onPick={(row) => {
          setParams({ law: `${row.quantity}` });
          document.querySelector('[aria-label="Law"]')?.scrollIntoView({ block: "center" });
        }}
      />
      <OtherTables trace={trace} result={result} except={["models"]} />
    </>
  );
}

function Study(props: ViewProps) {
  const { trace, selection } = props;
  const { params, phase } = selection;
  const command = useData("commands", {}).value?.commands.find(({ name }) => name === "scaling");
  const box = (name: string, label: string, examples: string[] = []): OptionBox => ({
    name,
    label,
    size: 12,
    examples,
  });
  const plain = [box("parameter", "Parameter"), box("values", "Values"), box("quantity", "Quantity")];
  const query = { phase, ...optionQuery([box("at", ""), box("hold-out", ""), ...plain], params) };
  const data = useResult("scaling", { ...query, trace: trace.traces.map((_, index) => `${index}`) });
  const settings = [...new Set(data.value?.tables.points.map((row) => `${row.at}`))];
  const [[name, most] = []] = settings.length > 0 ? settingOf(settings.at(-1)!) : [];
  const larger = name ? [2, 4, 16].map((factor) => `${name}=${factor * Number(most)}`) : [];
  return (
    <div class="cards">
      <Card title="Study" note={`${trace.traces.length} runs`}>
        <OptionBoxes
          boxes={[box("at", "Predict at", larger), box("hold-out", "Hold out", settings), ...plain]}
          params={params}
          command={command}
        />
        <code class="command-line">{commandLine("scaling", trace.traces, query)}</code>
      </Card>
      <ResultOf {...props} data={data}>
        {(result) => <Laws {...props} result={result} />}
      </ResultOf>
    </div>
  );
}

export function Scaling(props: ViewProps) {
  if (props.trace.traces.length > 1) return <Study {...props} />;
  return (
    <Notice>
      To fit scaling laws, start the viewer with the traces of runs at several sizes:
      <br />
      <code>rankscope view n2.trace n4.trace n8.trace n16.trace</code>
    </Notice>
  );
}
