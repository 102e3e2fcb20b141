// Numbers with their units, written as the command line writes them. An unknown value is a dash.

type Value = number | null | undefined;

/** `units` are in rising order, 1,000 apart. The first is 1, and has no decimals. */
function scaled(value: number, units: string[]): string {
  let index = 0;
  for (; index < units.length - 1 && Math.abs(value) >= 999.5; ++index) value /= 1000;
  const size = Math.abs(value);
  return `${value.toFixed(index === 0 || size >= 99.95 ? 0 : size < 9.995 ? 2 : 1)} ${units[index]}`;
}

function orDash(format: (value: number) => string): (value: Value) => string {
  return (value) => (typeof value === "number" && Number.isFinite(value) ? format(value) : "–");
}

export const formatSeconds = orDash((seconds) =>
  seconds === 0 ? "0 s" : scaled(seconds * 1e9, ["ns", "us", "ms", "s"]),
);
export const formatBytes = orDash((bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB", "EB"]));
export const formatCount = orDash((count) => Math.round(count).toLocaleString("en-US"));
export const formatShare = orDash((share) => `${(share * 100).toFixed(1)}%`);
export const formatRatio = orDash((ratio) => `${ratio.toFixed(2)}x`);

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** For what has no unit, where room is short. */
export const formatNumber = orDash((value) =>
  value !== 0 && Math.abs(value) < 1e-3
    ? value.toExponential(2)
    : compact.format(value).replace("K", "k").replace("B", "G"),
);

/** "1 rank", "2,048 ranks". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** A moment, with just the digits that tell apart moments `resolution_s` from each other. */
export function formatMoment(time_s: number, resolution_s: number): string {
  const decimals = Math.min(9, Math.max(0, Math.ceil(-Math.log10(resolution_s) - 1e-9)));
  return `${time_s.toFixed(decimals)} s`;
}

/** "a::b::c" becomes "b::c", since C++ names differ at their ends. */
export function tailOf(name: string, parts = 2): string {
  return /[<(]/.test(name) ? name : name.split("::").slice(-parts).join("::");
}

/** "late_sender" becomes "Late sender". */
export function formatName(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
