// Any command, as it would print itself. Its parameters are `command`, `options` and `table`.
import { commandLine, optionsOf, shellWords } from "../../shell/command_line";
import { useData, useResult } from "../../shell/data";
import { setParams } from "../../shell/navigation";
import { selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Field } from "../../widgets/field";
import { notAnalyses } from "../common/next_step";
import { Card } from "../common/parts";
import { ResultOf } from "../common/result";
import { OtherTables, TableCard } from "../common/result_table";

export function Analyses(props: ViewProps) {
  const { trace, selection } = props;
  const { table = "", options = "" } = selection.params;
  const name = selection.params.command || "waits";
  const commands =
    useData("commands", {}).value?.commands.filter((each) => !notAnalyses.includes(each.name)) ?? [];
  const command = commands.find((each) => each.name === name);
  const query = { ...selectionQuery(selection), ...Object.fromEntries(optionsOf(shellWords(options))) };
  const all = useResult(name, query);
  const one = useResult(name, table ? { ...query, table } : null);
  const tables = new Set([...Object.keys((!all.loading && all.value?.layouts) || {}), table].filter(Boolean));
  return (
    <div class="cards">
      <div class="toolbar">
        <select
          aria-label="Command"
          value={name}
          onChange={(event) => setParams({ command: event.currentTarget.value, options: "", table: "" })}
        >
          {commands.map((each) => (
            <option value={each.name}>{each.name}</option>
          ))}
        </select>
        <select
          aria-label="Table"
          value={table}
          onChange={(event) => setParams({ table: event.currentTarget.value })}
        >
          <option value="">The usual tables</option>
          {[...tables].map((each) => (
            <option value={each}>{each}</option>
          ))}
        </select>
        <Field
          label="Options"
          size={24}
          value={options}
          title={command?.options.map(({ name, value, help }) => `--${name} ${value}: ${help}`).join("\n")}
          onCommit={(text) => setParams({ options: text })}
        />
        <span class="muted">{command?.help}</span>
      </div>
      <ResultOf {...props} data={table ? one : all}>
        {(result) => (
          <>
            {table ? (
              <TableCard
                trace={trace}
                result={result}
                table={Object.keys(result.layouts)[0]}
                empty="It has no rows."
              />
            ) : (
              <OtherTables trace={trace} result={result} />
            )}
            {!table &&
              result.listings.map(({ title, text }) => (
                <Card title={title}>
                  <pre class="code listing-text">{text}</pre>
                </Card>
              ))}
          </>
        )}
      </ResultOf>
      <code class="command-line">
        {commandLine(name, [trace.name], { ...selectionQuery(selection), table })} {options}
      </code>
    </div>
  );
}
