// Keys to the colours of a picture.
import type { TraceInfo } from "../shell/api";
import { categories, categoryLabel, heatColour, useTheme } from "../shell/theme";

export interface LegendItem {
  label: string;
  /** Any CSS colour. */
  colour: string;
  shape?: "box" | "line" | "dashes";
}

export function categoryItems(trace: TraceInfo): LegendItem[] {
  return categories.map((category) => ({
    label: categoryLabel(trace, category),
    colour: `var(--${category})`,
  }));
}

/** One with a `label` keeps to one line, and cuts long names short. */
export function Legend({ items, label }: { items: LegendItem[]; label?: string }) {
  return (
    <ul class={label ? "legend one-line" : "legend"} aria-label={label}>
      {items.map(({ label, colour, shape }) => (
        <li title={label}>
          <i class={shape ?? "box"} style={{ color: colour }} />
          {label}
        </li>
      ))}
    </ul>
  );
}

/** The key to `heatColour`. */
export function HeatLegend({ label, low, high }: { label: string; low: string; high: string }) {
  const theme = useTheme();
  const stops = [0, 0.25, 0.5, 0.75, 1].map((share) => heatColour(theme, share));
  return (
    <div class="legend">
      <span>
        {label}: {low}
        <i class="scale" style={{ background: `linear-gradient(to right, ${stops.join()})` }} />
        {high}
      </span>
    </div>
  );
}
