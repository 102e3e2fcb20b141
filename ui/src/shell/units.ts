// Reads the times and sizes that a user types. What cannot be read is undefined.

const unitsInSecond: Record<string, number> = { "": 1, s: 1, ms: 1e3, us: 1e6, µs: 1e6, ns: 1e9 };

export function parseSeconds(text: string): number | undefined {
  const match = /^(\d+\.?\d*|\.\d+) ?([muµn]?s|)$/.exec(text);
  return match ? Number(match[1]) / unitsInSecond[match[2]] : undefined;
}

/** As in the standards, KiB is 1,024 bytes and kB is 1,000. A bare K is KiB. */
export function parseBytes(text: string): number | undefined {
  const match = /^(\d+\.?\d*) ?(?:b?|([kmg])(ib|b|))$/.exec(text.toLowerCase());
  if (!match) return undefined;
  const power = match[2] ? "kmg".indexOf(match[2]) + 1 : 0;
  return Math.round(Number(match[1]) * (match[3] === "b" ? 1000 : 1024) ** power);
}
