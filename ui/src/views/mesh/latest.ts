// Asking for pictures. The server cannot drop a request, so one is out at a time, and only the newest waits.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { encodeQuery, get, type Query, type Routes } from "../../shell/api";
import { useLoad, type Data } from "../../shell/data";

export type Latest<T> = Data<T> & { query?: Query };

/** Like `useData`, but an answer that is already out of date is still shown, so that a drag stays alive. */
export function useLatest<Route extends keyof Routes>(
  route: Route,
  query: Query | null,
): Latest<Routes[Route]> {
  const [asked, setAsked] = useState(query);
  const keyOf = (query: Query | null) => query && encodeQuery(query);
  const data = useLoad(keyOf(asked), async () => ({ value: await get(route, asked!), query: asked! }));
  const stale = keyOf(asked) !== keyOf(query);
  useLayoutEffect(() => {
    if (stale && !data.loading) setAsked(query);
  });
  return { error: data.error, loading: data.loading || stale, ...data.value };
}

/** Calls `advance` a moment after `ready` became true for this `step`. */
export function usePlayback(ready: boolean, step: number, advance: () => void): void {
  const latest = useRef(advance);
  latest.current = advance;
  useLayoutEffect(() => {
    if (!ready) return;
    const timer = setTimeout(() => latest.current(), 120);
    return () => clearTimeout(timer);
  }, [ready, step]);
}
