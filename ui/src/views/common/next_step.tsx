// A finding's next step, as a link to the view that shows what that command prints.
import { optionsOf, optionWords, shellWord, shellWords } from "../../shell/command_line";
import { select } from "../../shell/navigation";
import type { Selection } from "../../shell/selection";

const ownViews = new Map(
  Object.entries({
    report: "overview",
    profile: "profile",
    messages: "messages",
    patterns: "patterns",
    hang: "hang",
    mesh: "mesh",
    states: "states",
    replay: "replay",
  }),
);

/** These take other files, or write some. */
export const notAnalyses = ["record", "view", "export", "diff", "scaling", "calibrate", "doctor"];

function selectionFor(line: string): Partial<Selection> | undefined {
  const [program, command, ...words] = shellWords(line);
  if (program !== "rankscope" || notAnalyses.includes(command)) return undefined;
  const { ranks, from, to, phase, ...own } = Object.fromEntries(optionsOf(words));
  const time = (text?: string[]) => text && parseFloat(text[0]);
  const selection = {
    ranks: ranks?.[0] ?? "",
    from_s: time(from),
    to_s: time(to),
    phase: phase?.[0] ?? "",
    filter: {},
  };
  const view = Object.keys(own).length === 0 && ownViews.get(command);
  if (view) return { ...selection, view };
  const { table, ...options } = own;
  const params = { command, table: table?.[0] ?? "", options: optionWords(options).map(shellWord).join(" ") };
  return { ...selection, view: "analyses", params };
}

export function NextStep({ line }: { line: string }) {
  const target = selectionFor(line);
  const [, command] = shellWords(line);
  return (
    <span class="next">
      {target && (
        <button class="link" onClick={() => select(target)}>
          Next: {command}
        </button>
      )}{" "}
      <code class="muted">{line}</code>
    </span>
  );
}
