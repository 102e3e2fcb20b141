// Where all the threads' time went.
import { formatName, formatSeconds, formatShare } from "../../shell/format";
import { Card, Meter } from "../common/parts";

export interface Use {
  category: string;
  seconds: number | null;
  share: number | null;
}

const titles = new Map(
  Object.entries({
    kernel: "In the kernel",
    io: "File I/O",
    descheduled: "Without a core",
    mpi: "Otherwise in MPI",
  }),
);
const titleOf = ({ category }: Use) => titles.get(category) ?? formatName(category);

export function Budget({ uses }: { uses: Use[] }) {
  const spent = uses.filter((use) => use.seconds);
  const unknown = uses.filter((use) => use.seconds === null).map(titleOf);
  if (spent.length === 0) return null;
  return (
    <Card title="Time budget" note="Summed over ranks and threads">
      {spent.map((use) => (
        <div class="share" role="group" aria-label={titleOf(use)}>
          <span>{titleOf(use)}</span>
          <span class="muted">{formatSeconds(use.seconds)}</span>
          <strong>{formatShare(use.share)}</strong>
          <Meter
            share={use.share ?? 0}
            colour={use.category === "computation" ? undefined : "var(--waiting)"}
          />
        </div>
      ))}
      {unknown.length > 0 && <span class="muted">The trace does not tell: {unknown.join(", ")}.</span>}
    </Card>
  );
}
