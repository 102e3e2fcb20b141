// Names of ranks and places in the code, and the links from them to the source.
import type { TraceInfo, Unseen } from "../../shell/api";
import { formatCount } from "../../shell/format";
import { select } from "../../shell/navigation";
import { formatRanks } from "../../shell/selection";
import type { Column } from "../../widgets/table";
import { withTooltip } from "../../widgets/tooltip";

export interface Placed {
  site: string | null;
  caller?: string | null;
}

export function baseName(path: string): string {
  return path.replace(/\/+$/, "").replace(/.*\//, "");
}

/** A short phrase, however many ranks there are. */
export function describeRanks(ranks: readonly number[], mostRuns = 4): string {
  const runs = formatRanks(ranks).split(",");
  if (runs.length <= mostRuns) return `${ranks.length === 1 ? "Rank" : "Ranks"} ${runs.join(", ")}`;
  return `${formatCount(ranks.length)} ranks: ${runs.slice(0, mostRuns - 1).join(", ")}, …`;
}

export function describeUnseen({ kind, ranks, detail }: Unseen): string {
  const where = ranks.length > 0 ? `, ${describeRanks(ranks).toLowerCase()}` : "";
  return `Not seen (${kind.replaceAll("_", " ")}${where}): ${detail}`;
}

/** The source view's parameters for a site, if it is a line in one of the trace's files. */
function sourceOf(trace: TraceInfo, site: string): Record<string, string> | undefined {
  const [, path, line] = /^(.*):(\d+)$/s.exec(site) ?? [];
  if (path === undefined) return undefined;
  const file =
    trace.sites.find((known) => known.site === site)?.file ??
    trace.files.findIndex((known) => known === path || known.endsWith(`/${path}`));
  return file < 0 ? undefined : { file: String(file), line, last: "" };
}

export function SiteLink({ trace, site, caller }: Placed & { trace: TraceInfo }) {
  if (site === null) return <span class="muted">–</span>;
  const params = sourceOf(trace, site);
  const tooltip = withTooltip({ title: site, facts: caller ? [["In", caller]] : [] });
  if (!params) return <span {...tooltip}>{baseName(site)}</span>;
  const open = (event: MouseEvent) => {
    event.stopPropagation();
    select({ view: "source", params });
  };
  return (
    <button class="link" onClick={open} {...tooltip}>
      {baseName(site)}
    </button>
  );
}

export function siteColumn(trace: TraceInfo): Column<Placed> {
  return {
    title: "Site",
    field: "site",
    value: (row) => row.site,
    show: (row) => <SiteLink trace={trace} site={row.site} caller={row.caller} />,
  };
}
