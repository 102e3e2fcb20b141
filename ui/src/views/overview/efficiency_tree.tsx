// The POP efficiencies, each above the factors whose product it is.
import type { Field, Row } from "../../shell/api";
import { formatShare } from "../../shell/format";
import { Card, Meter } from "../common/parts";
import { titleOf } from "../common/result_table";

interface Factor {
  id: string;
  title: string;
  meaning?: string;
  parts?: Factor[];
}

/** POP's guideline: an efficiency below this is worth a look. */
const acceptable = 0.8;

const ofRanks: Factor[] = [
  { id: "load_balance", title: "Load balance", meaning: "mean computation ÷ the longest" },
  {
    id: "communication",
    title: "Communication",
    meaning: "longest computation ÷ time",
    parts: [
      { id: "serialisation", title: "Serialisation", meaning: "waits that a free network would leave" },
      { id: "transfer", title: "Transfer", meaning: "the network's own cost" },
      { id: "mpi_io", title: "MPI-IO" },
    ],
  },
];

const ofThreads: Factor[] = [
  { id: "mpi_parallel", title: "MPI", meaning: "only time in MPI is lost" },
  {
    id: "thread_parallel",
    title: "Threads",
    parts: [
      { id: "thread_serial", title: "Serial code", meaning: "outside parallel regions" },
      { id: "thread_balance", title: "Thread balance", meaning: "within them" },
      { id: "thread_overhead", title: "Thread overhead", meaning: "the runtime and locks" },
    ],
  },
];

const idsOf = (factors: Factor[]): string[] =>
  factors.flatMap(({ id, parts }) => [id, ...idsOf(parts ?? [])]);

function Branch({ run, factor, depth }: { run: Row; factor: Factor; depth: number }) {
  const value = run[factor.id];
  if (typeof value !== "number") return null;
  return (
    <>
      <div class="share" role="group" aria-label={factor.title}>
        <span style={{ paddingLeft: `${16 * depth}px` }} title={factor.meaning}>
          {depth > 0 && <span class="muted">└ </span>}
          {factor.title} <span class="muted">{factor.meaning}</span>
        </span>
        <strong>{formatShare(value)}</strong>
        <Meter share={value} colour={value < acceptable ? "var(--waiting)" : undefined} />
      </div>
      {factor.parts?.map((part) => (
        <Branch run={run} factor={part} depth={depth + 1} />
      ))}
    </>
  );
}

export function EfficiencyTree({
  run,
  fields,
  onReplay,
}: {
  run: Row;
  fields: Field[];
  onReplay?: () => void;
}) {
  const whole = { id: "parallel", title: "Parallel efficiency", meaning: "mean computation ÷ time" };
  const hasThreads = Number(run.threads) > Number(run.ranks);
  const named = idsOf([whole, ...ofRanks, ...ofThreads]);
  const others = fields.filter(({ name, unit }) => unit === "share" && !named.includes(name));
  const roots: Factor[] = [
    { ...whole, parts: hasThreads ? ofThreads : ofRanks },
    ...(hasThreads ? [{ id: "parallel", title: "The same, over all threads", parts: ofRanks }] : []),
    ...others.map((field) => ({ id: field.name, title: titleOf(field) })),
  ];
  if (roots.every(({ id }) => typeof run[id] !== "number")) return null;
  const split = onReplay && run.serialisation === null && typeof run.communication === "number" && (
    <button class="link controls" onClick={onReplay}>
      Split communication by replay
    </button>
  );
  return (
    <Card title="Efficiency" note="Each is the product of those beneath it" aside={split}>
      <div class="efficiencies">
        {roots.map((factor) => (
          <Branch run={run} factor={factor} depth={0} />
        ))}
      </div>
    </Card>
  );
}
