// The first view: all that `report` says. Its parameter `gains` asks what each fix would gain.
import type { Row } from "../../shell/api";
import { useResult, type Data, type Result } from "../../shell/data";
import { formatShare } from "../../shell/format";
import { setParams } from "../../shell/navigation";
import { selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { ResultOf } from "../common/result";
import { OtherTables } from "../common/result_table";
import { Activity } from "./activity";
import { Budget, type Use } from "./budget";
import { EfficiencyTree } from "./efficiency_tree";
import "./overview.css";

interface Tables {
  efficiency?: Row[];
  time?: Use[];
  gains?: { finding: number; share: number | null }[];
}

const askForGains = () => setParams({ gains: "1" });

/** The finding's message gives each gain's condition. */
function Gain({ data, index, asked }: { data: Data<Result<Tables>>; index: number; asked: boolean }) {
  const { findings, tables } = data.value!;
  if (findings[index].seconds === null) return null;
  if (!asked)
    return (
      <button class="link controls" onClick={askForGains}>
        What would a fix gain?
      </button>
    );
  if (!tables.gains) return <span class="muted">Replaying…</span>;
  const own = tables.gains.filter((row) => row.finding === index);
  const shares = own.flatMap((row) => (row.share === null ? [] : formatShare(Math.max(0, row.share))));
  if (shares.length > 0) return <strong>Gain: {shares.join(" or ")}</strong>;
  const reason =
    tables.gains.length === 0
      ? "see the warning above"
      : own.length > 0
        ? "no fix of this kind can be replayed"
        : "only the costliest findings get one";
  return <span class="muted">No gain is predicted: {reason}.</span>;
}

export function Overview(props: ViewProps) {
  const { trace, selection } = props;
  const { gains } = selection.params;
  const data = useResult<Tables>("report", { ...selectionQuery(selection), gains });
  return (
    <ResultOf
      {...props}
      data={data}
      actions={(index) => <Gain data={data} index={index} asked={Boolean(gains)} />}
    >
      {(result) => (
        <>
          <div class="side-by-side">
            <Budget uses={result.tables.time ?? []} />
            {result.tables.efficiency?.[0] && (
              <EfficiencyTree
                run={result.tables.efficiency[0]}
                fields={result.layouts.efficiency.fields}
                onReplay={gains ? undefined : askForGains}
              />
            )}
          </div>
          {trace.has_calls && <Activity {...props} />}
          <OtherTables trace={trace} result={result} />
        </>
      )}
    </ResultOf>
  );
}
