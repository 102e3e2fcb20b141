// Finds calls by name in the whole run, within the selected ranks, phase and filter, and steps through them.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { encodeQuery } from "./api";
import { matchesOf } from "./calls";
import { useData } from "./data";
import { formatCount } from "./format";
import { showInstance } from "./go_to";
import { useKeys } from "./keys";
import { around } from "./span";
import type { ViewProps } from "./view";

const matchesAtOnce = 500;

export function Search({ trace, selection }: ViewProps) {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [cursor, setCursor] = useState<{ key: string; index: number }>();
  const query = {
    ...selection.filter,
    ranks: selection.ranks,
    phase: selection.phase,
    function: text.trim(),
  };
  const key = encodeQuery(query);
  const index = cursor?.key === key ? cursor.index : undefined;
  const offset = Math.floor((index ?? 0) / matchesAtOnce) * matchesAtOnce;
  const { value, error, loading } = useData(
    "search",
    index === undefined ? null : { ...query, offset, limit: matchesAtOnce },
  );
  const found = loading ? undefined : value;
  const visited = useRef(cursor);

  useLayoutEffect(() => {
    const match = found && index !== undefined ? matchesOf(found)[index - offset] : undefined;
    if (!match || visited.current === cursor) return;
    visited.current = cursor;
    showInstance(trace, match, { span: around(match.start_s, match.end_s) });
  }, [cursor, found]);

  const step = (by: number) => {
    const next = index === undefined ? 0 : Math.max(0, index + by);
    if (query.function) setCursor({ key, index: next < (found?.total ?? Infinity) ? next : 0 });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") input.current?.blur();
  };
  useKeys({ "/": () => input.current?.select() });

  return (
    <span role="search">
      <output class="muted">
        {error ??
          (found && (found.total ? `${formatCount(index! + 1)} of ${formatCount(found.total)}` : "No match"))}
      </output>
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Search calls"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <button aria-label="Previous match" disabled={!index} onClick={() => step(-1)}>
        ‹
      </button>
      <button aria-label="Next match" disabled={!query.function} onClick={() => step(1)}>
        ›
      </button>
    </span>
  );
}
