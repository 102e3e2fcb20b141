// What every command says around its tables: summary, warnings, what was not seen, and findings.
import type { ComponentChildren } from "preact";
import type { Unseen } from "../../shell/api";
import { Loaded, type Data, type Result } from "../../shell/data";
import type { ViewProps } from "../../shell/view";
import { Findings, type FindingExtras } from "./findings";
import { describeUnseen } from "./links";
import { Card } from "./parts";

interface ResultProps<Tables> extends ViewProps, FindingExtras {
  data: Data<Result<Tables>>;
  /** For a view that draws the rest of the summary itself: the part that stays text. */
  summary?: (sentences: string[]) => string[];
  children?: (result: Result<Tables>) => ComponentChildren;
}

/** Every view shows a command through this, so none can drop what qualifies its figures. */
export function ResultOf<Tables>({ data, summary, children, ...props }: ResultProps<Tables>) {
  const show = (result: Result<Tables>) => {
    // The trace's own stand above every view.
    const warnings = result.warnings.filter((warning) => !props.trace.warnings.includes(warning));
    const { unseen = [] } = result.tables as { unseen?: Unseen[] };
    const sentences = summary?.(result.summary) ?? result.summary;
    return (
      <div class="cards result" aria-busy={data.loading}>
        {sentences.length > 0 && (
          <div class="summary">
            {sentences.map((sentence, index) => (
              <p class={index === 0 ? "lead" : ""}>{sentence}</p>
            ))}
          </div>
        )}
        {warnings.map((warning) => (
          <p class="warning">Warning: {warning}</p>
        ))}
        {unseen.map((row) => (
          <p class="warning">{describeUnseen(row)}</p>
        ))}
        {result.findings.length > 0 && (
          <Card
            title="Findings"
            note={result.findings.some(({ share }) => share) ? "Costs are shares of all rank time" : ""}
          >
            <Findings {...props} findings={result.findings} />
          </Card>
        )}
        {children?.(result)}
      </div>
    );
  };
  return <Loaded data={data}>{show}</Loaded>;
}
