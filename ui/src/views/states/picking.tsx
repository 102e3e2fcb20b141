// The legend, whose states and entities can be picked, and the buttons that turn a pick into a transform.
import { useState } from "preact/hooks";
import { formatCount, formatSeconds, formatShare } from "../../shell/format";
import { withTooltip, type Fact } from "../../widgets/tooltip";
import { nameList, quoted } from "./recipe";
import type { Scene, StateRow } from "./tables";

const firstStates = 12;

export function Swatch({ scene, state }: { scene: Scene; state: string }) {
  return (
    <span class="state-name" title={state}>
      <i style={{ background: scene.colour(state) }} />
      {state}
    </span>
  );
}

export function stateTip({ tables }: Scene, { state, share, mean_holding_s, visits }: StateRow) {
  const parts = tables.composites.filter((row) => row.state === state).slice(0, 20);
  return withTooltip({
    title: state,
    facts: [
      ["Share", formatShare(share)],
      ["Mean holding time", formatSeconds(mean_holding_s)],
      ["Visits", formatCount(visits)],
      ...parts.map(({ part, mean_s }, index): Fact => [
        `Step ${index + 1}`,
        `${part}, ${formatSeconds(mean_s)}`,
      ]),
    ],
  });
}

function StateLegend({ scene }: { scene: Scene }) {
  const [limit, setLimit] = useState(firstStates);
  return (
    <div class="toolbar state-legend" role="group" aria-label="States">
      {scene.states.slice(0, limit).map((row) => {
        const place = scene.picked.states.indexOf(row.state) + 1;
        return (
          <button
            aria-pressed={place > 0}
            onClick={() => scene.toggle("states", row.state)}
            {...stateTip(scene, row)}
          >
            <Swatch scene={scene} state={row.state} /> <span class="muted">{formatShare(row.share)}</span>
            {place > 0 && <b>{place}</b>}
          </button>
        );
      })}
      {scene.states.length > limit && (
        <button class="link" onClick={() => setLimit(limit * 4)}>
          {formatCount(scene.states.length - limit)} more
        </button>
      )}
    </div>
  );
}

function Input(props: { label: string; value: string; placeholder?: string; set: (text: string) => void }) {
  const { label, set, ...rest } = props;
  return <input aria-label={label} {...rest} onInput={(event) => set(event.currentTarget.value)} />;
}

export function Picking({
  scene,
  add,
  clear,
}: {
  scene: Scene;
  add: (line: string) => void;
  clear: () => void;
}) {
  const [name, setName] = useState("");
  const [brief, setBrief] = useState("1ms");
  const [rare, setRare] = useState("1%");
  const { states, entities } = scene.picked;
  const named = (joint: string) => `${quoted(name.trim() || states.join(joint))}=${nameList(states)}`;
  const action = (title: string, line: string, enabled = true) => (
    <button
      disabled={!enabled}
      title={enabled ? line : undefined}
      onClick={() => {
        add(line);
        setName("");
      }}
    >
      {title}
    </button>
  );
  const together = `entities=${nameList(entities)} as=${quoted(name.trim() || entities.join("+"))}`;
  return (
    <div class="state-picking">
      <StateLegend scene={scene} />
      <div class="toolbar controls">
        {action("Keep", `keep states=${nameList(states)}`, states.length > 0)}
        {action("Fold away", `filter states=${nameList(states)}`, states.length > 0)}
        {action("Merge", `merge ${named("+")}`, states.length > 1)}
        {action("Aggregate", `aggregate ${named(">")}`, states.length > 1)}
        {entities.length > 0 && action("Keep entities", `keep entities=${nameList(entities)}`)}
        {entities.length > 1 && action("Combine entities", `combine whole ${together}`)}
        <Input label="New name" placeholder="new name" value={name} set={setName} />
        {states.length + entities.length > 0 && <button onClick={clear}>Select none</button>}
        <span class="spacer" />
        {action("Aggregate cycles", "aggregate auto")}
        <span>
          {action("Fold briefer than", `filter brief=${brief.replaceAll(" ", "").replace("µ", "u")}`)}{" "}
          <Input label="Brief" value={brief} set={setBrief} />
        </span>
        <span>
          {action("Fold rarer than", `filter rare=${rare.replaceAll(" ", "")}`)}{" "}
          <Input label="Rare" value={rare} set={setRare} />
        </span>
      </div>
    </div>
  );
}
