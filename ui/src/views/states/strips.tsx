// State against time, and against event number. Each entity has a row; a lone one with few states has a row a state.
import { useMemo, useRef, useState } from "preact/hooks";
import { formatCount, formatMoment, formatSeconds } from "../../shell/format";
import type { Span } from "../../shell/span";
import type { Theme } from "../../shell/theme";
import { Canvas, fillFitted, useSize, type Point } from "../../widgets/canvas";
import type { ChartAxis } from "../../widgets/chart";
import { axisHeightPx, extentPx, gutterPx, makeScale, topAxis } from "../../widgets/plot";
import type { Fact } from "../../widgets/tooltip";
import { Card, Choice, chosen, largest } from "../common/parts";
import { groupBy, points, type Kind, type Scene } from "./tables";

interface Block extends Span {
  entity: string;
  state: string;
  start_s: number;
}

interface StripsProps {
  label: string;
  scene: Scene;
  axis: ChartAxis & { title: string };
  blocks: Block[];
  facts: (block: Block) => Fact[];
  /** Where to draw the end of the warm-up. */
  marker?: number | null;
  onClip: (span: Span) => void;
}

const [tallestPx, tallestRowPx, leastDragPx, mostStateRows] = [288, 20, 5, 20];

function layOut(scene: Scene, blocks: Block[]): { kind: Kind; names: string[]; rows: Map<string, Block[]> } {
  const rows = groupBy(blocks, (block) => block.state);
  if (scene.entities.length > 1 || rows.size > mostStateRows)
    return { kind: "entities", names: scene.entities, rows: groupBy(blocks, (block) => block.entity) };
  return {
    kind: "states",
    names: scene.states.map((row) => row.state).filter((state) => rows.has(state)),
    rows,
  };
}

function Strips({ label, scene, axis, blocks, facts, marker, onClip }: StripsProps) {
  const box = useRef<HTMLDivElement>(null);
  const scale = makeScale(axis, useSize(box).widthPx);
  const [drag, setDrag] = useState<{ fromPx: number; toPx: number; yPx: number }>();
  const { kind, names, rows } = useMemo(() => layOut(scene, blocks), [blocks]);
  const rowPx = Math.min(tallestRowPx, tallestPx / names.length);
  const rowAt = (yPx: number): string | undefined => names[Math.floor((yPx - axisHeightPx - 2) / rowPx)];
  const blockAt = ({ xPx, yPx }: Point) =>
    rows.get(rowAt(yPx) ?? "")?.find(({ from, to }) => from <= scale.fromPx(xPx) && scale.fromPx(xPx) < to);

  const draw = (context: CanvasRenderingContext2D, _: unknown, theme: Theme) => {
    const lit = scene.picked.states;
    names.forEach((name, row) => {
      const topPx = axisHeightPx + 2 + row * rowPx;
      for (const { from, to, state } of rows.get(name) ?? []) {
        const [leftPx, widthPx] = extentPx(scale, from, to, 0.5);
        const [fromPx, toPx] = [Math.round(leftPx), Math.round(leftPx + widthPx)];
        context.globalAlpha = lit.length === 0 || lit.includes(state) ? 1 : 0.25;
        context.fillStyle = scene.colour(state);
        context.fillRect(fromPx, topPx, toPx - fromPx, rowPx > 6 ? rowPx - 2 : rowPx);
      }
      const isPicked = scene.picked[kind].includes(name);
      context.globalAlpha = 1;
      context.fillStyle = isPicked ? theme.accent : theme.text;
      if (isPicked) context.fillRect(gutterPx - 5, topPx, 3, rowPx);
      if (row % Math.ceil(14 / rowPx) === 0) fillFitted(context, name, 0, topPx + rowPx / 2, gutterPx - 8);
    });
    context.fillStyle = theme.text;
    if (marker) context.fillRect(scale.toPx(marker) - 1, axisHeightPx, 2, tallestPx + 2);
  };
  const tip = (point: Point) => {
    const [block, name] = [blockAt(point), rowAt(point.yPx)];
    if (point.xPx < gutterPx) return name === undefined ? undefined : { title: name };
    return block && { title: block.state, facts: [["Entity", block.entity] as Fact, ...facts(block)] };
  };

  const pointOf = ({ clientX, clientY }: PointerEvent) => {
    const { left, top, width } = box.current!.getBoundingClientRect();
    return { xPx: Math.min(width, clientX - left), yPx: clientY - top };
  };
  const press = (event: PointerEvent) => {
    if (event.button !== 0) return;
    const { xPx, yPx } = pointOf(event);
    box.current!.setPointerCapture(event.pointerId);
    setDrag({ fromPx: xPx, toPx: xPx, yPx });
  };
  const [lowPx, highPx] = [Math.min, Math.max].map((end) =>
    drag ? Math.max(gutterPx, end(drag.fromPx, drag.toPx)) : 0,
  );
  const isBrush = highPx - lowPx >= leastDragPx;
  const release = () => {
    setDrag(undefined);
    if (!drag) return;
    if (isBrush) return onClip({ from: scale.fromPx(lowPx), to: scale.fromPx(highPx) });
    const [block, name] = [blockAt({ xPx: drag.fromPx, yPx: drag.yPx }), rowAt(drag.yPx)];
    if (drag.fromPx < gutterPx && name !== undefined) scene.toggle(kind, name);
    else if (block) scene.toggle("states", block.state);
  };
  return (
    <div
      ref={box}
      class="state-strips"
      onPointerDown={press}
      onPointerMove={(event) => drag && setDrag({ ...drag, toPx: pointOf(event).xPx })}
      onPointerUp={release}
      onPointerCancel={() => setDrag(undefined)}
    >
      {isBrush && <div class="brush" style={{ left: `${lowPx}px`, width: `${highPx - lowPx}px` }} />}
      <Canvas
        label={label}
        heightPx={axisHeightPx + 2 + rowPx * names.length}
        axes={() => [topAxis(scale, axis.title, axis.label, axis.whole)]}
        draw={draw}
        tip={tip}
      />
    </div>
  );
}

