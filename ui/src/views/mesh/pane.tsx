// One picture of the mesh, which the pointer turns, moves and asks about.
import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { MeshElement, MeshPicture, Query } from "../../shell/api";
import { Loaded } from "../../shell/data";
import { formatBytes, formatCount, formatShare } from "../../shell/format";
import { currentSelection, selectGradually } from "../../shell/navigation";
import { useTheme } from "../../shell/theme";
import { Canvas } from "../../widgets/canvas";
import { hideTooltip, showTooltip, type Tip } from "../../widgets/tooltip";
import { formatCamera, panned, parseCamera, turned, zoomed, type Camera } from "./camera";
import { LoadBars } from "./charts";
import { costFormat, MeshLegend, paint } from "./colours";
import { useLatest, type Latest } from "./latest";

function moveCamera(move: (camera: Camera) => Camera): void {
  const { params } = currentSelection();
  selectGradually({ params: { ...params, camera: formatCamera(move(parseCamera(params.camera))) } });
}

function describe(element: MeshElement, metric: unknown): Tip {
  return {
    title: `Element ${element.id}`,
    facts: [
      ["Cost", costFormat(metric)(element.cost)],
      ["Owner", `${element.part}${element.moved ? ", newly" : ""}`],
      ["Halo", formatBytes(element.halo_bytes)],
      ["Level", String(element.level)],
      ["Centre", element.centre.map((value) => Number(value.toPrecision(4))).join(", ")],
    ],
  };
}

function Picture({ picture, query }: { picture: MeshPicture; query: Query }) {
  const [pointer, setPointer] = useState<{ event: MouseEvent; x: number; y: number }>();
  const element = useLatest("mesh/element", pointer ? { ...query, x: pointer.x, y: pointer.y } : null).value;
  useLayoutEffect(() => {
    if (pointer) showTooltip(pointer.event, element?.id ? describe(element, query.metric) : undefined);
    return hideTooltip;
  }, [pointer, element]);

  const onMove = (event: PointerEvent) => {
    const { clientWidth, clientHeight } = event.target as Element;
    const pixel = (share: number, count: number) =>
      Math.max(0, Math.min(count - 1, Math.floor(share * count)));
    const [x, y] = [
      pixel(event.offsetX / clientWidth, picture.width),
      pixel(event.offsetY / clientHeight, picture.height),
    ];
    setPointer(event.buttons ? undefined : { event, x, y });
    const drag = picture.dimensions === 3 && !event.shiftKey ? turned : panned;
    if (event.buttons)
      moveCamera((camera) => drag(camera, event.movementX / clientHeight, event.movementY / clientHeight));
  };
  const onWheel = (event: WheelEvent) => {
    event.preventDefault();
    const { clientWidth, clientHeight } = event.target as Element;
    const [right, down] = [
      (event.offsetX - clientWidth / 2) / clientHeight,
      event.offsetY / clientHeight - 0.5,
    ];
    moveCamera((camera) =>
      zoomed(camera, Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), right, down),
    );
  };
  return (
    <div
      class="mesh-pointing"
      onPointerDown={(event) => (event.target as Element).setPointerCapture(event.pointerId)}
      onPointerMove={onMove}
      onPointerLeave={() => setPointer(undefined)}
      onMouseMoveCapture={(event) => event.stopPropagation()}
      onWheel={onWheel}
    >
      <Pixels picture={picture} colouring={query.colour} />
    </div>
  );
}

const painted = new WeakMap<MeshPicture, { theme: string; canvas: OffscreenCanvas }>();

function Pixels({ picture, colouring }: { picture: MeshPicture; colouring: unknown }) {
  return (
    <Canvas
      label="Mesh"
      draw={(context, { widthPx, heightPx }, theme) => {
        if (painted.get(picture)?.theme !== theme.name) {
          const canvas = new OffscreenCanvas(picture.width, picture.height);
          canvas.getContext("2d")?.putImageData(paint(picture, colouring, theme), 0, 0);
          painted.set(picture, { theme: theme.name, canvas });
        }
        context.drawImage(painted.get(picture)!.canvas, 0, 0, widthPx, heightPx);
      }}
    />
  );
}

/** `box` is the element whose size the picture should have. */
export function Pane({
  data,
  box,
  mostLoad,
}: {
  data: Latest<MeshPicture>;
  box?: RefObject<HTMLDivElement>;
  mostLoad: number;
}) {
  const theme = useTheme();
  const { value: picture, query = {} } = data;
  const placed = picture && picture.dimensions > 0;
  return (
    <>
      <div class="mesh-picture" ref={box}>
        <Loaded data={data}>
          {(picture) =>
            placed ? (
              <Picture picture={picture} query={query} />
            ) : (
              <LoadBars picture={picture} metric={query.metric} most={mostLoad} />
            )
          }
        </Loaded>
      </div>
      {placed && (
        <MeshLegend picture={picture} colouring={query.colour} metric={query.metric} theme={theme} />
      )}
      {placed && (
        <div class="mesh-loads">
          <LoadBars picture={picture} metric={query.metric} most={mostLoad} />
        </div>
      )}
      {picture && (
        <p class="muted mesh-facts">
          {!placed && "The elements have no positions, so this is each part's load, and the mean. "}
          {formatCount(picture.elements)} elements · imbalance {formatShare(picture.imbalances.at(-1))} · cut{" "}
          {formatCount(picture.cut)} · halo {formatBytes(picture.halo_bytes)} ·{" "}
          {formatCount(picture.migrated)} moved
        </p>
      )}
    </>
  );
}
