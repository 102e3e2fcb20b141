// Who divides the mesh in each of the two pictures. The second one's parameters end in "2".
import { setParams } from "../../shell/navigation";
import type { Params } from "../../shell/selection";
import { Field } from "../../widgets/field";
import { Menu } from "../common/parts";

export type Side = "" | "2";

export interface Division {
  method: string;
  policy?: string;
  parts?: string;
}

export function divisionOf(params: Params, side: Side, ranks: number): Division {
  const method = params[`method${side}`] || "recorded";
  if (method === "recorded") return { method };
  return {
    method,
    policy: params[`policy${side}`] || "every:1",
    parts: params[`parts${side}`] || String(ranks),
  };
}

export function divisionLabel({ method, policy, parts }: Division): string {
  return method === "recorded" ? method : `${method}, ${policy}, ${parts} parts`;
}

export function DivisionFields({
  division,
  side,
  methods,
}: {
  division: Division;
  side: Side;
  methods: string[];
}) {
  const field = (label: string, name: "policy" | "parts", size: number) => (
    <Field
      label={label}
      size={size}
      value={division[name]!}
      onCommit={(text) => setParams({ [name + side]: text })}
    />
  );
  return (
    <div class="toolbar">
      <Menu label="Method" name={`method${side}`} options={methods} value={division.method} />
      {division.policy && field("Policy", "policy", 9)}
      {division.parts && field("Parts", "parts", 3)}
    </div>
  );
}
