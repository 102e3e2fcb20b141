// Boxes for a command's options, each with a menu of examples. The view's parameters hold their texts.
import type { CommandInfo, Query } from "../../shell/api";
import { setParams } from "../../shell/navigation";
import type { Params } from "../../shell/selection";
import { Field } from "../../widgets/field";

export interface OptionBox {
  /** The option's, which is also the parameter's. */
  name: string;
  label: string;
  size: number;
  examples: string[];
}

/** Several values of an option have semicolons between them. */
export function optionQuery(boxes: OptionBox[], params: Params): Query {
  const valuesOf = (text = "") => text.split(";").flatMap((value) => value.trim() || []);
  return Object.fromEntries(boxes.map(({ name }) => [name, valuesOf(params[name])]));
}

export function OptionBoxes({
  boxes,
  params,
  command,
}: {
  boxes: OptionBox[];
  params: Params;
  command?: CommandInfo;
}) {
  return (
    <div class="options">
      {boxes.map(({ name, label, size, examples }) => (
        <span>
          <Field
            label={label}
            size={size}
            value={params[name] ?? ""}
            title={command?.options.find((option) => option.name === name)?.help}
            onCommit={(text) => setParams({ [name]: text })}
          />
          {examples.length > 0 && (
            <select
              class="examples controls"
              aria-label={`Examples of ${label}`}
              value="?"
              onChange={({ currentTarget }) => {
                setParams({ [name]: currentTarget.value });
                currentTarget.value = "?";
              }}
            >
              <option value="?" hidden />
              <option value="">(none)</option>
              {examples.map((example) => (
                <option value={example}>{example}</option>
              ))}
            </select>
          )}
        </span>
      ))}
    </div>
  );
}
