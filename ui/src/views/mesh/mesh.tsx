// The mesh, step by step, as it was divided or as a balancer would divide it.
import { useRef, useState } from "preact/hooks";
import type { Routes } from "../../shell/api";
import { Loaded, useCommand, useData } from "../../shell/data";
import { useKeys } from "../../shell/keys";
import { currentSelection, selectGradually, setParams } from "../../shell/navigation";
import { seriesColours } from "../../shell/theme";
import type { ViewProps } from "../../shell/view";
import { useSize } from "../../widgets/canvas";
import { Card, Choice, chosen, largest, Menu } from "../common/parts";
import { ResultOf } from "../common/result";
import { Balancers } from "./balancers";
import { parseCamera } from "./camera";
import { ImbalanceChart, type Curve } from "./charts";
import { colourings } from "./colours";
import { DivisionFields, divisionLabel, divisionOf } from "./division";
import { useLatest, usePlayback } from "./latest";
import "./mesh.css";
import { Pane } from "./pane";
import { shownStep, stepSelection } from "./steps";

function Slice({ params }: { params: Record<string, string> }) {
  return (
    <>
      <label>
        Slice{" "}
        <input
          type="range"
          min={0.01}
          max={1}
          step={0.01}
          value={params.slice || 1}
          onInput={(event) => selectGradually({ params: { ...params, slice: event.currentTarget.value } })}
        />
      </label>
      <Menu label="Axis of the slice" name="axis" options={["x", "y", "z"]} value={params.axis || "z"} />
    </>
  );
}

function Steps({ trace, selection, mesh }: ViewProps & { mesh: Routes["mesh"] }) {
  const { params } = selection;
  const steps = mesh.steps.start_s.length;
  const step = shownStep(mesh.steps, selection);
  const metric = params.metric || mesh.metric;
  const colour = chosen(colourings, params.colour).id;
  const box = useRef<HTMLDivElement>(null);
  const panes = useRef<HTMLDivElement>(null);
  const { widthPx, heightPx } = useSize(box);
  const [width, height] = [widthPx, heightPx].map((px) => Math.round(px * Math.min(2, devicePixelRatio)));
  const shared = {
    step,
    metric,
    colour,
    width,
    height,
    axis: params.axis,
    slice: params.slice,
    ...parseCamera(params.camera),
  };
  const [first, second] = (["", "2"] as const).map((side) => divisionOf(params, side, trace.ranks.length));
  const left = useLatest("mesh/picture", width ? { ...shared, ...first } : null);
  const right = useLatest("mesh/picture", width && params.method2 ? { ...shared, ...second } : null);
  const recorded = useCommand<{ steps: { step: number; imbalance: number }[] }>("mesh", {
    metric,
    table: "steps",
  });

  const [playing, setPlaying] = useState(false);
  const goTo = (wanted: number) =>
    selectGradually(stepSelection(mesh.steps, Math.min(steps - 1, Math.max(0, wanted)), currentSelection()));
  const togglePlaying = () => {
    if (!playing && step === steps - 1) goTo(0);
    setPlaying(!playing);
  };
  usePlayback(playing && !left.loading && !right.loading, step, () =>
    step + 1 < steps ? goTo(step + 1) : setPlaying(false),
  );
  useKeys({
    arrowleft: () => goTo(step - 1),
    arrowright: () => goTo(step + 1),
    p: togglePlaying,
    0: () => setParams({ camera: "" }),
  });

  const curves: Curve[] = [
    {
      label: "recorded",
      colour: seriesColours[1],
      values: recorded.value?.tables.steps.map((row) => row.imbalance) ?? [],
    },
    { label: divisionLabel(first), colour: seriesColours[0], values: left.value?.imbalances ?? [] },
    { label: divisionLabel(second), colour: seriesColours[2], values: right.value?.imbalances ?? [] },
  ].filter((curve, index) => index === 0 || curve.label !== "recorded");
  const numbers = recorded.value?.tables.steps.map((row) => row.step) ?? [];
  const stepping = { numbers, step, onStep: goTo };
  const mostLoad = largest([left, right].flatMap(({ value }) => value?.loads ?? []));
  const dimensions = left.value?.dimensions;
  return (
    <div class="cards mesh">
      <div class="toolbar">
        <button class="controls" aria-pressed={playing} disabled={steps < 2} onClick={togglePlaying}>
          Play
        </button>
        <input
          type="range"
          class="spacer"
          aria-label="Step"
          min={0}
          max={steps - 1}
          value={step}
          onInput={(event) => goTo(event.currentTarget.valueAsNumber)}
        />
        <output>Step {left.value?.number ?? "–"}</output>
        {dimensions !== 0 && <Choice name="colour" options={colourings} current={colour} />}
        {mesh.metrics.length > 1 && (
          <Menu label="Metric" name="metric" options={mesh.metrics} value={metric} />
        )}
        {dimensions === 3 && <Slice params={params} />}
        <button class="controls" disabled={!params.camera} onClick={() => setParams({ camera: "" })}>
          Fit
        </button>
        <button
          class="controls"
          aria-pressed={!!params.method2}
          onClick={() => setParams({ method2: params.method2 ? "" : "greedy" })}
        >
          Side by side
        </button>
      </div>
      <div class="mesh-panes" ref={panes}>
        <section class="card" aria-label="First picture">
          <DivisionFields division={first} side="" methods={mesh.methods} />
          <Pane data={left} box={box} mostLoad={mostLoad} />
        </section>
        {params.method2 && (
          <section class="card" aria-label="Second picture">
            <DivisionFields division={second} side="2" methods={mesh.methods} />
            <Pane data={right} mostLoad={mostLoad} />
          </section>
        )}
      </div>
      <Card
        title="Imbalance"
        note="The largest load over the mean, less 1. A balancer's curve ends at the shown step."
      >
        {numbers.length > 0 && <ImbalanceChart curves={curves} heightPx={120} {...stepping} />}
      </Card>
      <ResultOf trace={trace} selection={selection} data={recorded} />
      <Balancers
        {...{ trace, selection, metric, stepping }}
        parts={first.parts}
        shown={params.method2 ? second : undefined}
        onShow={() => panes.current!.scrollIntoView({ block: "nearest" })}
      />
    </div>
  );
}

export function Mesh(props: ViewProps) {
  return (
    <Loaded
      data={useData("mesh", {})}
      empty={(mesh) => mesh.steps.start_s.length === 0 && "The mesh has no step that all its ranks ended."}
    >
      {(mesh) => <Steps {...props} mesh={mesh} />}
    </Loaded>
  );
}
