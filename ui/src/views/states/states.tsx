// The States view: a run as sequences of states, simplified by a recipe that is made with the mouse.
import { useMemo, useRef, useState } from "preact/hooks";
import type { Query } from "../../shell/api";
import { commandLine } from "../../shell/command_line";
import { Notice, useCommand } from "../../shell/data";
import { downloadText } from "../../shell/download";
import { formatCount } from "../../shell/format";
import { useKeys } from "../../shell/keys";
import { setParams } from "../../shell/navigation";
import { selectionQuery } from "../../shell/selection";
import type { ViewProps } from "../../shell/view";
import { Card } from "../common/parts";
import { ResultOf } from "../common/result";
import { Holding, Occupancy, Spectrum } from "./charts";
import { Model } from "./model";
import { Picking } from "./picking";
import { recipeText, useRecipe, type Recipe } from "./recipe";
import { AgainstEvents, AgainstTime } from "./strips";
import {
  assignColours,
  points,
  pooledStates,
  type About,
  type Picked,
  type Scene,
  type Tables,
} from "./tables";
import { Transitions } from "./transitions";
import "./states.css";

const recipeFile = "states.recipe";
const nothing: Picked = { states: [], entities: [] };

/** Other states make the recipe's names meaningless, so its lines are undone. */
function SourceMenu({ about, by = "", recipe }: { about?: About; by?: string; recipe: Recipe }) {
  const current = by || (about?.by ?? "");
  const choices = new Set([...(about?.choices.split(",") ?? []), current].filter(Boolean));
  const choose = (by: string) =>
    setParams({ by, recipe: "", undone: [...recipe.lines, ...recipe.undone].join("\n") });
  return (
    <label>
      <span class="muted">States by</span>{" "}
      <select aria-label="States by" value={current} onChange={(event) => choose(event.currentTarget.value)}>
        {[...choices].map((choice) => (
          <option value={choice}>{choice}</option>
        ))}
        {by && <option value="">(the default)</option>}
      </select>
    </label>
  );
}

function Steps({ recipe, notes, command }: { recipe: Recipe; notes: Tables["recipe"]; command: string }) {
  const save = (
    <button class="controls" onClick={() => downloadText(recipeFile, recipeText(recipe.lines))}>
      Download
    </button>
  );
  return (
    <Card
      title="Recipe"
      aside={
        <>
          <code class="state-command">{command}</code>
          {save}
        </>
      }
    >
      <ol class="state-recipe">
        {recipe.lines.map((line, index) => (
          <li>
            <code>{line}</code> <span class="muted">{notes[index]?.note}</span>
          </li>
        ))}
      </ol>
    </Card>
  );
}

/** What is picked is forgotten when the tables change, since its names may be gone. */
function useScene(tables: Tables | undefined): [Scene | undefined, () => void] {
  const slots = useRef(new Map<string, number>());
  const [pick, setPick] = useState({ tables, picked: nothing });
  const picked = pick.tables === tables ? pick.picked : nothing;
  const fixed = useMemo(() => {
    if (!tables) return undefined;
    const states = pooledStates(tables);
    const entities = [...new Set(tables.timeline.map((row) => row.entity))];
    const colour = assignColours(
      slots.current,
      states.map((row) => row.state),
    );
    return { tables, about: tables.about[0], states, entities, colour };
  }, [tables]);
  const toggle: Scene["toggle"] = (kind, name) => {
    const others = picked[kind].filter((other) => other !== name);
    setPick({
      tables,
      picked: { ...picked, [kind]: picked[kind].includes(name) ? others : [...others, name] },
    });
  };
  return [fixed && { ...fixed, picked, toggle }, () => setPick({ tables, picked: nothing })];
}

export function States({ trace, selection }: ViewProps) {
  const { params } = selection;
  const source: Query = { ...selectionQuery(selection), by: params.by };
  const recipe = useRecipe(params, source);
  const query = { ...source, transform: recipe.lines };
  const data = useCommand<Tables>("states", { ...query, points, without: "visits" });
  const [scene, clear] = useScene(data.value?.tables);
  // A failed request must leave the menus their choices.
  const about = useRef<About>();
  about.current = scene?.about ?? about.current;
  useKeys({ z: recipe.undo, y: recipe.redo });
  const command = commandLine("states", [trace.name], { ...source, recipe: recipeFile });
  return (
    <div class="cards states">
      <div class="toolbar">
        <SourceMenu about={about.current} by={params.by} recipe={recipe} />
        {scene && scene.about.entities > 1 && (
          <span class="choice controls">
            <button onClick={() => recipe.add("combine whole")}>As one vector</button>
            <button onClick={() => recipe.add("combine counts")}>As counts</button>
          </span>
        )}
        <span class="muted spacer">
          {scene &&
            `Entities ${formatCount(scene.about.entities)} · states ${formatCount(scene.states.length)} · visits ${formatCount(scene.about.visits)}`}
        </span>
        <button class="controls" disabled={recipe.lines.length === 0} onClick={recipe.undo}>
          Undo
        </button>
        <button
          class="controls"
          disabled={recipe.undone.length === 0}
          title={recipe.undone[0]}
          onClick={recipe.redo}
        >
          Redo
        </button>
      </div>
      <div class="state-bar">
        {scene && <Picking scene={scene} add={recipe.add} clear={clear} />}
        {recipe.refusal && (
          <p class="warning" role="alert">
            {recipe.refusal}
          </p>
        )}
      </div>
      {recipe.lines.length > 0 && (
        <Steps recipe={recipe} notes={data.loading ? [] : (scene?.tables.recipe ?? [])} command={command} />
      )}
      <ResultOf trace={trace} selection={selection} data={data}>
        {() =>
          !scene?.states.length ? (
            <Notice>There are no states in this selection.</Notice>
          ) : (
            <>
              <AgainstTime scene={scene} add={recipe.add} />
              <AgainstEvents scene={scene} add={recipe.add} count={params.events} />
              <div class="side-by-side">
                <Spectrum scene={scene} />
                <Occupancy scene={scene} />
              </div>
              <Transitions scene={scene} />
              <Holding scene={scene} />
              <Model {...{ trace, selection, scene, query }} />
            </>
          )
        }
      </ResultOf>
    </div>
  );
}
