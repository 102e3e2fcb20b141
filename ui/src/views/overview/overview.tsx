// The first view: how well the run went, what it did when, and what cost the most.
import { Loaded, Notice, useCommand } from "../../shell/data";
import { formatCount, formatSeconds, formatShare } from "../../shell/format";
import { selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { efficiencies, type Efficiency } from "../common/efficiency";
import { Findings } from "../common/findings";
import { Card, Figure, Meter, Warnings } from "../common/parts";
import { Activity } from "./activity";

/** POP's guideline: an efficiency below this is worth a look. */
const acceptable = 0.8;

function Figures({ run }: { run: Efficiency }) {
  return (
    <div class="side-by-side">
      <Figure label="Time" value={formatSeconds(run.time_s)}>
        <span class="muted">
          On {formatCount(run.ranks)} {run.ranks === 1 ? "rank" : "ranks"}, without MPI's start and end
        </span>
      </Figure>
      {efficiencies.map(({ id, title, meaning }) => (
        <Figure label={title} value={formatShare(run[id])}>
          <Meter share={run[id] ?? 0} colour={(run[id] ?? 0) < acceptable ? "var(--waiting)" : undefined} />
          <span class="muted">{meaning}</span>
        </Figure>
      ))}
    </div>
  );
}

export function Overview({ trace, selection }: ViewProps) {
  const report = useCommand<{ efficiency?: Efficiency[] }>("report", {
    ...selectionQuery(selection),
    table: "efficiency",
    trace: 0,
  });
  const run = report.value?.tables.efficiency?.[0];
  return (
    <div class="cards">
      {run && <Figures run={run} />}
      <Warnings warnings={report.value?.warnings ?? []} known={trace.warnings} />
      <Activity trace={trace} selection={selection} />
      <Card title="Findings" note="Costs are shares of all rank time">
        <Loaded data={report}>
          {({ findings }) =>
            findings.length > 0 ? (
              <Findings trace={trace} findings={findings} />
            ) : (
              <Notice>Nothing costs enough to report.</Notice>
            )
          }
        </Loaded>
      </Card>
    </div>
  );
}
