// Who divides the mesh in each of the two pictures. The second one's parameters end in "2".
import { setParams } from "../../shell/navigation";

export type Side = "" | "2";
type Params = Record<string, string>;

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

export function Menu(props: { label: string; name: string; options: string[]; value: string }) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => setParams({ [props.name]: event.currentTarget.value })}
    >
      {props.options.map((option) => (
        <option value={option}>{option}</option>
      ))}
    </select>
  );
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
    <label>
      {label}{" "}
      <input
        key={division[name]}
        size={size}
        defaultValue={division[name]}
        onChange={(event) => setParams({ [name + side]: event.currentTarget.value.trim() })}
      />
    </label>
  );
  return (
    <div class="toolbar">
      <Menu label="Method" name={`method${side}`} options={methods} value={division.method} />
      {division.policy && field("Policy", "policy", 12)}
      {division.parts && field("Parts", "parts", 4)}
    </div>
  );
}
