// A command's findings, each leading to its worst instance and its line.
import type { Finding, TraceInfo } from "../../shell/api";
import { formatSeconds, formatShare } from "../../shell/format";
import { select } from "../../shell/navigation";
import { formatRanks } from "../../shell/selection";
import { SiteLink } from "./links";
import { Meter } from "./parts";

/** `part_of` is the index of a finding whose cost includes this one's. */
type Ranked = Finding & { part_of?: number | null };

function Item({ trace, finding, parts }: { trace: TraceInfo; finding: Finding; parts: Finding[] }) {
  const { start_s, end_s, seconds, share } = finding;
  // A delay makes sense only beside the ranks that wait for it.
  const ranks = formatRanks([finding, ...parts].flatMap((each) => each.ranks));
  const show =
    start_s === null || end_s === null || end_s <= start_s
      ? undefined
      : () => select({ view: "timeline", from_s: start_s, to_s: end_s, ranks, filter: {}, call: undefined });
  return (
    <div class={`finding ${show ? "pickable" : ""} ${seconds === null ? "costless" : ""}`} onClick={show}>
      {seconds !== null && (
        <div class="cost">
          <strong>{formatShare(share)}</strong> <span class="muted">{formatSeconds(seconds)}</span>
          <Meter share={share ?? 0} colour="var(--waiting)" />
        </div>
      )}
      <div>
        <h3>{finding.title}</h3>
        <p>{finding.message}</p>
        <div class="actions">
          {show && <button class="link">Show in the timeline</button>}
          {finding.site !== null && <SiteLink trace={trace} site={finding.site} caller={finding.caller} />}
          {finding.next && (
            <code class="muted" onClick={(event) => event.stopPropagation()}>
              {finding.next}
            </code>
          )}
        </div>
      </div>
    </div>
  );
}

export function Findings({ trace, findings }: { trace: TraceInfo; findings: Ranked[] }) {
  return (
    <ol class="findings">
      {findings.map((finding, index) => {
        if (typeof finding.part_of === "number") return null;
        const parts = findings.filter((other) => other.part_of === index);
        return (
          <li>
            <Item trace={trace} finding={finding} parts={parts} />
            {parts.length > 0 && (
              <details>
                <summary>Shows up as: {parts.map((part) => part.title.toLowerCase()).join(", ")}</summary>
                {parts.map((part) => (
                  <Item trace={trace} finding={part} parts={[]} />
                ))}
              </details>
            )}
          </li>
        );
      })}
    </ol>
  );
}
