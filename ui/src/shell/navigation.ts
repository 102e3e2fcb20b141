// Keeps the selection in the URL, with one entry of the browser's history for each thing that the user did.
import { formatHash, parseHash, type Params, type Selection } from "./selection";
import { createStore } from "./store";

const gesturePauseMs = 300;
const store = createStore(parseHash(location.hash));
let firstView = "";
let gestureTimer: number | undefined;

export const useSelection = store.use;
export const currentSelection = store.get;

function record(): void {
  clearTimeout(gestureTimer);
  gestureTimer = undefined;
  const hash = formatHash(store.get());
  if (hash !== formatHash(parseHash(location.hash))) history.pushState(null, "", hash);
}

/** The view that an empty `view` stands for. */
export function setFirstView(id: string): void {
  firstView = id;
}

/** Parameters that say where a view looks. It looks anew once another view has chosen a call or a time. */
const followers = { call: ["file", "line", "last", "steps"], from_s: ["steps"] };

function changed(old: Selection, change: Partial<Selection>): Selection {
  const [left, next] = [old.view || firstView, (change.view ?? old.view) || firstView];
  const stale = [...(change.call ? followers.call : []), ...("from_s" in change ? followers.from_s : [])];
  const kept = (params: Params) =>
    Object.fromEntries(Object.entries(params).filter(([name]) => !stale.includes(name)));
  const { [next]: params = {}, ...parked } = Object.fromEntries(
    Object.entries({ ...old.parked, [left]: old.params }).map(([id, params]) => [id, kept(params)]),
  );
  return change.view === undefined
    ? { ...old, parked, ...change }
    : { ...old, parked, ...change, params: { ...params, ...change.params } };
}

/**
 * Changes part of the selection. With a `view`, `params` are added to those that it had when it was left; without,
 * they replace the current view's.
 */
export function select(change: Partial<Selection>): void {
  if (gestureTimer !== undefined) record();
  store.set(changed(store.get(), change));
  record();
}

/** Like `select`, for the many small steps of a drag or a zoom, which Back undoes together. */
export function selectGradually(change: Partial<Selection>): void {
  store.set(changed(store.get(), change));
  clearTimeout(gestureTimer);
  gestureTimer = window.setTimeout(record, gesturePauseMs);
}

/** Sets some of the current view's parameters; an empty string removes one. */
export function setParams(params: Params): void {
  select({ params: { ...store.get().params, ...params } });
}

/** Any view's parameters. */
export function paramsOf(id: string): Params {
  const { view, params, parked } = store.get();
  return id === (view || firstView) ? params : (parked[id] ?? {});
}

addEventListener("popstate", () => {
  clearTimeout(gestureTimer);
  gestureTimer = undefined;
  store.set(parseHash(location.hash));
});
