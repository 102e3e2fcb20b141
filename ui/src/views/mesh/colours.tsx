// What a picture's bytes look like, and the key to them.
import type { MeshPicture } from "../../shell/api";
import { formatBytes, formatNumber, formatSeconds } from "../../shell/format";
import { channels, heatColour, mixColours, seriesColours, type Theme } from "../../shell/theme";
import { HeatLegend, Legend, type LegendItem } from "../../widgets/legend";

export const colourings = [
  { id: "cost", title: "Cost" },
  { id: "halo", title: "Halo bytes" },
  { id: "owner", title: "Owner" },
  { id: "level", title: "Level" },
  { id: "migration", title: "Migration" },
];

const [lightBits, outlineBit, cutBit] = [15, 16, 32];

export function costFormat(metric: unknown): typeof formatSeconds {
  return metric === "time"
    ? formatSeconds
    : (cost) => (cost && cost < 1 ? cost.toPrecision(3) : formatNumber(cost));
}

/** The series' colours, then lighter and darker ones. */
export function partColour(part: number): string {
  const round = Math.floor((part % 256) / seriesColours.length) % 5;
  const base = seriesColours[(part % 256) % seriesColours.length];
  return mixColours(base, round % 2 ? "#ffffff" : "#000000", [0, 0.55, 0.35, 0.3, 0.18][round]);
}

function colourOf(colouring: unknown, byte: number, theme: Theme): string {
  if (colouring === "owner") return partColour(byte);
  if (byte === 0 && (colouring === "migration" || colouring === "halo")) return theme.compute;
  return colouring === "migration" ? theme.waiting : heatColour(theme, byte / 255);
}

export function paint(picture: MeshPicture, colouring: unknown, theme: Theme): ImageData {
  const image = new ImageData(picture.width, picture.height);
  const pixels = new Uint32Array(image.data.buffer);
  const palette = Array.from({ length: 256 }, (_, byte) => channels(colourOf(colouring, byte, theme)));
  const cutColour = channels(cutInk(colouring, theme));
  const { runs } = picture;
  for (let run = 0, at = 0; run < runs.length; at += runs[run], run += 3) {
    const look = runs[run + 2];
    if (look === 0) continue;
    const [red, green, blue] = look & cutBit ? cutColour : palette[runs[run + 1]];
    const light =
      look & cutBit ? 1 : (0.55 + (0.45 * (look & lightBits)) / lightBits) * (look & outlineBit ? 0.84 : 1);
    pixels.fill(
      (255 << 24) | ((blue * light) << 16) | ((green * light) << 8) | (red * light),
      at,
      at + runs[run],
    );
  }
  return image;
}

/** The scale of heat runs from light to dark, so only a hue that it lacks shows against all of it. */
function cutInk(colouring: unknown, theme: Theme): string {
  return colouring === "owner" ? "#11151a" : colouring === "migration" ? theme.text : "#00a2ff";
}

export function MeshLegend(props: {
  picture: MeshPicture;
  colouring: unknown;
  metric: unknown;
  theme: Theme;
}) {
  const { picture, colouring, metric, theme } = props;
  const { high, loads } = picture;
  const items: LegendItem[] = [];
  if (colouring === "owner" && loads.length <= 16)
    items.push(...loads.map((_, part) => ({ label: String(part), colour: partColour(part) })));
  if (colouring === "migration")
    items.push(
      { label: "Moved into this step", colour: theme.waiting },
      { label: "Stayed", colour: theme.compute },
    );
  if (colouring === "halo") items.push({ label: "None", colour: theme.compute });
  items.push({ label: "Cut between parts", colour: cutInk(colouring, theme), shape: "line" });
  return (
    <div class="toolbar">
      {colouring === "cost" && (
        <HeatLegend label={`Cost (${metric})`} low="0" high={`≥ ${costFormat(metric)(high)}`} />
      )}
      {colouring === "halo" && <HeatLegend label="Sent to other parts" low="0" high={formatBytes(high)} />}
      {colouring === "level" && <HeatLegend label="Level" low="0" high={String(high)} />}
      <Legend items={items} />
    </div>
  );
}
