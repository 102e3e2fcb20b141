// A command's findings, each leading to its worst instance, its line and its next step.
import type { ComponentChildren } from "preact";
import type { Finding } from "../../shell/api";
import { formatSeconds, formatShare } from "../../shell/format";
import { hasPlace, showFinding } from "../../shell/go_to";
import type { ViewProps } from "../../shell/view";
import { SiteLink } from "./links";
import { NextStep } from "./next_step";
import { Meter } from "./parts";

function Item({
  trace,
  selection,
  finding,
  children,
}: ViewProps & { finding: Finding; children?: ComponentChildren }) {
  const { title, seconds, share } = finding;
  const link = (text: string) => (
    <button class="link" onClick={() => showFinding(trace, selection, finding)}>
      {text}
    </button>
  );
  return (
    <div class={`finding ${seconds === null ? "costless" : ""}`}>
      {seconds !== null && (
        <div class="cost">
          <strong>{formatShare(share)}</strong> <span class="muted">{formatSeconds(seconds)}</span>
          <Meter share={share ?? 0} colour="var(--waiting)" />
        </div>
      )}
      <div>
        <h3>{hasPlace(finding) ? link(title) : title}</h3>
        <p>{finding.message}</p>
        <div class="actions">
          {hasPlace(finding) && link("Show in the timeline")}
          {finding.site !== null && <SiteLink trace={trace} site={finding.site} caller={finding.caller} />}
          {children}
          {finding.next && <NextStep line={finding.next} />}
        </div>
      </div>
    </div>
  );
}

export interface FindingExtras {
  /** More for the finding with this index, after its links. */
  actions?: (index: number) => ComponentChildren;
}

export function Findings({
  findings,
  actions,
  ...props
}: ViewProps & FindingExtras & { findings: Finding[] }) {
  return (
    <ol class="findings">
      {findings.map((finding, index) => {
        if (finding.part_of !== null) return null;
        const parts = findings.filter((other) => other.part_of === index);
        return (
          <li>
            <Item {...props} finding={finding}>
              {actions?.(index)}
            </Item>
            {parts.length > 0 && (
              <details>
                <summary>Shows up as: {parts.map((part) => part.title.toLowerCase()).join(", ")}</summary>
                {parts.map((part) => (
                  <Item {...props} finding={part} />
                ))}
              </details>
            )}
          </li>
        );
      })}
    </ol>
  );
}
