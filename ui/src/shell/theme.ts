// The light and dark themes. Canvases read a `Theme`; style sheets read its colours as variables (--text).
// The hues follow Okabe and Ito's, which stay apart for colour-blind readers.
import type { TraceInfo } from "./api";
import { createStore } from "./store";

const light = {
  background: "#ffffff",
  panel: "#f5f6f8",
  border: "#d9dde3",
  text: "#1b2028",
  muted: "#5d6775",
  accent: "#0067a5",
  error: "#b3400a",
  compute: "#dde3ea",
  waiting: "#ee7722",
  point_to_point: "#56b4e9",
  collective: "#009e73",
  other_mpi: "#cc79a7",
  path: "#e6b400",
};

export type Theme = typeof light & { name: "light" | "dark" };

const dark: typeof light = {
  background: "#14171c",
  panel: "#1d2128",
  border: "#333a45",
  text: "#e6e9ee",
  muted: "#98a2b0",
  accent: "#56b4e9",
  error: "#ff9558",
  compute: "#364252",
  waiting: "#ee7722",
  point_to_point: "#56b4e9",
  collective: "#10a880",
  other_mpi: "#cc79a7",
  path: "#f0e442",
};

/** In the order of a tile's bytes. */
export const categories = ["compute", "waiting", "point_to_point", "collective", "other_mpi"] as const;
export type Category = (typeof categories)[number];

const categoryLabels: Record<Category, string> = {
  compute: "Compute",
  waiting: "Waiting",
  point_to_point: "Point-to-point",
  collective: "Collective",
  other_mpi: "Other MPI",
};

export function categoryLabel({ has_streams }: TraceInfo, category: Category): string {
  return has_streams && category === "other_mpi"
    ? "GPU runtime, copies, other MPI"
    : categoryLabels[category];
}

/** For things with no colour of their own, such as phases or the runs of a comparison. */
export const seriesColours = ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00"];

/** For a site's category, which is an index of `categories`. */
export function categoryColour(theme: Theme, category: number): string {
  return theme[categories[category]];
}

export function channels(colour: string): number[] {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

export function mixColours(from: string, to: string, share: number): string {
  const target = channels(to);
  const mixed = channels(from).map((value, index) => Math.round(value + (target[index] - value) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/** A scale for 0 to 1 whose lightness moves steadily away from the background's. */
export function heatColour(theme: Theme, share: number): string {
  const stops =
    theme.name === "light"
      ? ["#fdf0c2", "#f9b653", "#e4642e", "#a3245c", "#3b0f60"]
      : ["#3a2a68", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf"];
  const position = Math.min(1, Math.max(0, share || 0)) * (stops.length - 1);
  const index = Math.min(stops.length - 2, Math.floor(position));
  return mixColours(stops[index], stops[index + 1], position - index);
}

/** A colour for text that is readable on `fill`. */
export function inkOn(fill: string): string {
  const [red, green, blue] = channels(fill);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#11151a" : "#ffffff";
}

const store = createStore<Theme>({ ...light, name: "light" });
export const useTheme = store.use;

function applyTheme(name: Theme["name"]): void {
  const colours = name === "dark" ? dark : light;
  const root = document.documentElement;
  for (const [key, colour] of Object.entries(colours)) root.style.setProperty(`--${key}`, colour);
  root.style.colorScheme = root.dataset.theme = name;
  store.set({ ...colours, name });
}

export function restoreTheme(): void {
  const saved = localStorage.getItem("theme");
  const isDark = saved ? saved === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  applyTheme(isDark ? "dark" : "light");
}

export function toggleTheme(): void {
  applyTheme(store.get().name === "dark" ? "light" : "dark");
  localStorage.setItem("theme", store.get().name);
}
