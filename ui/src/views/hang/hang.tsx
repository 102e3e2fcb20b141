// Why a job did not finish: the verdict, who waits for whom, and where each rank is.
import { useMemo } from "preact/hooks";
import type { Report } from "../../shell/api";
import { useCommand } from "../../shell/data";
import { formatCount, formatSeconds } from "../../shell/format";
import type { ViewProps } from "../../shell/view";
import { Legend } from "../../widgets/legend";
import { Table } from "../../widgets/table";
import { describeRanks, siteColumn } from "../common/links";
import { Card, nameColumn, numberColumn } from "../common/parts";
import { ResultOf } from "../common/result";
import { Drawing } from "./drawing";
import { mostNodes, splitByRank, waitGraph, type Blocked, type Place } from "./wait_graph";

const legendItems = [
  { label: "In a deadlock's cycle", colour: "var(--waiting)" },
  { label: "In MPI", colour: "var(--muted)" },
  { label: "Elsewhere", colour: "var(--point_to_point)" },
];

function Graph({ report }: { report: Report<{ places: Place[] }> }) {
  const { places } = report.tables;
  // The table `blocked` may grow with the square of the ranks, so it is read only for a few.
  const ranks = places.flatMap((place) => place.ranks);
  const isFew = ranks.length <= mostNodes;
  const threads = useCommand<{ blocked: Blocked[] }>(
    "hang",
    isFew ? { ranks: ranks.join(), table: "blocked" } : null,
  );
  const blocked = threads.loading ? undefined : threads.value?.tables.blocked;
  const graph = useMemo(() => {
    const cycles = report.findings.filter(({ kind }) => kind === "deadlock").map((finding) => finding.ranks);
    return waitGraph(blocked ? splitByRank(places, blocked) : places, cycles);
  }, [report, blocked]);
  const note = `An arrow leads to the ranks that are waited for${isFew ? "" : "; ranks in one place share a box"}`;
  return (
    <Card title="Wait-for graph" note={note} aside={<Legend items={legendItems} />}>
      <Drawing graph={graph} />
    </Card>
  );
}

export function Hang(props: ViewProps) {
  const { trace, selection } = props;
  const data = useCommand<{ places: Place[] }>("hang", { ranks: selection.ranks, table: "places" });
  return (
    <ResultOf {...props} data={data}>
      {(report) => (
        <div class="cards">
          <Graph report={report} />
          <Card title="Where the ranks are" note="The smallest group comes first">
            <Table<Place>
              rows={report.tables.places}
              columns={[
                { title: "Ranks", value: (row) => describeRanks(row.ranks) },
                numberColumn("Count", (row) => row.ranks.length, formatCount),
                { title: "State", value: (row) => row.state },
                nameColumn("Last call", (row) => row.function),
                siteColumn(trace),
                numberColumn("For", (row) => row.longest_s, formatSeconds),
                {
                  title: "Waiting for",
                  value: (row) => (row.waits_for.length ? describeRanks(row.waits_for) : null),
                },
              ]}
            />
          </Card>
        </div>
      )}
    </ResultOf>
  );
}
