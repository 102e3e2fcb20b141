// Command lines as text: those that findings suggest, and those that the page offers to copy.
import type { Query } from "./api";

export function shellWord(word: string): string {
  return /^[\w./,:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function shellWords(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"[^"]*"|\\.|[^\s])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3"));
}

/** `--name value` and `--name=value`. A switch has the value "1". Other words are left out. */
export function optionsOf(words: string[]): Map<string, string[]> {
  const options = new Map<string, string[]>();
  words.forEach((word, index) => {
    const [, name, joined] = /^--([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const next = words[index + 1]?.startsWith("--") ? undefined : words[index + 1];
    if (name) options.set(name, [...(options.get(name) ?? []), joined ?? next ?? "1"]);
  });
  return options;
}

export function optionWords(options: Query): string[] {
  return Object.entries(options).flatMap(([name, values]) =>
    [values ?? []].flat().flatMap((value) => (value === "" ? [] : [`--${name}`, String(value)])),
  );
}

export function commandLine(command: string, traces: string[], options: Query): string {
  return ["rankscope", command, ...traces, ...optionWords(options)].map(shellWord).join(" ");
}
