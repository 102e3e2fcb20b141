// Numbers with their units, for people. An unknown value is a dash.

type Value = number | null | undefined;

function threeDigits(value: number): string {
  return String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

/** `units` are in rising order, `base` apart, and the first is 1. */
function scaled(value: number, base: number, units: string[]): string {
  let index = 0;
  for (; index < units.length - 1 && Math.abs(value) >= base - 0.5; ++index) value /= base;
  return threeDigits(value) + units[index];
}

function orDash(format: (value: number) => string): (value: Value) => string {
  return (value) => (typeof value === "number" && Number.isFinite(value) ? format(value) : "–");
}

export const formatSeconds = orDash((seconds) =>
  seconds === 0 ? "0 s" : scaled(seconds * 1e9, 1000, [" ns", " µs", " ms", " s"]),
);
export const formatBytes = orDash((bytes) => scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]));
export const formatCount = orDash((count) => count.toLocaleString("en-US"));
export const formatNumber = orDash((value) => scaled(value, 1000, ["", "k", "M", "G", "T"]));
export const formatShare = orDash((share) => `${(share * 100).toFixed(Math.abs(share) < 0.0995 ? 1 : 0)}%`);

/** A moment, with just the digits that tell apart moments `resolution_s` from each other. */
export function formatMoment(time_s: number, resolution_s: number): string {
  const decimals = Math.min(9, Math.max(0, Math.ceil(-Math.log10(resolution_s) - 1e-9)));
  return `${time_s.toFixed(decimals)} s`;
}

/** "late_sender" becomes "Late sender". */
export function formatName(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
