// Fetching for components, with the loading, error and empty states that all views share.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { encodeQuery, get, type Query, type Report, type Routes } from "./api";
import { createStore } from "./store";

export interface Data<T> {
  /** While loading, this is the previous answer, if there was one. */
  value?: T;
  error?: string;
  loading: boolean;
}

/** A drag changes the query on every frame, and the server should not hear of each. */
const requestGapMs = 80;

export const pendingRequests = createStore(0);

/** Loads again when `key` changes, and aborts the stale load. A null key loads nothing. */
export function useLoad<T>(key: string | null, load: (signal: AbortSignal) => Promise<T>): Data<T> {
  const [answer, setAnswer] = useState<{ key?: string; value?: T; error?: string }>({});
  const askedAtMs = useRef(-Infinity);
  const loading = key !== null && answer.key !== key;

  useLayoutEffect(() => {
    if (!loading) return;
    pendingRequests.set(pendingRequests.get() + 1);
    return () => pendingRequests.set(pendingRequests.get() - 1);
  }, [loading]);

  useLayoutEffect(() => {
    if (key === null) return setAnswer((old) => (old.key ? {} : old));
    if (!loading) return;
    const controller = new AbortController();
    const ask = () => {
      askedAtMs.current = performance.now();
      load(controller.signal).then(
        (value) => controller.signal.aborted || setAnswer({ key, value }),
        (error: Error) => controller.signal.aborted || setAnswer({ key, error: error.message }),
      );
    };
    const timer = setTimeout(ask, Math.max(0, askedAtMs.current + requestGapMs - performance.now()));
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key]);

  return key === null
    ? { loading }
    : { value: answer.value, error: loading ? undefined : answer.error, loading };
}

/** One route's answer, and the query that it is for. A null query asks nothing. */
export function useData<Route extends keyof Routes>(
  route: Route,
  query: Query | null,
): Data<Routes[Route]> & { query?: Query } {
  const { value, ...state } = useLoad(query && `${route}?${encodeQuery(query)}`, async (signal) => ({
    value: await get(route, query!, signal),
    query: query!,
  }));
  return { ...state, ...value };
}

/** A command's report, with how to show its tables and how to ask for other pages of them. */
export type Result<Tables = Report["tables"]> = Report<Tables> &
  Omit<Routes["result/"], "report"> & { query: Query };

/** With every row, unless the query has `page.rows`. `Tables` gives the types of the rows. */
export function useCommand<Tables = Report["tables"]>(
  name: string,
  query: Query | null,
): Data<Result<Tables>> {
  return useLoad(query && `${name}?${encodeQuery(query)}`, async (signal) => {
    const { report, ...rest } = await get(`result/${name}`, query!, signal);
    return { ...(report as Report<Tables>), ...rest, query: query! };
  });
}

export const pageRows = 25;

/** With the first page of each table. */
export function useResult<Tables = Report["tables"]>(name: string, query: Query | null) {
  return useCommand<Tables>(name, query && { ...query, "page.rows": pageRows });
}

/** Shows the page as busy while something that the user asked for is under way. */
export async function whileBusy<T>(work: Promise<T>): Promise<T> {
  pendingRequests.set(pendingRequests.get() + 1);
  try {
    return await work;
  } finally {
    // Whatever follows from the answer has begun by then.
    setTimeout(() => pendingRequests.set(pendingRequests.get() - 1));
  }
}

export function Notice(props: { kind?: "empty" | "loading" | "error"; children: ComponentChildren }) {
  const kind = props.kind ?? "empty";
  return (
    <p class={`notice ${kind}`} role={kind === "error" ? "alert" : "status"}>
      {props.children}
    </p>
  );
}

interface LoadedProps<T> {
  data: Data<T>;
  /** Says why there is nothing to show, if that is so. */
  empty?: (value: T) => string | false | undefined;
  children: (value: T) => ComponentChildren;
}

export function Loaded<T>({ data, empty, children }: LoadedProps<T>) {
  if (data.error !== undefined) return <Notice kind="error">{data.error}</Notice>;
  if (data.value === undefined) return <Notice kind="loading">Loading…</Notice>;
  const reason = empty?.(data.value);
  return reason ? <Notice>{reason}</Notice> : <>{children(data.value)}</>;
}