interface PanelProps {
  scene: Scene;
  add: (line: string) => void;
}

function whatIsLeftOut({ entities, about }: Scene): string {
  const some =
    entities.length < about.entities ? `${entities.length} of ${formatCount(about.entities)} entities. ` : "";
  return about.visits > points * about.entities ? `${some}Only the largest state of each moment. ` : some;
}

export function AgainstTime({ scene, add }: PanelProps) {
  const { start_s, end_s, warm_up_s } = scene.about;
  const { timeline } = scene.tables;
  const blocks = useMemo(
    () => timeline.map((row) => ({ ...row, from: row.start_s, to: row.end_s })),
    [timeline],
  );
  const moment = (time_s: number) => formatMoment(time_s, (end_s - start_s) / 1000);
  const argument = (time_s: number) => moment(Math.max(0, time_s)).replace(" ", "");
  const warmUp = (
    <button class="controls" disabled={!warm_up_s} onClick={() => add("clip from=warmup")}>
      {warm_up_s ? `Clip the warm-up, to ${moment(warm_up_s)}` : "No warm-up found"}
    </button>
  );
  return (
    <Card
      title="State against time"
      note={`${whatIsLeftOut(scene)}Drag to clip; click to select`}
      aside={warmUp}
    >
      <Strips
        label="State against time"
        scene={scene}
        axis={{ title: "Time", from: start_s, to: Math.max(end_s, start_s + 1e-9), label: formatMoment }}
        blocks={blocks}
        marker={warm_up_s}
        facts={({ from, to }) => [
          ["From", moment(from)],
          ["For", formatSeconds(to - from)],
        ]}
        onClip={({ from, to }) => add(`clip from=${argument(from)} to=${argument(to)}`)}
      />
    </Card>
  );
}

const eventCounts = ["50", "200", "1000"].map((id) => ({ id, title: `First ${id}` }));

export function AgainstEvents({ scene, add, count = "200" }: PanelProps & { count?: string }) {
  const { order } = scene.tables;
  const shown = chosen(eventCounts, count).id;
  // `clip` counts an entity's visits from 0.
  const first = order[0]?.event ?? 0;
  const blocks = useMemo(
    () =>
      order
        .map((row) => ({ ...row, from: row.event, to: row.event + 1 }))
        .filter((block) => block.from - first < Number(shown)),
    [order, shown],
  );
  const to = Math.max(first + 1, largest(blocks.map((block) => block.to)));
  const visit = (event: number) => Math.min(to - 1, Math.floor(event));
  return (
    <Card
      title="State against event number"
      note="Every visit is equally wide"
      aside={<Choice name="events" options={eventCounts} current={shown} />}
    >
      <Strips
        label="State against event number"
        scene={scene}
        axis={{ title: "Event", from: first, to, whole: true, label: formatCount }}
        blocks={blocks}
        facts={({ from, start_s }) => [
          ["Event", formatCount(from)],
          ["At", formatMoment(start_s, 1e-6)],
        ]}
        onClip={(span) => add(`clip events=${visit(span.from)}-${visit(span.to)}`)}
      />
    </Card>
  );
}
